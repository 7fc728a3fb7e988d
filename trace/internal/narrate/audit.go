package narrate

import (
	"fmt"
	"slices"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/internal/online"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

// Audit reports on the online protocol.
func Audit(o *online.Outcome) *result.Result {
	r := &result.Result{}
	auditMetrics(r, o)
	auditEntry(r, o.Entry)
	addFiltered(r, o.Filtered)
	addBound(r, o.Bound, o.Exit.Accuracy.Value)
	auditSettings(r, o)
	auditWarnings(r, o)
	auditStageWarnings(r, o)
	auditFinding(r, o)

	addMembers(r, o.Config.Kind, o.Members, "The share of monitored visits whose likeliest site is the right one, before any threshold.",
		[]result.Column{rateColumn("accuracy", "Right site")}, o.Exit.Members)
	auditCurves(r, o.Exit)
	for _, c := range o.Comparisons {
		auditComparison(r, o, c)
	}
	auditSiteTable(r, o.Sites, o.Pool)
	auditSiteFigures(r, o.Sites)
	auditPopularity(r, o.Popularity)
	return r
}

func auditMetrics(r *result.Result, o *online.Outcome) {
	s := o.Exit
	baseline := metric.OnlineBaseline
	accuracy, f1 := headline(metric.OnlineAccuracy.Against(baseline, s.Accuracy)), metric.OnlineF1.Of(s.F1)
	if s.Closed() { // accuracy is recall, and nobody would say "unmonitored"
		baseline, accuracy.Headline, f1 = baseline.Labeled(metric.OnlineBlindRecall.Label), false, headline(f1)
	}
	r.Metrics = append(r.Metrics,
		headline(metric.OnlineRecall.Against(metric.OnlineBlindRecall, s.Recall)),
		headline(metric.OnlinePrecision.Of(s.Precision)),
		accuracy,
		headline(metric.OnlineAveragePrecision.Against(metric.OnlineMonitoredShare, s.AveragePrecision)),
		metric.OnlineBlindRecall.Of(s.BlindRecall), baseline.Of(s.Baseline), metric.OnlineMonitoredShare.Of(s.MonitoredShare),
		f1, metric.OnlineBestF1.Of(s.BestF1), metric.OnlineFalsePositives.Of(s.FalseAlarmRate),
	)
	if rate := o.Config.BaseRate; rate > 0 {
		label := fmt.Sprintf("Precision if %.3g%% of visits were monitored", 100*rate)
		r.Metrics = append(r.Metrics, headline(metric.OnlineRPrecision.Labeled(label).Of(s.PrecisionAt[len(online.BaseRates)])))
	}
	if s.Accuracy.Defined() {
		r.Metrics = append(r.Metrics, metric.OnlineThreshold.Of(result.Exact(s.Threshold)))
	}
	r.Metrics = append(r.Metrics, metric.OnlineTraces.Exactly(o.Scored), metric.OnlineSites.Exactly(s.Sites))
	if o.Counted != nil {
		r.Metrics = append(r.Metrics, metric.OnlineCounted.Exactly(o.Counted.Took))
	}
	if o.Crawls {
		r.Metrics = append(r.Metrics, metric.OnlineCrawled.Exactly(o.Seeds))
	}
	if o.Collected != nil {
		r.Metrics = append(r.Metrics, metric.OnlineCollected.Exactly(o.Collected.Took))
	}
}

func auditEntry(r *result.Result, s *online.Scores) {
	if s == nil {
		return
	}
	baseline := metric.EntryBaseline
	if s.Closed() {
		baseline = baseline.Labeled("At the entry: always naming the most visited site")
	}

	r.Metrics = append(r.Metrics, headline(metric.EntryAccuracy.Against(baseline, s.Accuracy)), baseline.Of(s.Baseline),
		metric.EntryPrecision.Of(s.Precision), metric.EntryRecall.Of(s.Recall), metric.EntryTraces.Exactly(s.Monitored+s.Unmonitored))
	if !s.Precision.Defined() || !s.Recall.Defined() {
		r.Warnf("at the entry, precision needs a guess that names a site, and recall a visit to a monitored one")
	}
}

func auditSettings(r *result.Result, o *online.Outcome) {
	c := o.Config
	addAttack(r, c.Setup)
	r.Set("monitored", c.Monitored.String())
	r.Set("threshold", "best generalized F1 so far")
	set := func(name string, value any, given bool) {
		if given {
			r.Set(name, value)
		}
	}
	if o.Counted != nil {
		set("count_for", o.Counted.String(), o.Counted.Stretch != online.Stretch{})
	}
	set("threshold", c.Threshold, c.Threshold > 0)
	set("half_life", c.Config.HalfLife, c.Config.HalfLife > 0)
	set("skip_repeats", true, c.SkipRepeats)
	set("set_sizes", c.SetSizes, len(c.SetSizes) > 0)
	set("random_sets", c.RandomSets, c.RandomSets > 0)
	set("random_set_size", c.RandomSetSize, c.RandomSets > 0)
	set("base_rate", c.BaseRate, c.BaseRate > 0)
	if o.Collected != nil {
		r.Set("train", o.TrainedOn)
		r.Set("train_for", o.Collected.String())
	}
	set("window", o.Exit.Timeline.Width, o.Exit.Timeline.Width > 0)
	set("order", string(o.Order), o.Order != "")
}

// auditStages says what a stream is doing before its first score.
var auditStages = map[online.Stage]string{
	online.Idle:       "none has arrived",
	online.Counting:   "visits are still being counted to choose the monitored sites",
	online.Observing:  "visits are held until it is known which listed sites to draw subsets from",
	online.Collecting: "the extractor has not been trained yet",
	online.Waiting:    "no genuine trace has arrived from the exit",
}

func auditWarnings(r *result.Result, o *online.Outcome) {
	s := o.Exit
	switch {
	case o.Scored == 0:
		r.Warnf("no trace has been scored, so no rate is defined: %s", auditStages[o.Stage])
	case !s.Accuracy.Defined():
		r.Warnf("fewer than %d circuits were scored, and some are other people's, so all rates are withheld", minAggregate)
	case s.Monitored == 0:
		r.Warnf("no trace is of a monitored site, so precision, recall and average precision are undefined")
	case s.Closed():
		hint.Warn(r, hint.OpenTheWorld{},
			"no trace is unmonitored, so average precision, false positives and precision at a base rate are undefined")
	}
	if s.Monitored > 0 && s.Named == 0 {
		r.Warnf("the attacker never named a site, so precision is undefined")
	}
	const fewTraces = 10 // from here on, the mistakes of an attacker that starts from nothing stop mattering much
	if s.Monitored < fewTraces*s.Sites && !o.Crawls {
		r.Warnf("monitored sites have fewer than %d traces on average; an attacker that watched for longer would do better", fewTraces)
	}
	withheld, empty := s.Withheld, false
	for _, c := range o.Comparisons {
		for _, s := range c.Scores {
			withheld, empty = withheld || s.Withheld, empty || s.SetSize > 0 && s.Monitored == 0
		}
	}
	if withheld {
		r.Warnf("rates that would rest on fewer than %d of other people's circuits are withheld", minAggregate)
	}
	if empty {
		r.Warnf("some subsets had no visit while traces were scored, so their rates are undefined")
	}
	o.Giveaway.Warn(r)
}

// auditStageWarnings tells of visits and sites that did not get the part that was meant for them.
func auditStageWarnings(r *result.Result, o *online.Outcome) {
	c, scored := o.Config, o.Exit.Accuracy.Defined()
	if wanted := c.Monitored.Top + c.Monitored.Sampled; o.Stage > online.Counting && o.Monitored < wanted {
		r.Warnf("only %s came up while counting, not %d", prose.Count(o.Monitored, "site"), wanted)
	}
	if o.Overflowed {
		hint.Warn(r, hint.MonitorFewer{}, "only the first %s sites are monitored, and later ones count as unmonitored",
			prose.Number(visit.MaxSites))
	}
	if len(c.Monitored.List) > 0 && scored && o.Exit.Sites < o.Monitored {
		r.Warnf("%s of the %s on the list had no visit", prose.Number(o.Monitored-o.Exit.Sites), prose.Count(o.Monitored, "site"))
	}
	if scored && len(c.SetSizes) > 0 && slices.Max(c.SetSizes) > o.Observed {
		r.Warnf("the nested sets stop at all %s, short of %d", prose.Count(o.Observed, "visited site"), slices.Max(c.SetSizes))
	}
	if scored && c.RandomSets > 0 && c.RandomSetSize > o.Observed {
		r.Warnf("random sets of %d cannot be drawn from %s", c.RandomSetSize, prose.Count(o.Observed, "visited site"))
	}
	if o.Crawls && scored && o.Seeds == 0 {
		r.Warnf("no crawled trace is of a monitored site, so the attacker started from nothing; check that both sides name the sites alike")
	}
	if o.EntriesBeforeScores > 0 {
		r.Warnf("%s came before the scoring began, with nothing learned to compare with", prose.Count(o.EntriesBeforeScores, "entry trace"))
	}
	if o.LostCrawl > 0 {
		r.Warnf("dropped %s: only %s can wait for the scoring to begin",
			prose.Count(o.LostCrawl, "crawled trace"), prose.Number(online.MaxEarlyCrawl))
	}
}
