// Package metric declares every metric once, in a file for each family of commands.
// Reports take its name, label and unit from here, and the command line what a limit can be set on.
package metric

import "github.com/telltale-privacy/telltale/result"

// A Metric is what is known of a metric before it is measured.
type Metric struct {
	Name, Label string
	Unit        result.Unit
	Share       bool // it cannot exceed 1
}

// A Set lists the metrics that an experiment can report.
type Set []Metric

// share declares a rate from 0 to 1, and adds it to the sets. The other declarations do likewise.
func share(name, label string, sets ...*Set) Metric {
	return Metric{name, label, result.Rate, true}.in(sets)
}

// ratio declares a rate that can exceed 1, such as an overhead.
func ratio(name, label string, sets ...*Set) Metric {
	return Metric{name, label, result.Rate, false}.in(sets)
}

// score declares a number from 0 to 1 that is not shown as a percentage, such as F1.
func score(name, label string, sets ...*Set) Metric {
	return Metric{name, label, result.Number, true}.in(sets)
}

func number(name, label string, sets ...*Set) Metric {
	return Metric{name, label, result.Number, false}.in(sets)
}

func count(name, label string, sets ...*Set) Metric {
	return Metric{name, label, result.Count, false}.in(sets)
}

func (m Metric) in(sets []*Set) Metric {
	for _, set := range sets {
		*set = append(*set, m)
	}
	return m
}

// Labeled returns m with another label, for one that states the conditions of a run.
func (m Metric) Labeled(label string) Metric {
	m.Label = label
	return m
}

// Of returns the metric with a value.
func (m Metric) Of(e result.Estimate) result.Metric {
	return result.Metric{Name: m.Name, Label: m.Label, Unit: m.Unit, Estimate: e}
}

// Exactly returns the metric with a count.
func (m Metric) Exactly(n int) result.Metric { return m.Of(result.Exact(float64(n))) }

// Against returns the metric with a value that is read against a baseline.
func (m Metric) Against(baseline Metric, e result.Estimate) result.Metric {
	measured := m.Of(e)
	measured.Baseline = baseline.Name
	return measured
}

// Headline marks a metric as one that the report leads with.
func Headline(m result.Metric) result.Metric {
	m.Headline = true
	return m
}
