package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

const (
	proseWidth   = 88 // longer lines are hard to read, however wide the window
	terminalRows = 12 // of each table; the other forms have them all
	longestName  = 56
)

// A Screen describes where a terminal report is shown. The zero value suits a pipe or a file.
type Screen struct {
	Width int // in columns, or 0 for no limit
	Color bool
}

// Terminal writes r as text: the finding, the advice, the headline metrics and the first rows of the main tables.
// It leaves out the warnings, which belong on standard error.
func Terminal(w io.Writer, r *result.Result, screen Screen) error {
	t := terminal{Screen: screen}
	first, rest := opening(r.Finding)
	t.paragraph(first, bold)
	t.paragraph(rest, plain)
	t.gap()
	t.paragraph(r.Advice, plain)
	t.gap()
	brief := leading(r)
	t.metrics(brief)
	t.gap()
	t.paragraph(doubt(r), bold)
	for _, table := range brief.Tables {
		t.gap()
		t.table(table)
	}
	if len(brief.Metrics) < len(r.Metrics) || len(brief.Tables) < len(r.Tables) {
		t.gap()
		t.paragraph("The HTML and JSON reports have more figures.", faint)
	}
	_, err := io.WriteString(w, strings.TrimRight(t.text.String(), "\n")+"\n")
	return err
}

// leading returns r with its headline metrics, their baselines and its main tables. A report of plain counts keeps them all.
func leading(r *result.Result) *result.Result {
	brief := &result.Result{Metrics: r.Metrics}
	brief.Tables = slices.DeleteFunc(slices.Clone(r.Tables), func(t result.Table) bool { return t.Detail })
	if slices.ContainsFunc(r.Metrics, func(m result.Metric) bool { return m.Headline && m.N > 0 }) {
		brief.Metrics = slices.DeleteFunc(slices.Clone(r.Metrics), func(m result.Metric) bool {
			return !m.Headline && !slices.ContainsFunc(r.Metrics, func(h result.Metric) bool { return h.Headline && h.Baseline == m.Name })
		})
	}
	return brief
}

// A style is the parameter of an ANSI escape sequence. None is a hue, so all suit every reader and theme.
type style string

const (
	plain style = ""
	bold  style = "1"
	faint style = "2"
)

type terminal struct {
	Screen
	text strings.Builder
}

func (t *terminal) paint(text string, s style) string {
	if !t.Color || s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// gap leaves one empty line, however often it is called.
func (t *terminal) gap() {
	if t.text.Len() > 0 && !strings.HasSuffix(t.text.String(), "\n\n") {
		t.text.WriteByte('\n')
	}
}

// paragraph wraps text on a screen. In a pipe it stays on one line, where a search can find it.
func (t *terminal) paragraph(text string, s style) {
	fits := func(line string) bool { return t.Width == 0 || columns(line) <= min(t.Width, proseWidth) }
	for _, line := range prose.Wrap(prose.Printable(text), fits) {
		t.text.WriteString(t.paint(line, s) + "\n")
	}
}

func (t *terminal) metrics(r *result.Result) {
	var rows [][]span
	var baseline [2]string // the last one shown
	table := formatMetrics(r)
	for i, m := range orderedMetrics(r) {
		label, value, emphasis := table.Rows[i][0], table.Rows[i][1], plain
		if m.Headline {
			emphasis = bold
		}
		if shown := [2]string{label.Text, value.Text}; label.Baseline && shown == baseline {
			continue
		} else if label.Baseline {
			baseline, label.Text = shown, indent+label.Text
		}
		rows = append(rows, []span{
			{label.Text, emphasis, false}, {value.Text, emphasis, true}, {value.Interval, faint, true}, {sampleSize(m.Estimate), faint, true},
		})
	}
	if table.Columns[1].Ranged {
		rows = slices.Insert(rows, 0, []span{{}, {}, {"95% interval", faint, true}, {"n", faint, true}})
	}
	t.grid(foldText(rows, t.Width))
}

func (t *terminal) table(table result.Table) {
	if len(table.Rows) == 0 {
		return
	}
	shown := len(table.Rows)
	if shown > 2*terminalRows {
		shown = terminalRows
	}
	t.paragraph(table.Title, bold)
	for i, block := range fitTable(formatTable(table, shown), t.Width) {
		if i > 0 {
			t.gap()
		}
		t.grid(block)
	}
	if more := len(table.Rows) - shown; more > 0 {
		t.text.WriteString(t.paint(fmt.Sprintf("  and %s more rows, in the HTML and JSON reports", prose.Number(more)), faint) + "\n")
	}
}

// fitTable lays out a table for a screen of the given width, or for a pipe if that is 0. One that is too wide
// first folds its heads, then leaves its intervals to the other forms, those of the main column last,
// then wraps its text, and at last goes on below.
func fitTable(table textTable, width int) (blocks [][][]span) {
	limit := cmp.Or(width, 120)
	rows := tableSpans(table, func(textColumn) bool { return true })
	if gridWidth(rows) > limit {
		rows = foldHeads(rows)
	}
	if gridWidth(rows) > limit {
		rows = foldHeads(tableSpans(table, func(c textColumn) bool { return c.Main }))
	}
	if width > 0 && gridWidth(foldText(rows, width)) > width {
		rows = foldHeads(tableSpans(table, func(textColumn) bool { return false }))
	}
	if folded := foldText(rows, width); width == 0 || gridWidth(folded) <= width {
		return [][][]span{folded}
	}
	for _, block := range splitColumns(rows, width) {
		blocks = append(blocks, foldText(block, width))
	}
	return blocks
}

// tableSpans returns the heads and rows of a table. An interval gets a column of its own.
func tableSpans(table textTable, withInterval func(textColumn) bool) [][]span {
	rows := make([][]span, 1+len(table.Rows))
	for c, column := range table.Columns {
		ranged := column.Ranged && withInterval(column)
		if rows[0] = append(rows[0], span{column.Label, faint, column.Numeric}); ranged {
			rows[0] = append(rows[0], span{})
		}
		for i, row := range table.Rows {
			cell := row[c]
			if c < len(table.Columns)-1 {
				cell.Text = shorten(cell.Text, longestName)
			}
			if cell.Interval != "" {
				cell.Interval = "(" + cell.Interval + ")"
			}
			if rows[i+1] = append(rows[i+1], span{cell.Text, plain, column.Numeric}); ranged {
				rows[i+1] = append(rows[i+1], span{cell.Interval, faint, false})
			}
		}
	}
	return rows
}
