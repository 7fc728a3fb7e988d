package fingerprint

import (
	"fmt"
	"slices"

	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/extractor"
)

// openWorldMetrics are those of an audit that a trial reports before and after.
var openWorldMetrics = []struct {
	name, label string
	of          func(scores) result.Estimate
}{
	{"generalized_recall", "Open world: visits named rightly", func(s scores) result.Estimate { return s.recall }},
	{"generalized_precision", "Open world: named sites that are right", func(s scores) result.Estimate { return s.precision }},
	{"average_precision", "Open world: average precision", func(s scores) result.Estimate { return s.averagePrecision }},
}

func (v verdict) accuracy() result.Estimate { return strongest(v.attacks, inClosedWorld).accuracy }

// chance is the accuracy of always naming one site.
func (v verdict) chance() result.Estimate { return v.attacks[0].chance }

func (v verdict) openWorld() scores { return strongest(v.attacks, inOpenWorld).open }

func (t *trial) report(before verdict, verdicts []verdict) *result.Result {
	r := &result.Result{Warnings: t.warnings}
	addTrialMetrics(r, before, verdicts[0])
	sites := 0
	if t.scored != nil {
		sites = len(t.course.world.sites)
	}
	r.AddCount("sites", "Sites scored", sites)
	r.AddCount("traces", "Traces scored", len(t.scored))
	r.AddCount("tuning_traces", "Traces tuned on", len(t.tuning))
	t.screen.report(r)
	r.Finding, r.Advice = trialFinding(before, verdicts, sites), t.advice(before, verdicts)
	addProtection(r, "data", "Dummy cells, as a share of real ones", before, verdicts, func(v verdict) result.Estimate { return v.cost.Data })
	addProtection(r, "time", "Added time to load a page", before, verdicts, func(v verdict) result.Estimate { return v.cost.Time })
	t.addTables(r, append([]verdict{before}, verdicts...))
	t.addWarnings(r, before, verdicts)

	var defenses []string
	for _, c := range t.Candidates {
		if spelled, ok := c.Defense.(fmt.Stringer); ok {
			c.Name = spelled.String()
		}
		defenses = append(defenses, c.Name)
	}
	r.Set("defenses", defenses)
	r.Set("view", string(t.extractor.View()))
	r.Set("device", t.extractor.Device())
	if t.tuning != nil {
		r.Set("passes", t.Passes)
	}
	return r
}

func addTrialMetrics(r *result.Result, before, after verdict) {
	with := " with " + after.name
	r.Metrics = append(r.Metrics,
		headline(rate("accuracy_before", "Accuracy with no defense", before.accuracy()), "baseline_accuracy"),
		headline(rate("accuracy_after", "Accuracy"+with, after.accuracy()), "baseline_accuracy"),
		headline(rate("data_overhead", "Data overhead", after.cost.Data), ""),
		headline(rate("time_overhead", "Time overhead", after.cost.Time), ""),
		rate("baseline_accuracy", "Guessing", before.chance()),
	)
	for _, m := range openWorldMetrics {
		r.Metrics = append(r.Metrics,
			rate(m.name+"_before", m.label+", with no defense", m.of(before.openWorld())),
			rate(m.name+"_after", m.label+","+with, m.of(after.openWorld())),
		)
	}
	r.Metrics = append(r.Metrics, rate("monitored_share", "Open world: average precision of guessing", before.openWorld().monitoredShare))
}

func (t *trial) addWarnings(r *result.Result, before verdict, verdicts []verdict) {
	for _, v := range verdicts {
		for _, warning := range v.cost.Warnings {
			r.Warnf("%s: %s", v.name, warning)
		}
	}
	if t.scored == nil {
		return
	}
	if t.extractor.View() == extractor.Direction {
		r.Warnf("the attacker saw only the directions of 5,000 cells, and no times, which flatters a defense")
	}
	warnOfDurations(r, t.extractor, t.data.Traces)
	r.Warnings = append(r.Warnings, t.course.warnings...)
	for _, v := range append([]verdict{before}, verdicts...) {
		s := v.openWorld()
		if warnOfWithheld(r, s); !s.withheld && (!s.precision.Defined() || !s.averagePrecision.Defined()) {
			r.Warnf("some open-world figures are undefined: they need unmonitored traces, and an attacker that names a site at times")
			return
		}
	}
}

// addProtection plots accuracy against one kind of cost.
func addProtection(r *result.Result, kind, label string, before verdict, verdicts []verdict, cost func(verdict) result.Estimate) {
	figure := result.Figure{
		Name: "protection_" + kind, Title: "Protection against " + kind + " overhead",
		Caption: "The attacker's closed-world accuracy after 5 visits to each site. The bottom left is best for the defender.",
		X:       result.Axis{Label: label, Unit: result.Rate},
		Y:       result.Axis{Label: "Attacker's accuracy", Unit: result.Rate},
	}
	if !slices.ContainsFunc(verdicts, func(v verdict) bool { return cost(v).Value > 0 }) {
		return
	}
	for _, v := range append([]verdict{before}, verdicts...) {
		if series := (result.Series{Label: v.name, Mark: result.Points}); cost(v).Defined() {
			addPoint(&series, cost(v).Value, v.accuracy())
			figure.Series = append(figure.Series, series)
		}
	}
	guessing := result.Series{Label: "Guessing", Mark: result.Reference, X: []float64{0}, Y: []float64{before.chance().Value}}
	figure.Series = append(figure.Series, guessing)
	addFigure(r, figure)
}

func (t *trial) addTables(r *result.Result, verdicts []verdict) {
	column := func(name, label string) result.Column {
		return result.Column{Name: name, Label: label, Unit: result.Rate}
	}
	name, attacker := result.Column{Name: "defense", Label: "Defense"}, result.Column{Name: "attacker", Label: "Attack"}
	defenses := result.Table{
		Name: "defenses", Title: "Defenses",
		Caption: "What each costs, and how well the strongest attack does: in a closed world after 5 visits, and online in an open world.",
		Columns: []result.Column{
			name, column("data_overhead", "Data"), column("time_overhead", "Time"), column("accuracy", "Accuracy"),
			column("generalized_recall", "Recall"), column("generalized_precision", "Precision"), column("average_precision", "Average precision"),
		},
	}
	attacks := result.Table{
		Name: "attacks", Title: "Attacks",
		Caption: "The best attack with the model as given and, unless that was turned off, the best after fine-tuning. The better one counts.",
		Columns: []result.Column{name, attacker, column("accuracy", "Accuracy")},
	}
	for _, v := range verdicts {
		row := []any{v.name, v.cost.Data, v.cost.Time, v.accuracy()}
		for _, m := range openWorldMetrics {
			row = append(row, m.of(v.openWorld()))
		}
		defenses.Rows = append(defenses.Rows, row)
		for _, tuned := range []bool{false, true} {
			if tried := slices.DeleteFunc(slices.Clone(v.attacks), func(a attack) bool { return a.tuned != tuned }); len(tried) > 0 {
				best := strongest(tried, inClosedWorld)
				attacks.Rows = append(attacks.Rows, []any{v.name, best.String(), best.accuracy})
			}
		}
	}
	r.Tables = append(r.Tables, defenses)
	if t.course != nil {
		r.Tables = append(r.Tables, attacks)
	}
}
