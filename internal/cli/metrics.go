package cli

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/internal/metric"
)

// measured is some of the metrics that a command reports.
type measured struct {
	set   func() metric.Set // called once the flags are parsed
	needs string            // the flag without which they are not reported
}

// always is metrics that every run of a command can report.
func always(set metric.Set) measured { return onlyWith("", set) }

// onlyWith is metrics that a flag adds.
func onlyWith(flag string, set metric.Set) measured {
	return measured{func() metric.Set { return set }, flag}
}

// A metricKind says what is known of a metric before the run.
type metricKind struct {
	share bool   // it cannot exceed 1
	needs string // the flag without which it is not reported
}

// metricKinds are what a command can report, by name. They let --fail-above be checked before the work.
// The tests hold every result against them.
type metricKinds map[string]metricKind

func (m metricKinds) names() []string { return slices.Sorted(maps.Keys(m)) }

// metricsOf returns the metrics of a command whose flags have been parsed.
func metricsOf(cmd *cobra.Command) metricKinds {
	all := metricKinds{}
	l, _ := cmd.Flags().Lookup("fail-above").Value.(*limits) // reporting made it so
	for _, m := range l.metrics {
		for _, declared := range m.set() {
			all[declared.Name] = metricKind{declared.Share, m.needs}
		}
	}
	return all
}
