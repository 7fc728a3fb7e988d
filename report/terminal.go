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
	longestName  = 48
)

// A Screen describes where a terminal report is shown. The zero value suits a pipe or a file.
type Screen struct {
	Width int // in columns, or 0 for no limit
	Color bool
}

// Terminal writes r as text: the finding, the advice, the metrics and the first rows of each table.
// It leaves out the warnings, which belong on standard error.
func Terminal(w io.Writer, r *result.Result, screen Screen) error {
	t := terminal{Screen: screen}
	first, rest := opening(r.Finding)
	t.paragraph(first, bold)
	t.paragraph(rest, plain)
	t.gap()
	t.paragraph(r.Advice, plain)
	t.gap()
	t.metrics(r)
	for _, table := range r.Tables {
		t.gap()
		t.table(table)
	}
	_, err := io.WriteString(w, strings.TrimRight(t.text.String(), "\n")+"\n")
	return err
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
	for _, line := range prose.Wrap(Printable(text), fits) {
		t.text.WriteString(t.paint(line, s) + "\n")
	}
}

func (t *terminal) metrics(r *result.Result) {
	var rows [][]span
	for _, m := range orderedMetrics(r) {
		emphasis := plain
		if m.Headline {
			emphasis = bold
		}
		rows = append(rows, []span{
			{Printable(cmp.Or(m.Label, m.Name)), emphasis, false},
			{number(m.Value, m.Unit), emphasis, true},
			{interval(m.Estimate, m.Unit), faint, true},
			{sampleSize(m.Estimate), faint, true},
		})
	}
	if slices.ContainsFunc(r.Metrics, result.Metric.HasInterval) {
		rows = slices.Insert(rows, 0, []span{{}, {}, {"95% interval", faint, true}, {"n", faint, true}})
	}
	if excess := gridWidth(rows) - t.Width; t.Width > 0 && excess > 0 {
		rows = foldLabels(rows, max(columnWidths(rows)[0]-excess, 20))
	}
	t.grid(rows)
}

// orderedMetrics puts each baseline right after the first metric that must be read against it.
func orderedMetrics(r *result.Result) []result.Metric {
	var ordered []result.Metric
	add := func(m result.Metric) {
		if !slices.ContainsFunc(ordered, func(o result.Metric) bool { return o.Name == m.Name }) {
			ordered = append(ordered, m)
		}
	}
	for _, m := range r.Metrics {
		add(m)
		if baseline, ok := r.Metric(m.Baseline); ok {
			add(baseline)
		}
	}
	return ordered
}

func (t *terminal) table(table result.Table) {
	if len(table.Rows) == 0 {
		return
	}
	shown := table.Rows
	if len(shown) > 2*terminalRows {
		shown = shown[:terminalRows]
	}
	t.paragraph(table.Title, bold)
	// A table that is too wide first folds its heads, and then leaves its intervals to the other forms.
	limit := cmp.Or(t.Width, 120)
	rows := tableSpans(table, shown, true)
	if gridWidth(rows) > limit {
		rows = foldHeads(rows)
	}
	if gridWidth(rows) > limit {
		rows = foldHeads(tableSpans(table, shown, false))
	}
	t.grid(rows)
	if more := len(table.Rows) - len(shown); more > 0 {
		t.text.WriteString(t.paint(fmt.Sprintf("  and %s more rows, in --html and --json", prose.Number(more)), faint) + "\n")
	}
}

// tableSpans lays out rows with two spans to a column: the value and its interval.
func tableSpans(table result.Table, shown [][]any, intervals bool) [][]span {
	rows := make([][]span, 1+len(shown))
	for c, column := range table.Columns {
		right := !isText(table, c)
		rows[0] = append(rows[0], span{Printable(cmp.Or(column.Label, column.Name)), faint, right}, span{})
		for i, row := range shown {
			text, spread := cellText(row[c], column.Unit)
			if c < len(table.Columns)-1 {
				text = shorten(text, longestName)
			}
			beside := span{style: faint}
			if intervals && spread != "" {
				beside.text = "(" + spread + ")"
			}
			rows[i+1] = append(rows[i+1], span{text, plain, right}, beside)
		}
	}
	return rows
}
