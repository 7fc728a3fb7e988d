package logfile

import (
	"fmt"
	"strings"

	"github.com/telltale-privacy/telltale/result"
)

// omissions count the lines that gave no request, by verdict.
type omissions [verdicts]struct {
	count  int
	places []string // of the first few, as file:line
}

// addBatch adds the omissions of a batch that follows the given line of a file.
func (o *omissions) addBatch(b *batch, path string, line int) {
	for v := range b.left {
		left := &b.left[v]
		o[v].count += left.count
		for _, n := range left.lines[:min(left.count, examples-len(o[v].places))] {
			o[v].places = append(o[v].places, place(path, line+n))
		}
	}
}

func place(path string, line int) string { return fmt.Sprintf("%s:%d", path, line) }

func (o *omissions) add(other *omissions) {
	for v, left := range other {
		o[v].count += left.count
		o[v].places = append(o[v].places, left.places[:min(len(left.places), examples-len(o[v].places))]...)
	}
}

func (o *omissions) total() int { return o.from(request) }

func (o *omissions) unreadable() int { return o.from(badLine) }

func (o *omissions) from(first verdict) int {
	n := 0
	for v := first; v < verdicts; v++ {
		n += o[v].count
	}
	return n
}

// annotate lists all omissions in a table, and warns of those that a user would not expect.
func (o *omissions) annotate(r *result.Result) {
	table := result.Table{
		Name: "left_out", Title: "Lines that were left out", Caption: "No figure in this report counts them.",
		Columns: []result.Column{{Name: "reason", Label: "What"}, {Name: "lines", Label: "Lines", Unit: result.Count}},
	}
	for v := verdicts - 1; v > blank; v-- {
		left := o[v]
		if left.count == 0 {
			continue
		}
		table.Rows = append(table.Rows, []any{reasons[v].what, left.count})
		if v > outsideSpan {
			where := strings.Join(left.places, ", ")
			if left.count > len(left.places) {
				where += " and later"
			}
			r.Warnf("left out %s: %d, at %s", reasons[v].what, left.count, where)
		}
	}
	if len(table.Rows) > 0 {
		r.Tables = append(r.Tables, table)
	}
}
