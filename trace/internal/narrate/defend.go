package narrate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/internal/benchmark"
)

// Defend reports a benchmark before and after defenses. The metrics describe the first attack, against the first defense or the chosen one.
func Defend(c *benchmark.Comparison) *result.Result {
	r, described, with := &result.Result{}, c.After[0], " with "+c.After[0].Name
	if c.Choice != nil && c.Choice.Chosen >= 0 {
		described, with = c.Choice.HeldOut, " with "+c.Choice.HeldOut.Name+", on held-out folds"
		r.Set("chosen_defense", described.Name)
	}
	before, after := firstScore(c.Before), firstScore(described)
	pair := func(m metric.Paired, before, after result.Estimate) {
		r.Metrics = append(r.Metrics, m.Before.Of(before), m.After.Labeled(m.After.Label+with).Of(after))
	}
	pair(metric.DefendAccuracy, before.Accuracy, after.Accuracy)
	for i, m := range r.Metrics {
		if m.Baseline = metric.BenchmarkGuessing.Name; len(c.Before.Scores) > 1 {
			m.Label += " (" + before.Name + ")"
		}
		r.Metrics[i] = headline(m)
	}
	r.Metrics = append(r.Metrics, headline(metric.DefendData.Of(described.Cost.Data)), headline(metric.DefendTime.Of(described.Cost.Time)))
	pair(metric.DefendLeakage, leakedBits(c.Before), leakedBits(described))
	if c.Unmonitored > 0 {
		pair(metric.DefendRecall, before.Recall, after.Recall)
		pair(metric.DefendPrecision, before.Precision, after.Precision)
		pair(metric.DefendAveragePrecision, before.AveragePrecision, after.AveragePrecision)
		r.Metrics = append(r.Metrics, metric.BenchmarkMonitoredShare.Of(before.MonitoredShare))
	}
	addBenchmarkConditions(r, c.Conditions, before)
	warnOfDefenses(r, c, described)
	defendFinding(r, c, described)

	addDefenseTables(r, c)
	addCostCurve(r, c, "data", "Data overhead", func(d benchmark.Defended) result.Estimate { return d.Cost.Data })
	addCostCurve(r, c, "time", "Time overhead", func(d benchmark.Defended) result.Estimate { return d.Cost.Time })
	var spelled, models []string
	for _, d := range c.After {
		if settings, ok := d.Defense.(fmt.Stringer); ok {
			d.Name = settings.String()
		}
		spelled, models = append(spelled, d.Name), append(models, costModel(d))
	}
	r.Set("defenses", spelled)
	r.Set("cost_models", models)
	return r
}

func firstScore(d benchmark.Defended) benchmark.Score {
	if len(d.Scores) == 0 {
		return benchmark.NoScore()
	}
	return d.Scores[0]
}

func leakedBits(d benchmark.Defended) result.Estimate {
	if len(d.Scores) == 0 {
		return result.Undefined()
	}
	return mostLeaked(d.Scores).Bits
}

// costModel says where the overheads of a defense come from.
func costModel(d benchmark.Defended) string {
	switch {
	case d.Defense == nil:
		return "as given"
	case d.Cost.Link != nil:
		return "simulated on " + d.Cost.Link.String()
	}
	return "simulated with no link"
}

func warnOfDefenses(r *result.Result, c *benchmark.Comparison, described benchmark.Defended) {
	for _, d := range c.After {
		for _, warning := range d.Cost.Warnings {
			r.Warnf("%s: %s", d.Name, warning)
		}
		if d.Orphans > 0 {
			r.Warnf("%s: left out %s with no usable original", d.Name, prose.Count(d.Orphans, "trace"))
		}
	}
	if c.Unpaired > 0 {
		r.Warnf("left out %s with no defended counterpart", prose.Count(c.Unpaired, "trace"))
	}
	if c.TooFew != nil {
		hint.Warn(r, hint.Of(c.TooFew), "all attack figures are undefined: %v", c.TooFew)
		return
	}
	if c.Config.NoNetworks {
		hint.Warn(r, hint.WithNetworks{}, "the attacks adapted to each defense, but trained no network, which may do better")
	}
	warnOfScores(r, c.Conditions, c.Before.Scores)
	warnOfScores(r, c.Conditions, described.Scores)
}

func addDefenseTables(r *result.Result, c *benchmark.Comparison) {
	name := result.Column{Name: "defense", Label: "Defense"}
	costs := []result.Column{name, rateColumn("data_overhead", "Data"), rateColumn("time_overhead", "Time")}
	defenses := result.Table{
		Name: "defenses", Title: "Defenses", Main: "accuracy",
		Caption: "What each costs, and how the strongest attack does. Latency is time overhead as RegulaTor's authors measure it. " +
			"A defense is beaten by one that protects better and costs no more data or time.",
		Columns: slices.Concat(costs, []result.Column{
			rateColumn("accuracy", "Accuracy"), rateColumn("latency_overhead", "Latency"), {Name: "beaten_by", Label: "Beaten by"},
		}),
	}
	if c.Unmonitored > 0 {
		defenses.Columns = append(defenses.Columns, rateColumn("generalized_recall", "TPR"),
			rateColumn("generalized_precision", "Precision"), rateColumn("average_precision", "Av. precision"))
	}
	attacks := result.Table{
		Name: "attacks", Detail: true, Title: "Attacks", Caption: scoreCaption(c.Conditions),
		Columns: append([]result.Column{name}, scoreColumns(c.Conditions)...),
	}
	grid := result.Table{Name: "accuracy", Title: "Accuracy of each attack against each defense", Columns: slices.Clone(costs)}
	for _, a := range c.Attackers {
		grid.Columns = append(grid.Columns, rateColumn(metric.BenchmarkAccuracyOf(a.Name).Name, a.Title))
	}
	for _, d := range c.All() {
		s, row := benchmark.Strongest(d.Scores), []any{d.Name, d.Cost.Data, d.Cost.Time}
		if d.BeatenBy == c.Before.Name { // "beaten by none" would say the opposite
			d.BeatenBy = "no defense"
		}
		rest := []any{s.Accuracy, d.Cost.Latency, d.BeatenBy, s.Recall, s.Precision, s.AveragePrecision}
		defenses.Rows = append(defenses.Rows, slices.Concat(row, rest)[:len(defenses.Columns)])
		for _, a := range c.Attackers {
			accuracy := result.Undefined()
			if i := slices.IndexFunc(d.Scores, func(s benchmark.Score) bool { return s.Name == a.Name }); i >= 0 {
				accuracy, attacks.Rows = d.Scores[i].Accuracy, append(attacks.Rows, append([]any{d.Name}, scoreRow(c.Conditions, d.Scores[i])...))
			}
			row = append(row, accuracy)
		}
		grid.Rows = append(grid.Rows, row)
	}
	if r.Tables = append(r.Tables, defenses); len(c.Before.Scores) > 1 {
		r.Tables = append(r.Tables, grid)
	}
	if len(attacks.Rows) > 0 {
		r.Tables = append(r.Tables, attacks)
	}
}

// addCostCurve plots the strongest attack against one kind of cost. The settings of a sweep are joined by a line.
func addCostCurve(r *result.Result, c *benchmark.Comparison, kind, label string, cost func(benchmark.Defended) result.Estimate) {
	if !slices.ContainsFunc(c.After, func(d benchmark.Defended) bool { return cost(d).Value > 0 }) {
		return
	}
	figure := result.Figure{
		Name: "protection_" + kind, Title: "Protection against " + kind + " overhead",
		Caption: "The accuracy of the strongest attack. The bottom left is best for the defender. " +
			"A beaten defense has a rival that protects better and costs no more data or time.",
		X: result.Axis{Label: label, Unit: result.Rate}, Y: result.Axis{Label: "Attacker's accuracy", Unit: result.Rate},
	}
	place := func(d benchmark.Defended) int {
		return slices.IndexFunc(figure.Series, func(s result.Series) bool { return s.Label == cmp.Or(d.Sweep, d.Name) })
	}
	for _, d := range c.All() { // in the same order for each cost, so that each keeps its color
		if series := (result.Series{Label: d.Sweep}); place(d) < 0 {
			if d.Sweep == "" {
				series = result.Series{Label: d.Name, Mark: result.Points}
			}
			figure.Series = append(figure.Series, series)
		}
	}
	priced := slices.DeleteFunc(c.All(), func(d benchmark.Defended) bool { return !cost(d).Defined() })
	slices.SortStableFunc(priced, func(a, b benchmark.Defended) int { return cmp.Compare(cost(a).Value, cost(b).Value) })
	beaten := result.Series{Label: "Beaten by another", Mark: result.Rings}
	for _, d := range priced {
		if addPoint(&figure.Series[place(d)], cost(d).Value, d.Accuracy()); d.BeatenBy != "" {
			beaten.Add(cost(d).Value, result.Exact(d.Accuracy().Value))
		}
	}
	figure.Series = append(figure.Series, beaten, guessingLine(0, firstScore(c.Before).Chance.Value))
	addFigure(r, figure)
}
