package narrate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/internal/pseudonym"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/internal/attack"
	"github.com/telltale-privacy/telltale/trace/internal/benchmark"
)

// Benchmark reports a benchmark of attacks. The metrics describe the first, and the finding the strongest.
func Benchmark(o *benchmark.Outcome) *result.Result {
	r, first, strongest := &result.Result{}, o.Scores[0], benchmark.Strongest(o.Scores)
	r.Metrics = append(r.Metrics,
		headline(metric.BenchmarkAccuracy.Labeled("Accuracy ("+first.Name+")").Against(metric.BenchmarkGuessing, first.Accuracy)))
	if o.Unmonitored > 0 {
		r.Metrics = append(r.Metrics,
			headline(metric.BenchmarkTruePositives.Of(first.Recall)),
			headline(metric.BenchmarkFalsePositives.Of(first.FalsePositiveRate)),
			headline(metric.BenchmarkRPrecision.Labeled(fmt.Sprintf("Open world: r-precision, r = %.4g", o.Ratio)).Of(first.RPrecision)),
			metric.BenchmarkAveragePrecision.Against(metric.BenchmarkMonitoredShare, first.AveragePrecision),
			metric.BenchmarkMonitoredShare.Of(first.MonitoredShare))
	}
	macroF1 := metric.BenchmarkMacroF1.Of(first.MacroF1)
	macroF1.Headline = o.Unmonitored == 0 && macroF1.Defined()
	r.Metrics = append(r.Metrics, macroF1, headline(metric.BenchmarkLeakage.Against(metric.BenchmarkSiteBits, mostLeaked(o.Scores).Bits)))
	if strongest.Minus(first, o.Seed).Low > 0 {
		weaker := fmt.Sprintf("it describes the first attack, %s, and %s is stronger; name that one first", first.Name, strongest.Name)
		for i := range r.Metrics[:len(r.Metrics)-1] { // leakage is the highest of all attacks
			r.Metrics[i].Doubt = weaker
		}
	}
	for _, s := range o.Scores {
		own := metric.BenchmarkAccuracyOf(s.Name).Of(s.Accuracy)
		if s.Constant {
			own.Doubt = constantAttack
		}
		r.Metrics = append(r.Metrics, own)
	}
	addBenchmarkConditions(r, o.Conditions, first)
	warnOfScores(r, o.Conditions, o.Scores)
	benchmarkFinding(r, o, strongest)

	attacks := result.Table{
		Name: "attacks", Title: "Attacks", Main: "accuracy", Caption: scoreCaption(o.Conditions), Columns: scoreColumns(o.Conditions),
	}
	for _, s := range o.Scores {
		attacks.Rows = append(attacks.Rows, scoreRow(o.Conditions, s))
	}
	r.Tables = append(r.Tables, attacks)
	addAttackDifferences(r, o.Scores, o.Seed)
	if strongest.Accuracy.Low > strongest.Chance.Value {
		addConfusions(r, strongest)
	}
	addThresholdCurves(r, o.Scores, o.Ratio)
	addLearningCurves(r, o.Curves, first.Chance.Value)
	return r
}

const constantAttack = "the attack named the same site for every visit"

func mostLeaked(scores []benchmark.Score) benchmark.Leakage {
	return slices.MaxFunc(scores, func(a, b benchmark.Score) int { return cmp.Compare(a.Bits.Value, b.Bits.Value) }).Leakage
}

func benchmarkFinding(r *result.Result, o *benchmark.Outcome, s benchmark.Score) {
	if !s.Accuracy.Defined() {
		r.Finding, r.Advice = "Too few circuits were tested to say anything.", "Collect more traces."
		r.Inconclusive = "too few circuits were tested"
		return
	}
	grade := riskOf(s.Accuracy, s.Chance.Value)
	r.Finding = fmt.Sprintf("%s: trained on %s, the attack %s names the right site for %s other visits to them. Guessing gets %s.",
		grade, trainingSize(o.Conditions), s.Name, ofHundred(s.Accuracy.Value), percent(s.Chance.Value))
	if others := slices.DeleteFunc(slices.Clone(o.Scores), func(other benchmark.Score) bool { return other.Name == s.Name }); len(others) > 0 {
		next, margin := benchmark.Strongest(others), "within"
		if s.Minus(next, o.Seed).Low > 0 {
			margin = "beyond"
		}
		r.Finding += fmt.Sprintf(" The next of the %d attacks is %s with %s, a difference %s the margin of error.",
			len(o.Scores), next.Name, percent(next.Accuracy.Value), margin)
	}
	if s.FalsePositiveRate.Defined() {
		r.Finding += fmt.Sprintf(" If it may also say \"none of these\", %s recognizes %s, and mistakes %s unmonitored visits for them.",
			s.Name, ofHundred(s.Recall.Value), ofHundred(s.FalsePositiveRate.Value))
	}
	r.Finding += caveat(s.Accuracy.N)
	if o.Test != nil && s.Renumbered {
		r.Inconclusive = "the test set seems to name its sites differently"
		r.Finding = "Inconclusive: the test visits to many sites are each taken for one other site, so " + r.Inconclusive + "."
		r.Advice = "Check that each label means the same site in both sets."
		return
	}
	if grade.shown() {
		grade.advise(r)
		return
	}
	if s.Constant {
		r.Inconclusive = constantAttack
	}
	r.Advice = "No attack here is shown to do better than guessing. That does not prove the sites safe: try more visits to each."
	if grade == unclearRisk {
		r.Inconclusive = "there are too few traces to tell a high risk from none"
	}
	adviseOfOtherAttacks(r, o.Conditions)
}

func adviseOfOtherAttacks(r *result.Result, c benchmark.Conditions) {
	if !slices.ContainsFunc(c.Attackers, func(a benchmark.Attacker) bool { return a.Name == attack.Best }) {
		hint.Advise(r, hint.AllAttacks{})
	}
}

func trainingSize(c benchmark.Conditions) string {
	return fmt.Sprintf("%s to each of %s", prose.Count(c.PerSite, "visit"), prose.Count(c.Sites, "site"))
}

// addBenchmarkConditions says what was read, what was left out and how the attacks ran.
func addBenchmarkConditions(r *result.Result, c benchmark.Conditions, first benchmark.Score) {
	r.Metrics = append(r.Metrics, metric.BenchmarkGuessing.Of(first.Chance), metric.BenchmarkSiteBits.Of(first.SiteBits),
		metric.BenchmarkSites.Exactly(c.Sites), metric.BenchmarkTraces.Exactly(c.Monitored+c.Unmonitored),
		metric.BenchmarkUnmonitored.Exactly(c.Unmonitored), metric.BenchmarkTraining.Exactly(c.Training))
	addFiltered(r, c.Filtered)
	if c.Unlearnable > 0 && c.Sites > 0 {
		r.Warnf("left out %s to sites that no other visit could teach the attacks", prose.Count(c.Unlearnable, "visit"))
	}
	if c.SharedPages > 0 {
		r.Warnf("left out %s, so that no page is both trained and tested on", prose.Count(c.SharedPages, "visit"))
	}
	for _, a := range c.Unsuited {
		r.Warnf("left out the attack %s, which needs cell times", a.Name)
	}
	c.Giveaway.Warn(r)
	if c.Resumed > 0 {
		r.Warnf("took the scores of %s from an interrupted run with the same traces and settings", prose.Count(c.Resumed, "fold"))
	}
	recordBenchmark(r, c)
}

func recordBenchmark(r *result.Result, c benchmark.Conditions) {
	var names []string
	for _, a := range c.Attackers {
		names = append(names, a.Name)
	}
	r.Set("attacks", names)
	if c.Test == nil {
		r.Set("folds", c.Folds)
		r.Set("folds_tested", c.TestedFolds)
	}
	set := func(name string, n int) {
		if n > 0 {
			r.Set(name, n)
		}
	}
	set("sites_split_by_page", c.Paged)
	set("shots", c.Shots)
	set("epochs", c.Config.Epochs)
	set("trees", c.Config.Trees)
	if c.Config.NoNetworks {
		r.Set("networks", false)
	}
	if c.View != "" {
		r.Set("view", string(c.View))
		r.Set("device", c.Device)
	}
}

// warnOfScores gives the reasons for what is undefined or only a lower bound.
func warnOfScores(r *result.Result, c benchmark.Conditions, scores []benchmark.Score) {
	first, leaked := scores[0], mostLeaked(scores)
	switch open := c.Unmonitored > 0; {
	case c.Private && (!first.Accuracy.Defined() || open && (!first.Precision.Defined() || !first.FalsePositiveRate.Defined())):
		warnOnce(r, fmt.Sprintf("rates that would rest on fewer than %d of other people's circuits are withheld", pseudonym.MinAggregate))
	case open && !first.FalsePositiveRate.Defined():
		warnOnce(r, "no unmonitored visit was tested, so the open-world rates that need one are undefined")
	case open && c.ClosedTraining:
		warnOnce(r, "no unmonitored visit was trained on, so the attacks name a site for every visit; only a threshold can lower false positives")
	case open && !first.Precision.Defined():
		warnOnce(r, "an attack never named a site, so its precision is undefined")
	}
	if leaked.Bits.Defined() && !leaked.Estimated {
		warnOnce(r, "leakage is only the least that the accuracy proves: an estimate needs two visits or pages of a site in a test fold")
	}
}

func warnOnce(r *result.Result, warning string) {
	if !slices.Contains(r.Warnings, warning) {
		r.Warnf("%s", warning)
	}
}
