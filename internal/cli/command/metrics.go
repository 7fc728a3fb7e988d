package command

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/internal/metric"
)

// Measured is some of the metrics that a command reports.
type Measured struct {
	set   func() metric.Set // called once the flags are parsed
	Needs string            // the flag without which they are not reported
}

// Always is metrics that every run of a command can report.
func Always(set metric.Set) Measured { return OnlyWith("", set) }

// OnlyWith is metrics that a flag adds.
func OnlyWith(flag string, set metric.Set) Measured {
	return Measured{func() metric.Set { return set }, flag}
}

// ByFlags is metrics whose names depend on the values of flags. It calls set once those are parsed.
func ByFlags(set func() metric.Set) Measured { return Measured{set: set} }

// A MetricKind says what is known of a metric before the run.
type MetricKind struct {
	Share bool   // it cannot exceed 1
	Needs string // the flag without which it is not reported
}

// MetricKinds are what a command can report, by name. They let --fail-above be checked before the work.
// The tests hold every result against them.
type MetricKinds map[string]MetricKind

func (m MetricKinds) names() []string { return slices.Sorted(maps.Keys(m)) }

// MetricsOf returns the metrics of a command whose flags have been parsed.
func MetricsOf(cmd *cobra.Command) MetricKinds {
	all := MetricKinds{}
	l, _ := cmd.Flags().Lookup("fail-above").Value.(*limits) // Reporting made it so
	for _, m := range l.metrics {
		for _, declared := range m.set() {
			all[declared.Name] = MetricKind{declared.Share, m.Needs}
		}
	}
	return all
}
