package logfile

import (
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/format"
)

// plainRows reads the plain rows of a table's chunk: requests with a value for each column, and with quotes around
// whole values only. Nearly all rows are plain, and finding all their delimiters at once takes a third of the time.
type plainRows struct {
	text   string
	found  []uint32 // the position of each separator and line end in text
	ahead  []uint32 // those that have not been passed
	quoted bool     // text has a quote somewhere

	parser *format.Table
	entry  *format.Entry
	fields []*string // by column: into entry, or else to a string that nobody reads
}

func (r *plainRows) reset(text string, separator byte) {
	r.found = slices.Grow(r.found[:0], len(text))[:len(text)]
	r.text, r.ahead = text, r.found[:findDelimiters(r.found, text, separator)]
	r.quoted, r.parser = strings.IndexByte(text, '"') >= 0, nil
}

// add adds to b the plain rows that start rest, which is an end of the text. It returns what follows them.
func (r *plainRows) add(b *batch, p *format.Table, rest string) string {
	if p != r.parser {
		r.parser, r.entry = p, p.NewEntry()
		r.fields = p.Bind(r.entry)
	}
	start := len(r.text) - len(rest)
	for len(r.ahead) > 0 && int(r.ahead[0]) < start {
		r.ahead = r.ahead[1:]
	}
	ahead, width := r.ahead, len(r.fields)
	for ; len(ahead) >= width && r.split(start, ahead[:width]); ahead = ahead[width:] {
		b.lines++
		v := b.add(r.entry, r.entry.ByKind())
		if v.Unreadable() { // it may be a header or an empty row
			b.lines--
			break
		}
		b.note(v)
		start = int(ahead[width-1]) + 1
	}
	r.ahead = ahead
	return r.text[start:]
}

// split fills in the entry from the row at start, whose values have the given ends if it is plain.
func (r *plainRows) split(start int, ends []uint32) (plain bool) {
	text, fields, last := r.text, r.fields[:len(ends)], len(ends)-1
	from := start
	for column, end := range ends[:last] {
		if text[end] == '\n' {
			return false
		}
		*fields[column], from = text[from:end], int(end)+1
	}
	end := int(ends[last])
	if text[end] != '\n' {
		return false
	}
	if end > from && text[end-1] == '\r' {
		end--
	}
	*fields[last] = text[from:end]
	return !r.quoted || r.unquote(text[start:end])
}

// unquote takes the quotes off the values of a row, and reports whether it has no others.
func (r *plainRows) unquote(row string) bool {
	quotes := 0
	for _, field := range r.fields {
		if value := *field; len(value) >= 2 && value[0] == '"' && value[len(value)-1] == '"' {
			*field, quotes = value[1:len(value)-1], quotes+2
		}
	}
	return quotes == strings.Count(row, `"`)
}
