package format

import (
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/internal/schema"
)

// An Entry is a request as a file spells it.
type Entry struct {
	Time, Date   string // Date is set where the day has a column of its own
	User, Client string // Client stands in if there is no User
	Host         string
	Kind         string // says whether it is a query, in a table that holds more
	Anonymous    bool   // the format names no user, so the file is one
	Repeats      int    // how many more such requests the line stands for
	// Extra holds further values. A parser sets all that it uses for each request.
	Extra []string
	// Picks holds, for each of Options.Extras, its position in Extra, or -1.
	Picks []int
}

// lineFields is how many further values a line format can have.
const lineFields = 4

// NewEntry returns an entry for records with these columns.
func (c *Columns) NewEntry() *Entry {
	return &Entry{Extra: make([]string, max(lineFields, c.extras)), Picks: c.picks}
}

// Reset readies e for the next line.
func (e *Entry) Reset() {
	e.Time, e.Date, e.User, e.Client, e.Host, e.Kind, e.Anonymous, e.Repeats = "", "", "", "", "", "", false, 0
}

// WantsExtra reports whether Extra is worth filling in.
func (e *Entry) WantsExtra() bool { return len(e.Picks) > 0 }

// slot returns the field of a role, or for the numbers after the roles, a further value.
func (e *Entry) slot(n int) *string {
	switch schema.Role(n) {
	case schema.Time:
		return &e.Time
	case schema.User:
		return &e.User
	case schema.Host:
		return &e.Host
	case schema.Client:
		return &e.Client
	case schema.Date:
		return &e.Date
	case schema.Kind:
		return &e.Kind
	default:
		return &e.Extra[n-int(schema.Roles)]
	}
}

// ByKind returns the outcome of a row that was read whole.
func (e *Entry) ByKind() Outcome {
	if e.Kind == "" {
		return Request
	}
	return outcomeOfKind(e.Kind)
}

func outcomeOfKind(kind string) Outcome {
	same := func(word string) bool { return len(word) == len(kind) && strings.EqualFold(word, kind) }
	switch {
	case slices.ContainsFunc(schema.Replies, same):
		return Reply
	case slices.ContainsFunc(schema.Upstream, same):
		return OwnLookup
	}
	return Request
}

// ByProxy says whether what a proxy logged is a visit. Cache hits and denied requests are.
func (e *Entry) ByProxy(status string) Outcome {
	switch {
	case strings.HasPrefix(e.Host, "error:"):
		return OtherMessage
	case strings.HasPrefix(e.Host, "/") || e.Host == "*":
		return PathOnly
	case status == "407" && e.User == "-":
		return Challenge
	}
	return Request
}
