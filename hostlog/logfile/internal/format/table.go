package format

import (
	"errors"
	"strconv"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/internal/schema"
	"github.com/telltale-privacy/telltale/internal/hint"
)

const (
	headerSearch = 50 // how far down a header may stand, below titles and notes
	maxColumns   = 10_000
)

// The tables in text.
var (
	CSV = Text("csv", openTable(",;|"))
	TSV = Text("tsv", openTable("\t"))
)

var errNoHeader = hint.Wrap(errors.New("found no header that names the time, user and host"), hint.LogColumnNumbers{})

// openTable opens CSV whose separator is one of those given. The header decides which.
func openTable(separators string) Opener {
	return func(h *Head, o *Options) (Layout, error) {
		closest, closestErr := Layout{}, errNoHeader
		for i, line := range h.Lines[:min(len(h.Lines), headerSearch)] {
			for _, separator := range []byte(separators) {
				if strings.IndexByte(line, separator) < 0 {
					continue
				}
				if p := numberedTable(separator, o); p != nil {
					return Layout{Parser: p, Columns: p.Columns}, nil
				}
				p, err := headerTable(line, separator, h, o)
				if err == nil {
					return Layout{Parser: p, Skip: i + 1, Columns: p.Columns, score: headerScore}, nil
				}
				if found := p.at.Found(); found > closest.score {
					closest.score, closestErr = found, err
				}
			}
		}
		return closest, closestErr
	}
}

// A Table reads the rows of CSV. It is written out because encoding/csv copies every field, and cannot start
// in the middle of a file.
type Table struct {
	Columns
	Separator byte
	width     int // of the header, or 0 if there is none
	head      *Head
	options   *Options
}

func splitRow(line string, separator byte) (values []string) {
	for more := true; more && len(values) < maxColumns; {
		var value string
		value, line, more, _ = CutValue(line, separator)
		values = append(values, strings.Clone(value))
	}
	return values
}

func headerTable(line string, separator byte, h *Head, o *Options) (*Table, error) {
	names := splitRow(line, separator)
	columns, err := matchColumns(names, h, o)
	return &Table{Columns: columns, Separator: separator, width: len(names), head: h, options: o}, err
}

// numberedTable returns the parser of a table whose columns were given by number, or else nil.
func numberedTable(separator byte, o *Options) *Table {
	var names []string
	position := func(name string) int {
		n, _ := strconv.Atoi(name)
		for n = min(max(n, 0), maxColumns); len(names) < n; {
			names = append(names, strconv.Itoa(len(names)+1))
		}
		return n - 1
	}
	at := schema.None()
	at[schema.Time], at[schema.User], at[schema.Host] = position(o.Columns.Time), position(o.Columns.User), position(o.Columns.Host)
	if at[schema.Time] < 0 || at[schema.Host] < 0 || at[schema.User] < 0 && !o.UserPerFile {
		return nil
	}
	for _, name := range o.Extras {
		position(name)
	}
	return &Table{Columns: fixedColumns(names, at, o), Separator: separator, head: new(Head), options: o}
}

// Header returns the parser for the rows below another header, as in files that were joined.
func (p *Table) Header(line string) Parser {
	if next, err := headerTable(line, p.Separator, p.head, p.options); err == nil {
		return next
	}
	return nil
}

// Bind readies e for rows that the caller splits, and returns where the value of each column belongs.
func (p *Table) Bind(e *Entry) []*string {
	p.begin(e)
	fields := make([]*string, max(p.width, len(p.slots)))
	for column := range fields {
		if fields[column] = p.field(e, column); fields[column] == nil {
			fields[column] = new(string)
		}
	}
	return fields
}

// Parse reads a row.
func (p *Table) Parse(line string, e *Entry) Outcome {
	p.begin(e)
	quotes := strings.IndexByte(line, '"') >= 0
	column, filled := 0, 0
	for more := true; more; column++ {
		value := line
		if quotes {
			var v Outcome
			if value, line, more, v = CutValue(line, p.Separator); v != Request {
				return v
			}
		} else if i := strings.IndexByte(line, p.Separator); i >= 0 {
			value, line = line[:i], line[i+1:]
		} else {
			more = false
		}
		if value != "" {
			filled = column + 1
			p.set(e, column, value)
		}
	}
	switch {
	case filled == 0:
		return Blank
	case filled > p.width && p.width > 0:
		return ExtraFields
	case column < len(p.slots):
		return BadLine
	}
	return e.ByKind()
}

// CutValue returns the first value of a row without its quotes, and whether more follow.
// A quote means nothing unless the value starts with it.
func CutValue(row string, separator byte) (value, rest string, more bool, v Outcome) {
	inner, quoted := strings.CutPrefix(strings.TrimLeft(row, " "), `"`)
	if !quoted {
		value, rest = cutByte(row, separator)
		return value, rest, len(value) < len(row), Request
	}
	end, doubled := 0, false
	for {
		i := strings.IndexByte(inner[end:], '"')
		if i < 0 {
			return "", "", false, OpenQuote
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
		return value, "", false, Request
	}
	if rest[0] != separator {
		return "", "", false, BadLine
	}
	return value, rest[1:], true, Request
}
