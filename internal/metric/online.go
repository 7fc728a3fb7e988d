package metric

// The metrics of the online protocol.
var (
	Online           Set
	OnlineAtBaseRate Set
	OnlineAtEntry    Set // with an entry relay
	Monitor          Set // on a live stream
)

// The scores of the online protocol.
var (
	OnlineRecall           = share("generalized_recall", "Monitored visits named rightly (generalized recall)", &Online)
	OnlinePrecision        = share("generalized_precision", "Named sites that are right (generalized precision)", &Online)
	OnlineAccuracy         = share("accuracy", "Accuracy", &Online)
	OnlineAveragePrecision = share("average_precision", "Average precision, monitored or not", &Online)
	OnlineBlindRecall      = share("baseline_recall", "Always naming the most visited site", &Online)
	OnlineBaseline         = share("baseline_accuracy", `Always saying "unmonitored"`, &Online)
	OnlineMonitoredShare   = share("monitored_share", "Share of visits that are monitored", &Online)
	OnlineF1               = share("generalized_f1", "Generalized F1", &Online)
	OnlineBestF1           = share("best_generalized_f1", "Best generalized F1, in hindsight", &Online)
	OnlineFalsePositives   = share("false_positive_rate", "Unmonitored visits given a site", &Online)
	OnlineRPrecision       = share("r_precision", "Precision at the base rate", &OnlineAtBaseRate)
	OnlineThreshold        = number("threshold", "Latest threshold on the distance", &Online)

	OnlineTraces    = count("traces", "Traces scored", &Online)
	OnlineSites     = count("sites", "Monitored sites that were visited", &Online)
	OnlineCounted   = count("counted_traces", "Traces counted to choose the sites", &Online)
	OnlineCrawled   = count("crawled_traces", "Crawled traces that the attacker started from", &Online)
	OnlineCollected = count("collected_traces", "Traces that went by while collecting for training", &Monitor)
)

// The scores at an entry relay.
var (
	EntryAccuracy  = share("entry_accuracy", "At the entry: accuracy", &OnlineAtEntry)
	EntryBaseline  = share("entry_baseline_accuracy", `At the entry: always saying "unmonitored"`, &OnlineAtEntry)
	EntryPrecision = share("entry_generalized_precision", "At the entry: generalized precision", &OnlineAtEntry)
	EntryRecall    = share("entry_generalized_recall", "At the entry: generalized recall", &OnlineAtEntry)
	EntryTraces    = count("entry_traces", "At the entry: traces scored", &OnlineAtEntry)
	EntryNotOptIn  = count("entry_not_opt_in", "At the entry: dropped, not opt-in and labeled", &OnlineAtEntry)
)

// What became of a relay's events.
var (
	MonitorDropped       = count("dropped_events", "Events dropped: the monitor was behind", &Monitor)
	MonitorMalformed     = count("malformed_events", "Events skipped: malformed", &Monitor)
	MonitorSkipped       = count("skipped_events", "Events skipped: no visit to a site", &Monitor)
	MonitorReconnections = count("reconnections", "Reconnections", &Monitor)
)
