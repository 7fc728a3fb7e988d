package fingerprint

import (
	"fmt"
	"slices"

	"github.com/telltale-privacy/telltale/result"
)

// liveReport returns the figures so far. With other people's circuits it has no curves along the stream:
// their steps are finer than a batch, and would show when within it a visit came.
func (s *stream) liveReport() *result.Result {
	r := s.summary()
	if s.private > 0 {
		r.Figures = slices.DeleteFunc(r.Figures, func(f result.Figure) bool { return f.X.Label == streamAxis })
	}
	return r
}

// summary returns all figures but those on single sites.
func (s *stream) summary() *result.Result {
	r := &result.Result{Warnings: slices.Clone(s.warnings)}
	a, shown := s.shown()
	scores := a.exit.scores(s.Seed, append(slices.Clone(plottedBaseRates), s.BaseRate)...)
	s.addMetrics(r, a, scores)
	s.addEntry(r, a)
	s.screen.report(r)
	s.addSettings(r)
	s.addWarnings(r, a.exit.total)
	s.addStageWarnings(r, a.exit.total)
	warnOfWithheld(r, scores)
	r.Finding, r.Advice = s.finding(r), s.advice(r, a.exit.total, scores)
	if !shown {
		return r
	}
	addTimeline(r, &a.exit, s.Window)
	addPrecisionRecall(r, &a.exit)
	addBaseRates(r, scores.precisionAt)
	for _, c := range s.comparisons {
		c.report(r, s.Seed, s.Window)
	}
	return r
}

// finalReport ends the stream.
func (s *stream) finalReport() *result.Result {
	r := s.summary()
	if a, shown := s.shown(); shown {
		rows, pool := siteRows(s.sites.sites, a.exit.sites)
		addSiteTable(r, rows, pool)
		addSiteFigures(r, rows)
		if s.private == 0 {
			s.sample.addBound(r, s.Seed, a.exit.total.accuracy())
		}
	}
	if s.popularity != nil {
		r.Figures = append(r.Figures, s.popularity.figures()...)
	}
	return r
}

// shown returns the attacker to report on, or a blank one if there is nothing that may be shown.
func (s *stream) shown() (a *attacker, ok bool) {
	if s.scored() == 0 || s.private > 0 && s.scored() < minAggregate {
		blank := &attacker{}
		if s.attackers != nil && s.private == 0 {
			blank.entry = s.attackers[0].entry
		}
		return blank, false
	}
	return s.attackers[0], true
}

func (s *stream) scored() int {
	if s.attackers == nil {
		return 0
	}
	return int(s.attackers[0].exit.total.traces())
}

func rate(name, label string, e result.Estimate) result.Metric {
	return result.Metric{Name: name, Label: label, Unit: result.Rate, Estimate: e}
}

// headline marks a metric as one that a report leads with, beside the named baseline.
func headline(m result.Metric, baseline string) result.Metric {
	m.Headline, m.Baseline = m.Defined(), baseline
	return m
}

func (s *stream) addMetrics(r *result.Result, a *attacker, scores scores) {
	visited, mostVisits := 0, 0
	for _, t := range a.exit.sites {
		visited, mostVisits = visited+min(t.traces, 1), max(mostVisits, t.traces)
	}
	blindRecall := result.Proportion(mostVisits, int(a.exit.total.monitored()))
	if !scores.recall.Defined() {
		blindRecall = result.Undefined()
	}
	r.Metrics = append(r.Metrics,
		headline(rate("generalized_recall", "Monitored visits named rightly (generalized recall)", scores.recall), "baseline_recall"),
		headline(rate("generalized_precision", "Named sites that are right (generalized precision)", scores.precision), ""),
		headline(rate("accuracy", "Accuracy", scores.accuracy), "baseline_accuracy"),
		headline(rate("average_precision", "Average precision, monitored or not", scores.averagePrecision), "monitored_share"),
		rate("baseline_recall", "Always naming the most visited site", blindRecall),
		rate("baseline_accuracy", `Always saying "unmonitored"`, scores.baseline),
		rate("monitored_share", "Share of visits that are monitored", scores.monitoredShare),
		rate("generalized_f1", "Generalized F1", scores.f1),
		rate("best_generalized_f1", "Best generalized F1, in hindsight", scores.bestF1),
		rate("false_positive_rate", "Unmonitored visits given a site", scores.falseAlarmRate),
	)
	if s.BaseRate > 0 {
		label := fmt.Sprintf("Precision if %.3g%% of visits were monitored", 100*s.BaseRate)
		r.Metrics = append(r.Metrics, rate("r_precision", label, scores.precisionAt[len(plottedBaseRates)]))
	}
	if a.exit.total.traces() > 0 {
		threshold := result.Exact(distanceAt(a.threshold()))
		r.Metrics = append(r.Metrics, result.Metric{Name: "threshold", Label: "Latest threshold, as a cosine distance", Estimate: threshold})
	}
	r.AddCount("traces", "Traces scored", s.scored())
	r.AddCount("sites", "Monitored sites that were visited", visited)
	if s.popularity != nil {
		r.AddCount("counted_traces", "Traces counted to choose the sites", s.counting.seen+s.ahead)
	}
	if s.crawls {
		r.AddCount("crawled_traces", "Crawled traces that seeded the means", s.seeds)
	}
	if s.trainer != nil {
		r.AddCount("collected_traces", "Traces that went by while collecting for training", s.trainer.stretch.seen)
	}
}

func (s *stream) addEntry(r *result.Result, a *attacker) {
	if a.entry.total.traces() == 0 {
		return
	}
	scores := a.entry.scores(s.Seed)
	accuracy := rate("entry_accuracy", "At the entry: accuracy", scores.accuracy)
	accuracy.Baseline = "entry_baseline_accuracy"
	r.Metrics = append(r.Metrics, accuracy,
		rate("entry_baseline_accuracy", `At the entry: always saying "unmonitored"`, scores.baseline),
		rate("entry_generalized_precision", "At the entry: generalized precision", scores.precision),
		rate("entry_generalized_recall", "At the entry: generalized recall", scores.recall),
	)
	r.AddCount("entry_traces", "At the entry: traces scored", int(a.entry.total.traces()))
	if !scores.precision.Defined() || !scores.recall.Defined() {
		r.Warnf("at the entry, precision needs a guess that names a site, and recall a visit to a monitored one")
	}
}

func (s *stream) addSettings(r *result.Result) {
	r.Set("monitored", s.Monitored.String())
	r.Set("threshold", "best generalized F1 so far")
	set := func(name string, value any, given bool) {
		if given {
			r.Set(name, value)
		}
	}
	set("count_for", s.counting.String(), s.counting.Stretch != Stretch{})
	set("threshold", s.Threshold, s.Threshold > 0)
	set("half_life", s.HalfLife, s.HalfLife > 0)
	set("skip_repeats", true, s.SkipRepeats)
	set("set_sizes", s.SetSizes, len(s.SetSizes) > 0)
	set("random_sets", s.RandomSets, s.RandomSets > 0)
	set("random_set_size", s.RandomSetSize, s.RandomSets > 0)
	set("base_rate", s.BaseRate, s.BaseRate > 0)
	if s.trainer != nil {
		r.Set("train", s.trainer.perSite)
		r.Set("train_for", s.trainer.stretch.String())
	}
}

// estimate returns a metric, which is undefined if r lacks it.
func estimate(r *result.Result, name string) result.Estimate {
	m, _ := r.Metric(name)
	return m.Estimate
}

func value(r *result.Result, name string) float64 { return estimate(r, name).Value }
