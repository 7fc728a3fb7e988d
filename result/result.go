// Package result holds what an audit found: metrics, tables and figures, with their intervals.
// Package report renders a Result for the terminal, as JSON and as HTML.
package result

import (
	"fmt"
	"math"
	"slices"
)

// A Result is the outcome of one command. It holds aggregates only.
type Result struct {
	Command string // as typed, such as "traces audit"
	// Finding says how bad things are, in a plain sentence or two, for a reader who knows no statistics.
	Finding string
	// Advice says what to do about the finding.
	Advice string
	// Inconclusive, if set, says why low metrics are no sign of safety here. No limit on a metric then counts as met.
	Inconclusive string
	Metrics      []Metric
	Figures      []Figure
	Tables       []Table
	Settings     []Setting // all that it takes to repeat the run
	Warnings     []string
	Hints        []Hint // no report shows them
}

// A Hint is a next step that the command line words with its flags. Other programs can ignore it.
type Hint struct {
	Warning string // the one that it completes, or empty for the advice
	Value   any
}

// A Metric is one named figure of a Result.
type Metric struct {
	Name  string // the key in JSON, such as "link_rate"
	Label string // for people, such as "Returning users linked"
	Unit  Unit
	Estimate
	// Baseline names the metric that this one must be read against, if any. Reports show them together.
	Baseline string
	// Headline marks the few metrics that a report leads with.
	Headline bool
	// Doubt, if set, says why this metric is no sign of safety, though others of the result may be.
	Doubt string
}

// A Unit says how a number is shown.
type Unit int

// The units.
const (
	Number Unit = iota // any real number
	Count              // a whole number
	Rate               // a share of 1, shown as a percentage
)

// A Setting is one choice that a run was made with.
type Setting struct {
	Name  string
	Value any // a string, a number, a boolean or a slice of those
}

// A Table lists aggregates, such as one row for each site.
type Table struct {
	Name    string // the key in JSON
	Title   string
	Caption string
	Detail  bool   // the terminal leaves it to the other forms of report
	Main    string // the column that keeps its intervals in a terminal too narrow for those of all
	Columns []Column
	Rows    [][]any // a cell is a string, an int, a float64 or an Estimate
}

// A Column describes one cell of each row of a Table.
type Column struct {
	Name  string // the key in JSON
	Label string
	Unit  Unit
}

// Metric returns the metric with the given name.
func (r *Result) Metric(name string) (Metric, bool) {
	i := slices.IndexFunc(r.Metrics, func(m Metric) bool { return m.Name == name })
	if i < 0 {
		return Metric{Estimate: Undefined()}, false
	}
	return r.Metrics[i], true
}

// MetricsTable returns the metrics of r, one to a row, in the columns metric, label and value.
func (r *Result) MetricsTable() Table {
	t := Table{Name: "metrics", Columns: []Column{{Name: "metric"}, {Name: "label"}, {Name: "value"}}}
	for _, m := range r.Metrics {
		t.Rows = append(t.Rows, []any{m.Name, m.Label, m.Estimate})
	}
	return t
}

// AddCount appends a metric that is a plain count.
func (r *Result) AddCount(name, label string, n int) {
	r.Metrics = append(r.Metrics, Metric{Name: name, Label: label, Unit: Count, Estimate: Exact(float64(n))})
}

// Set records a setting, in place of any earlier one of that name.
func (r *Result) Set(name string, value any) {
	r.Settings = slices.DeleteFunc(r.Settings, func(s Setting) bool { return s.Name == name })
	r.Settings = append(r.Settings, Setting{name, value})
}

// Warnf appends a warning.
func (r *Result) Warnf(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

// An Estimate is a value with its 95% interval and its sample size.
type Estimate struct {
	Value     float64 // NaN if the data cannot define it
	Low, High float64 // NaN if there is no interval
	N         int     // 0 for a plain count
}

// Exact returns a value that has no interval.
func Exact(value float64) Estimate {
	return Estimate{Value: value, Low: math.NaN(), High: math.NaN()}
}

// Undefined returns the estimate of something that the data cannot define.
// Whoever reports it owes the reader a warning that says why.
func Undefined() Estimate { return Exact(math.NaN()) }
