package narrate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/internal/audit"
	"github.com/telltale-privacy/telltale/hostlog/internal/simulation"
	"github.com/telltale-privacy/telltale/hostlog/remedy"
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

// A presentation says how the curves of a factor are shown.
type presentation struct {
	title, caption string
	x              result.Axis
}

func present(f simulation.Factor) presentation {
	switch f {
	case simulation.Duration:
		return presentation{"By session length", "Short sessions hold fewer hosts, but often go on where the last one stopped.",
			result.Axis{Label: "Minutes in a session", Log: true}}
	case simulation.Users:
		return presentation{"By number of users", "A larger crowd hides each of its users better.",
			result.Axis{Label: "Users in a draw", Unit: result.Count, Log: true}}
	case simulation.Offset:
		return presentation{"By time between sessions", "The flatter a line, the longer a profile stays good.",
			result.Axis{Label: "Hours from training to test", Log: true}}
	case simulation.Training:
		return presentation{"By number of training sessions", "What an observer gains by knowing more of each user's past.",
			result.Axis{Label: "Training sessions", Unit: result.Count}}
	case simulation.Proxies:
		return presentation{"Splitting requests over proxies",
			"The observer runs one of the proxies. A user's own choice of hosts for it can tell more than the hosts do.",
			result.Axis{Label: "Proxies", Unit: result.Count, Log: true}}
	case simulation.KeepTop:
		return presentation{"Keeping only the most popular hosts", "All other hosts are removed from the log.",
			result.Axis{Label: "Share of hosts kept", Unit: result.Rate}}
	default:
		return presentation{"Skipping the most popular hosts", "Only the other hosts stay in the log.",
			result.Axis{Label: "Share of hosts skipped", Unit: result.Rate}}
	}
}

var accuracyAxis = result.Axis{Label: metric.SessionsRecognized.Label, Unit: result.Rate}

// Simulation reports a simulation.
func Simulation(o *simulation.Outcome) *result.Result {
	accuracy, users := o.Default.Accuracy, o.Default.Users
	chance := 1 / float64(users)
	r := &result.Result{
		Finding: fmt.Sprintf("Among %d users, an observer recognizes %s the next %s. It judges by the hosts they visit; guessing gets %s.",
			users, prose.Percent(accuracy.Value), periodName(o.Cut), prose.Percent(chance)),
		Advice: "A simulation shows what makes linking easier or harder.",
		Metrics: []result.Metric{
			metric.Headline(metric.SessionsRecognized.Against(metric.RecognizedByGuessing, accuracy)),
			metric.RecognizedByGuessing.Of(result.Exact(chance)),
			metric.Headline(metric.EligibleUsers.Exactly(o.Default.Eligible)),
		},
	}
	if hint.Advise(r, hint.AuditLog{}); len(o.Vary) == 0 {
		hint.Advise(r, hint.VaryFactors{})
	}
	warnFewReturn(r, o.Default.Eligible, o.LogUsers)
	if o.Users == 0 && users < simulation.PaperUsers {
		r.Warnf("the log is too small for the paper's %d users: only %d return the next %s, so each draw has those, "+
			"and a smaller crowd is easier to tell apart", simulation.PaperUsers, users, periodName(o.Cut))
	}
	doubtSimulation(r, o.Doubt)
	if len(o.ByLinker) > 0 {
		r.Tables = append(r.Tables, simulatedTransforms(o))
	}
	varied := []string{}
	for _, factor := range simulation.Factors() {
		if own := slices.DeleteFunc(slices.Clone(o.Curves), func(c simulation.Curve) bool { return c.Factor != factor }); len(own) > 0 {
			addFactor(r, factor, own)
			varied = append(varied, string(factor))
		}
	}
	if len(o.Distinctions) > 0 {
		addDistinctions(r, o.Distinctions)
	}
	recordLineup(r, o.Lineup)
	recordCut(r, o.Cut)
	r.Set("vary", varied)
	r.Set("crowd", users)
	r.Set("repeats", o.Repeats)
	r.Set("draws", o.Draws)
	return r
}

func doubtSimulation(r *result.Result, doubt audit.Doubt) {
	switch doubt {
	case audit.NoDoubt:
		return
	case audit.NamesRefuted:
		r.Finding += " That is too low: sessions that look like one person's often bear different names, so right links count as wrong."
	case audit.NoSignal:
		r.Finding += " That may be luck, which does not show that the log is safe: if names change hands, right links count as wrong."
	}
	markInconclusive(r, Doubt(doubt))
}

// simulatedTransforms is the SIM row of the paper's table 3.
func simulatedTransforms(o *simulation.Outcome) result.Table {
	table := result.Table{Name: "transforms", Title: transformsTitle, Caption: transformsCaption, Columns: []result.Column{
		{Name: "transform", Label: "Transform"}, {Name: "accuracy", Label: accuracyAxis.Label, Unit: result.Rate},
	}}
	for i, p := range o.ByLinker {
		table.Rows = append(table.Rows, []any{o.Lineup.Kinds[i].Variant, p.Accuracy})
	}
	return table
}

func curveLabel(c simulation.Curve) string {
	sessions := prose.Duration(c.Length) + " sessions"
	switch {
	case c.Factor == simulation.Duration:
		return "Adjacent sessions"
	case c.Factor == simulation.Training:
		return sessions + ", " + prose.Duration(c.Later) + " later"
	case c.OwnChoice:
		return sessions + ", by host, each user differently"
	}
	splits := map[remedy.Strategy]string{remedy.ByTime: ", by time", remedy.ByHost: ", by host", remedy.AtRandom: ", at random"}
	return sessions + splits[c.SplitBy]
}

func addFactor(r *result.Result, factor simulation.Factor, curves []simulation.Curve) {
	shown, name := present(factor), strings.ReplaceAll(string(factor), "-", "_")
	removes := factor == simulation.Proxies || factor == simulation.KeepTop || factor == simulation.SkipTop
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
		series := result.Series{Label: curveLabel(c)}
		for _, p := range c.Points {
			guessing := 1 / float64(p.Users)
			row := []any{curveLabel(c), p.X, p.Accuracy, guessing, p.Eligible}
			if removes {
				row[4] = p.Kept
			}
			table.Rows = append(table.Rows, row)
			if series.Add(p.X, p.Accuracy); i == 0 {
				chance.Add(p.X, result.Exact(guessing))
				kept.Add(p.X, result.Exact(p.Kept))
			}
		}
		if warnTooSmall(r, c); len(series.X) > 0 {
			figure.Series = append(figure.Series, series)
		}
	}
	figure.Series = append(figure.Series, chance)
	r.Tables, r.Figures = append(r.Tables, table), append(r.Figures, figure)
	if factor == simulation.KeepTop || factor == simulation.SkipTop {
		r.Figures = append(r.Figures, result.Figure{
			Name: name + "_requests", Title: shown.title + ": what is left", Caption: "A few hosts draw most of the requests.",
			X: shown.x, Y: result.Axis{Label: "Share of requests", Unit: result.Rate}, Series: []result.Series{kept},
		})
	}
}

func warnTooSmall(r *result.Result, c simulation.Curve) {
	var values []string
	most := 0
	for _, p := range c.Points {
		if !p.Accuracy.Defined() {
			values, most = append(values, strconv.FormatFloat(p.X, 'g', 4, 64)), max(most, p.Eligible)
		}
	}
	if len(values) > 0 {
		hint.Warn(r, hint.SmallerCrowd{}, "the log is too small for %s %s (%s): no more than %d of its users have such sessions, "+
			"so these have no value", c.Factor, strings.Join(values, ", "), strings.ToLower(curveLabel(c)), most)
	}
}
