package metric

import "strings"

// The metrics of the benchmark of attacks, and of that benchmark before and after a defense. Both also report [Filtered].
var (
	Benchmark Set
	Defend    Set
)

// What both report.
var (
	BenchmarkGuessing       = share("baseline_accuracy", "Guessing", &Benchmark, &Defend)
	BenchmarkMonitoredShare = share("monitored_share", "Open world: average precision of guessing", &Benchmark, &Defend)
	BenchmarkSiteBits       = number("site_bits", "Bits that it takes to name a site", &Benchmark, &Defend)
	BenchmarkSites          = count("sites", "Monitored sites", &Benchmark, &Defend)
	BenchmarkTraces         = count("traces", "Visits", &Benchmark, &Defend)
	BenchmarkUnmonitored    = count("unmonitored", "Unmonitored visits among them", &Benchmark, &Defend)
	BenchmarkTraining       = count("tuning_traces", "Visits trained on in a fold", &Benchmark, &Defend)
)

// The benchmark's own.
var (
	BenchmarkAccuracy         = share("accuracy", "Accuracy", &Benchmark)
	BenchmarkMacroF1          = score("macro_f1", "Macro F1", &Benchmark)
	BenchmarkTruePositives    = share("true_positive_rate", "Open world: true positive rate", &Benchmark)
	BenchmarkFalsePositives   = share("false_positive_rate", "Open world: false positive rate", &Benchmark)
	BenchmarkRPrecision       = share("r_precision", "Open world: r-precision", &Benchmark)
	BenchmarkAveragePrecision = share("average_precision", "Open world: average precision", &Benchmark)
	BenchmarkLeakage          = number("leakage_bits", "Bits leaked by a visit", &Benchmark)
)

// BenchmarkAccuracyOf declares the accuracy of one attack.
func BenchmarkAccuracyOf(attack string) Metric {
	return share("accuracy_"+strings.ReplaceAll(attack, "-", "_"), "Accuracy of "+attack)
}

// A Paired metric is reported with no defense and with one.
type Paired struct{ Before, After Metric }

func paired(declare func(name, label string, sets ...*Set) Metric, name, label string) Paired {
	return Paired{declare(name+"_before", label+" with no defense", &Defend), declare(name+"_after", label, &Defend)}
}

// Those of a defense.
var (
	DefendAccuracy         = paired(share, "accuracy", "Accuracy")
	DefendRecall           = paired(share, "generalized_recall", "Open world: true positive rate")
	DefendPrecision        = paired(share, "generalized_precision", "Open world: precision")
	DefendAveragePrecision = paired(share, "average_precision", "Open world: average precision")
	DefendLeakage          = paired(number, "leakage_bits", "Bits leaked by a visit")
	DefendData             = ratio("data_overhead", "Data overhead", &Defend)
	DefendTime             = ratio("time_overhead", "Time overhead", &Defend)
)
