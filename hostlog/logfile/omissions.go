package logfile

import (
	"fmt"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/format"
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/result"
)

// omissions count the lines that gave no request, by outcome.
type omissions [format.Outcomes]struct {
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

func (o *omissions) total() int { return o.from(format.Request) }

func (o *omissions) unreadable() int { return o.from(format.BadLine) }

func (o *omissions) from(first format.Outcome) int {
	n := 0
	for v := first; v < format.Outcomes; v++ {
		n += o[v].count
	}
	return n
}

// refusal returns the error for too many lines with one outcome, which the words lead up to.
func (o *omissions) refusal(v format.Outcome, words string) error {
	reason := format.Reasons[v]
	if reason.Advice != "" {
		reason.What += "; " + reason.Advice
	}
	return hint.Wrap(fmt.Errorf("%s: %s %s", o[v].places[0], words, reason.What), reason.Hint)
}

// annotate lists all omissions in a table, and warns of those that a user would not expect.
func (o *omissions) annotate(r *result.Result, hide *strings.Replacer) {
	table := result.Table{
		Name: "left_out", Title: "Lines that were left out", Caption: "No figure in this report counts them.",
		Columns: []result.Column{{Name: "reason", Label: "What"}, {Name: "lines", Label: "Lines", Unit: result.Count}},
	}
	for v := format.Outcomes - 1; v > format.Blank; v-- {
		left := o[v]
		if left.count == 0 {
			continue
		}
		table.Rows = append(table.Rows, []any{format.Reasons[v].What, left.count})
		if v > format.OutsideSpan {
			where := strings.Join(left.places, ", ")
			if left.count > len(left.places) {
				where += " and later"
			}
			r.Warnf("left out %s: %d, at %s", format.Reasons[v].What, left.count, hide.Replace(" " + where)[1:])
		}
	}
	if len(table.Rows) > 0 {
		r.Tables = append(r.Tables, table)
	}
}
