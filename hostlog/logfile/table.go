package logfile

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/internal/schema"
)

const (
	headerSearch = 50 // how far down a header may stand, below titles and notes
	maxColumns   = 10_000
)

// tableFormat returns the format of CSV whose separator is one of those given. The header decides which.
func tableFormat(separators string) textFormat {
	return func(h *head, options *Options) (layout, error) {
		closest, closestErr := layout{}, errors.New("found no header that names the time, user and host; "+
			"give the columns' names or numbers with --time-column, --user-column and --host-column")
		for i, line := range h.lines[:min(len(h.lines), headerSearch)] {
			for _, separator := range []byte(separators) {
				if strings.IndexByte(line, separator) < 0 {
					continue
				}
				if p, ok := numberedTable(separator, options); ok {
					return layout{parser: p}, nil
				}
				p, names, err := headerTable(line, separator, options)
				if err == nil {
					return layout{parser: p, skip: i + 1, names: names, at: p.at, score: headerScore}, nil
				}
				if found := p.at.Found(); found > closest.score {
					closest.score, closestErr = found, err
				}
			}
		}
		return closest, closestErr
	}
}

// A tableParser reads the rows of CSV. It is written out because encoding/csv copies every field, and cannot start
// in the middle of a file.
type tableParser struct {
	at        schema.Layout
	width     int // of the header, or 0 if there is none
	last      int // the last column with a role
	separator byte
	options   *Options
}

func headerTable(line string, separator byte, options *Options) (*tableParser, []string, error) {
	var names []string
	for more := true; more && len(names) < maxColumns; {
		var name string
		name, line, more, _ = cutValue(line, separator)
		names = append(names, name)
	}
	at, err := schema.Match(names, options.Columns, !options.UserPerFile)
	return &tableParser{at: at, last: slices.Max(at[:]), width: len(names), separator: separator, options: options}, names, err
}

// numberedTable returns the parser of a table whose columns were given by number.
func numberedTable(separator byte, options *Options) (*tableParser, bool) {
	position := func(name string) int {
		n, _ := strconv.Atoi(name)
		return min(max(n, 0), maxColumns+1) - 1
	}
	c := options.Columns
	at := schema.Layout{schema.Time: position(c.Time), schema.Date: -1, schema.User: position(c.User), schema.Client: -1,
		schema.Host: position(c.Host)}
	ok := at[schema.Time] >= 0 && at[schema.Host] >= 0 && (at[schema.User] >= 0 || options.UserPerFile)
	return &tableParser{at: at, last: slices.Max(at[:]), separator: separator, options: options}, ok
}

func (p *tableParser) header(line string) parser {
	if next, _, err := headerTable(line, p.separator, p.options); err == nil {
		return next
	}
	return nil
}

func (p *tableParser) parse(line string, e *entry) verdict {
	quotes := strings.IndexByte(line, '"') >= 0
	column, filled := 0, 0
	for more := true; more; column++ {
		value := line
		if quotes {
			var v verdict
			if value, line, more, v = cutValue(line, p.separator); v != request {
				return v
			}
		} else if i := strings.IndexByte(line, p.separator); i >= 0 {
			value, line = line[:i], line[i+1:]
		} else {
			more = false
		}
		if value != "" {
			filled = column + 1
			e.set(&p.at, column, value)
		}
	}
	switch {
	case filled == 0:
		return blank
	case filled > p.width && p.width > 0:
		return extraFields
	case column <= p.last:
		return badLine
	}
	e.anonymous = p.at[schema.User] < 0
	return request
}

// cutValue returns the first value of a row without its quotes, and whether more follow.
// A quote means nothing unless the value starts with it.
func cutValue(row string, separator byte) (value, rest string, more bool, v verdict) {
	inner, quoted := strings.CutPrefix(strings.TrimLeft(row, " "), `"`)
	if !quoted {
		value, rest = cutByte(row, separator)
		return value, rest, len(value) < len(row), request
	}
	end, doubled := 0, false
	for {
		i := strings.IndexByte(inner[end:], '"')
		if i < 0 {
			return "", "", false, openQuote
		}
		if end += i; !strings.HasPrefix(inner[end+1:], `"`) {
			break
		}
		end, doubled = end+2, true
	}
	if value = inner[:end]; doubled {
		value = strings.ReplaceAll(value, `""`, `"`)
	}
	if rest = strings.TrimLeft(inner[end+1:], " "); rest == "" {
		return value, "", false, request
	}
	if rest[0] != separator {
		return "", "", false, badLine
	}
	return value, rest[1:], true, request
}
