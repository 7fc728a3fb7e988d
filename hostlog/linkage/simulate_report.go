package linkage

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

// A presentation says how the curves of a factor are shown.
type presentation struct {
	title, caption string
	x              result.Axis
}

func (f Factor) presentation() presentation {
	switch f {
	case Duration:
		return presentation{"By session length", "Short sessions hold fewer hosts, but often go on where the last one stopped.",
			result.Axis{Label: "Minutes in a session", Log: true}}
	case Users:
		return presentation{"By number of users", "A larger crowd hides each of its users better.",
			result.Axis{Label: "Users in a draw", Unit: result.Count, Log: true}}
	case Offset:
		return presentation{"By time between sessions", "The flatter a line, the longer a profile stays good.",
			result.Axis{Label: "Hours from training to test", Log: true}}
	case Training:
		return presentation{"By number of training sessions", "What an observer gains by knowing more of each user's past.",
			result.Axis{Label: "Training sessions", Unit: result.Count}}
	case Proxies:
		return presentation{"Splitting requests over proxies",
			"The observer runs one of the proxies. A user's own choice of hosts for it can tell more than the hosts do.",
			result.Axis{Label: "Proxies", Unit: result.Count, Log: true}}
	case KeepTop:
		return presentation{"Keeping only the most popular hosts", "All other hosts are removed from the log.",
			result.Axis{Label: "Share of hosts kept", Unit: result.Rate}}
	case SkipTop:
		return presentation{"Skipping the most popular hosts", "Only the other hosts stay in the log.",
			result.Axis{Label: "Share of hosts skipped", Unit: result.Rate}}
	default:
		return presentation{"The paper's eight transforms", "Each weighs the counts in its own way.", result.Axis{Label: "Transform"}}
	}
}

var accuracyAxis = result.Axis{Label: "Sessions recognized", Unit: result.Rate}

func (run *simulator) report() *result.Result {
	accuracy, chance := run.outcomes[run.base].accuracy, 1/float64(run.base.users)
	r := &result.Result{
		Finding: fmt.Sprintf("Among %d users, an observer recognizes %s the next %s. It judges by the hosts they visit; guessing gets %s.",
			run.base.users, prose.Percent(accuracy.Value), periodName(run.Cut), prose.Percent(chance)),
		Advice: `A simulation shows what makes linking easier or harder. For the risk in this log as it is, run "telltale logs audit LOG".`,
		Metrics: []result.Metric{
			{Name: "accuracy", Label: accuracyAxis.Label, Unit: result.Rate, Estimate: accuracy, Baseline: "baseline_accuracy", Headline: true},
			{Name: "baseline_accuracy", Label: "Recognized by guessing", Unit: result.Rate, Estimate: result.Exact(chance)},
		},
		Warnings: run.notes.Warnings,
	}
	if accuracy.Low <= luckMargin*chance {
		MarkInconclusive(r, noSignal)
		r.Finding += " That may be luck, which does not show that the log is safe: if names change hands, right links count as wrong."
	}
	if len(run.Vary) == 0 {
		r.Advice += " Add --vary all to see the effect of session length, crowd size, time and remedies."
	}
	r.AddCount("eligible_users", "Users to draw from", run.eligible)
	curves, varied := run.curves(), []string{}
	for _, factor := range append([]Factor{byTransform}, Factors()...) {
		own := slices.DeleteFunc(slices.Clone(curves), func(c curve) bool { return c.factor != factor })
		switch {
		case len(own) == 0:
		case factor == byTransform:
			r.Tables = append(r.Tables, run.transformTable(own[0]))
		default:
			run.addFactor(r, factor, own)
			varied = append(varied, string(factor))
		}
	}
	if len(run.distinctions) > 0 {
		slices.SortFunc(run.distinctions, func(a, b distinction) int { return cmp.Compare(a.length, b.length) })
		addDistinctions(r, run.distinctions)
	}
	run.record(r)
	RecordCut(r, run.Cut)
	r.Set("vary", varied)
	r.Set("crowd", run.base.users)
	r.Set("repeats", run.Repeats)
	r.Set("draws", run.Draws)
	return r
}

// transformTable is the SIM row of the paper's table 3.
func (run *simulator) transformTable(c curve) result.Table {
	shown := byTransform.presentation()
	table := result.Table{Name: "transforms", Title: shown.title, Caption: shown.caption, Columns: []result.Column{
		{Name: "transform", Label: shown.x.Label}, {Name: "accuracy", Label: accuracyAxis.Label, Unit: result.Rate},
	}}
	for _, p := range c.points {
		table.Rows = append(table.Rows, []any{string(p.attacker.Transform), run.outcomes[p.setting].accuracy})
	}
	return table
}

func (run *simulator) addFactor(r *result.Result, factor Factor, curves []curve) {
	shown, name := factor.presentation(), strings.ReplaceAll(string(factor), "-", "_")
	removes := factor == Proxies || factor == KeepTop || factor == SkipTop
	table := result.Table{Name: name, Title: shown.title, Caption: shown.caption, Columns: []result.Column{
		{Name: "series", Label: "Series"},
		{Name: name, Label: shown.x.Label, Unit: shown.x.Unit},
		{Name: "accuracy", Label: "Recognized", Unit: result.Rate},
		{Name: "baseline_accuracy", Label: "By guessing", Unit: result.Rate},
		{Name: "eligible_users", Label: "Users to draw from", Unit: result.Count},
	}}
	if removes {
		table.Columns[4] = result.Column{Name: "requests_kept", Label: "Requests seen", Unit: result.Rate}
	}
	figure := result.Figure{Name: name, Title: shown.title, Caption: shown.caption, X: shown.x, Y: accuracyAxis}
	chance, kept := result.Series{Label: "Guessing", Mark: result.Reference}, result.Series{Label: "Requests kept"}
	for i, c := range curves {
		series := result.Series{Label: c.label}
		for _, p := range c.points {
			o, guessing := run.outcomes[p.setting], 1/float64(p.users)
			row := []any{c.label, p.x, o.accuracy, guessing, o.eligible}
			if removes {
				row[4] = o.kept
			}
			table.Rows = append(table.Rows, row)
			if series.Add(p.x, o.accuracy); i == 0 {
				chance.Add(p.x, result.Exact(guessing))
				kept.Add(p.x, result.Exact(o.kept))
			}
		}
		if run.warnTooSmall(r, c); len(series.X) > 0 {
			figure.Series = append(figure.Series, series)
		}
	}
	figure.Series = append(figure.Series, chance)
	r.Tables, r.Figures = append(r.Tables, table), append(r.Figures, figure)
	if factor == KeepTop || factor == SkipTop {
		r.Figures = append(r.Figures, result.Figure{
			Name: name + "_requests", Title: shown.title + ": what is left", Caption: "A few hosts draw most of the requests.",
			X: shown.x, Y: result.Axis{Label: "Share of requests", Unit: result.Rate}, Series: []result.Series{kept},
		})
	}
}

func (run *simulator) warnTooSmall(r *result.Result, c curve) {
	var values []string
	most := 0
	for _, p := range c.points {
		if o := run.outcomes[p.setting]; !o.accuracy.Defined() {
			values, most = append(values, strconv.FormatFloat(p.x, 'g', 4, 64)), max(most, o.eligible)
		}
	}
	if len(values) > 0 {
		r.Warnf("the log is too small for %s %s (%s): no more than %d of its users have such sessions, so these have no value; "+
			"a smaller --crowd may do", c.factor, strings.Join(values, ", "), strings.ToLower(c.label), most)
	}
}
