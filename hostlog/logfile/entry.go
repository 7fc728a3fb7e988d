package logfile

import "github.com/telltale-privacy/telltale/hostlog/internal/schema"

// An entry is a request as a file spells it.
type entry struct {
	time, date   string // date is set where the day has a column of its own
	user, client string // client stands in if there is no user
	host         string
	anonymous    bool // the format names no user, so the file is one
}

// field returns where the value of a column belongs, or nil if it has no role.
func (e *entry) field(at *schema.Layout, column int) *string {
	switch column {
	case at[schema.Time]:
		return &e.time
	case at[schema.User]:
		return &e.user
	case at[schema.Host]:
		return &e.host
	case at[schema.Client]:
		return &e.client
	case at[schema.Date]:
		return &e.date
	}
	return nil
}

// set stores the value of a column, if it has a role.
func (e *entry) set(at *schema.Layout, column int, value string) {
	if field := e.field(at, column); field != nil {
		*field = value
	}
}

// inOrder is the layout in which each role is its own column.
var inOrder = schema.Layout{0, 1, 2, 3, 4}
