package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

// A textTable is a table formatted for people. The terminal, the page and LaTeX each lay it out in their way.
type textTable struct {
	Columns []textColumn
	Rows    [][]textCell
}

type textColumn struct {
	Label   string
	Numeric bool // it is aligned to the right
	Ranged  bool // some cell has an interval
	Wordy   bool // some cell is long enough to be worth wrapping
	Main    bool
}

type textCell struct {
	Text, Interval string
	SortKey        string // the number in full, if there is one
	Baseline       bool   // it labels a row that the one above must be read against
}

// formatTable formats at most the given number of rows. It leaves out a column whose cells are all empty.
func formatTable(t result.Table, limit int) textTable {
	var labels []string
	var shown []int
	for c, column := range t.Columns {
		if c == 0 || len(t.Rows) == 0 || slices.ContainsFunc(t.Rows, func(row []any) bool { return row[c] != "" }) {
			labels, shown = append(labels, cmp.Or(column.Label, column.Name)), append(shown, c)
		}
	}
	rows := make([][]textCell, min(len(t.Rows), limit))
	for i := range rows {
		for _, c := range shown {
			rows[i] = append(rows[i], formatCell(t.Rows[i][c], t.Columns[c].Unit))
		}
	}
	text := newTextTable(labels, rows, func(i int) bool {
		return slices.ContainsFunc(t.Rows, func(row []any) bool { _, ok := numeric(row[shown[i]]); return ok })
	})
	for i, c := range shown {
		text.Columns[i].Main = t.Main != "" && t.Columns[c].Name == t.Main
	}
	return text
}

// formatMetrics gives each metric a row with its label, its value and, if any metric has one, its sample size.
func formatMetrics(r *result.Result) textTable {
	labels := []string{"Measurement", "Value"}
	if slices.ContainsFunc(r.Metrics, func(m result.Metric) bool { return m.N > 0 }) {
		labels = append(labels, "Sample size")
	}
	var rows [][]textCell
	previous := result.Metric{}
	for _, m := range orderedMetrics(r) {
		label := textCell{Text: metricLabel(m), Baseline: previous.Baseline != "" && previous.Baseline == m.Name}
		rows = append(rows, []textCell{label, formatCell(m.Estimate, m.Unit), {Text: sampleSize(m.Estimate)}}[:len(labels)])
		previous = m
	}
	return newTextTable(labels, rows, func(c int) bool { return c > 0 })
}

func newTextTable(labels []string, rows [][]textCell, isNumeric func(column int) bool) textTable {
	const wordy = 16
	t := textTable{Rows: rows}
	for c, label := range labels {
		t.Columns = append(t.Columns, textColumn{
			Label:   prose.Printable(label),
			Numeric: isNumeric(c),
			Ranged:  slices.ContainsFunc(rows, func(row []textCell) bool { return row[c].Interval != "" }),
			Wordy:   slices.ContainsFunc(rows, func(row []textCell) bool { return columns(row[c].Text) > wordy }),
		})
	}
	return t
}

func formatCell(cell any, unit result.Unit) textCell {
	if e, ok := numeric(cell); ok {
		return textCell{Text: number(e.Value, unit), Interval: interval(e, unit), SortKey: csvNumber(e.Value)}
	}
	return textCell{Text: prose.Printable(fmt.Sprint(cell))}
}

func metricLabel(m result.Metric) string { return prose.Printable(cmp.Or(m.Label, m.Name)) }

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
