package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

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

func shares(names string) metricKinds  { return kinds(names, metricKind{share: true}) }
func numbers(names string) metricKinds { return kinds(names, metricKind{}) }

func kinds(names string, kind metricKind) metricKinds {
	all := metricKinds{}
	for name := range strings.FieldsSeq(names) {
		all[name] = kind
	}
	return all
}

func (m metricKinds) and(more metricKinds) metricKinds {
	maps.Copy(m, more)
	return m
}

func (m metricKinds) with(flag string) metricKinds {
	for name, kind := range m {
		m[name] = metricKind{kind.share, flag}
	}
	return m
}

func (m metricKinds) names() []string { return slices.Sorted(maps.Keys(m)) }

// metricsOf returns the metrics of a command whose flags have been parsed.
func metricsOf(cmd *cobra.Command) metricKinds {
	if l, _ := cmd.Flags().Lookup("fail-above").Value.(*limits); len(l.metrics) > 0 {
		all := metricKinds{}
		for _, m := range l.metrics {
			for _, declared := range m.set() {
				all[declared.Name] = metricKind{declared.Share, m.needs}
			}
		}
		return all
	}
	switch name := commandName(cmd); {
	case name == "demo":
		return shares("traces_generalized_recall traces_baseline_recall logs_link_rate logs_chance_link_rate")
	case strings.HasPrefix(name, "logs "):
		return logMetrics(name)
	default:
		return traceMetrics(name, cmd)
	}
}

func traceMetrics(command string, cmd *cobra.Command) metricKinds {
	screened := numbers("training_traces exact_copies repeated_sequences")
	online := shares(`generalized_recall generalized_precision generalized_f1 best_generalized_f1 accuracy average_precision
		baseline_recall baseline_accuracy monitored_share false_positive_rate nearest_neighbor_error lowest_error`).
		and(shares("r_precision").with("base-rate")).
		and(numbers("traces sites threshold counted_traces crawled_traces")).and(screened)
	transfer := shares("exit_exit exit_entry entry_entry entry_exit baseline_accuracy exit_entry_loss").
		and(numbers("visits sites distance_exit_entry distance_visit_visit not_opt_in unpaired")).and(screened)

	switch command {
	case "traces inspect":
		return numbers("traces sites unmonitored cells outgoing repeated stubs untimed padded")
	case "traces convert":
		return numbers("traces")
	case "traces embed":
		return numbers("traces dimensions")
	case "traces train":
		return numbers("traces sites passes passes_resumed passes_per_second")
	case "traces audit":
		return online
	case "traces fewshot":
		all := numbers("traces sites unmonitored").and(screened).and(shares("nearest_neighbor_error lowest_error"))
		shots, _ := cmd.Flags().GetIntSlice("shots") // the command has that flag
		for _, n := range shots {
			all.and(shares(fmt.Sprintf("accuracy_%[1]d_shot baseline_accuracy_%[1]d_shot", n)))
		}
		return all
	case "traces transfer":
		return transfer
	case "traces defend":
		return shares(`accuracy_before accuracy_after baseline_accuracy monitored_share generalized_recall_before generalized_recall_after
			generalized_precision_before generalized_precision_after average_precision_before average_precision_after`).
			and(numbers("data_overhead time_overhead sites traces tuning_traces")).and(screened)
	case "monitor":
		return online.and(numbers("collected_traces dropped_events malformed_events skipped_events reconnections")).
			and(shares("entry_accuracy entry_baseline_accuracy entry_generalized_precision entry_generalized_recall").with("entry")).
			and(numbers("entry_traces entry_not_opt_in").with("entry"))
	case "lab run":
		return transfer.and(numbers("visits_recorded visits_retried visits_failed"))
	}
	return nil
}

func logMetrics(command string) metricKinds {
	cluster := numbers("rows_transferred population")
	switch command {
	case "logs inspect":
		return cluster.and(numbers("requests users hosts days users_per_day returns"))
	case "logs audit":
		return cluster.and(shares(`link_rate chance_link_rate link_precision link_f1 forced_link_rate accuracy baseline_accuracy
			detectable_errors undetectable_errors`)).
			and(numbers("case_1 case_2 case_3 case_4 case_5 case_6 returning_users users_ever_linked")).
			and(numbers("distinctive_hosts users_with_distinctive_host"))
	case "logs simulate":
		return cluster.and(shares("accuracy baseline_accuracy")).and(numbers("eligible_users"))
	case "logs sanitize":
		return cluster.and(shares(`link_rate_before link_rate_after chance_link_rate requests_kept host_detail_kept time_detail_kept
			sessions_kept total_kept`)).
			and(shares("link_rate_held_out").with("max-link-rate")).and(numbers("requests hosts"))
	}
	return nil
}
