package sanitize

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

func (s *search) failureReport(closest *trial) *result.Result {
	rate := closest.verdict()
	r := &result.Result{
		Finding: fmt.Sprintf("Nothing was written. No remedy is sure to keep the link rate under %s: the closest lets an observer find %s "+
			"of returning users, and the true rate may be up to %s. %s",
			prose.Percent(s.MaxLinkRate), prose.Percent(rate.Value), prose.Percent(rate.High), s.cost(closest.remedy, closest.kept)),
		Advice: fmt.Sprintf("Guessing alone finds %s of this log's users, and no remedy goes below that. More users lower it, and more days "+
			"make the figures surer. Raise the limit if that risk is acceptable, or share only totals, such as the report of "+
			`"telltale logs inspect LOG --html totals.html".`,
			prose.Percent(s.before.Chance.Value)),
	}
	addRate(r, "link_rate_before", "Returning users found, before", s.before.Best, true)
	addRate(r, "link_rate_after", "Found after the closest remedy", rate, true)
	addKept(r, closest.kept)
	s.addTrials(r)
	s.record(r, closest.remedy)
	return r
}

// addTrials shows the trade-off: the table has every remedy that was tried, and the curve joins those that no other
// beats on both counts.
func (s *search) addTrials(r *result.Result) {
	const title = "What each remedy buys"
	trials := slices.Clone(s.trials)
	slices.SortStableFunc(trials, func(a, b *trial) int { return cmp.Compare(b.kept.Total(), a.kept.Total()) })
	table := result.Table{
		Name: "remedies", Title: title, Caption: "Measured on the days for choosing. The remedies that no other beats come first.",
		Columns: []result.Column{
			{Name: "link_rate", Label: "Found", Unit: result.Rate},
			{Name: "requests_kept", Label: "Requests", Unit: result.Rate},
			{Name: "total_kept", Label: "Usefulness", Unit: result.Rate},
			{Name: "outcome", Label: "Outcome"},
			{Name: "remedy", Label: "Remedy"},
		},
	}
	frontier, others := result.Series{Label: "Best trade-offs"}, result.Series{Label: "Other remedies", Mark: result.Points}
	var beaten [][]any
	for _, t := range trials {
		row := []any{t.rate, t.kept.Requests, t.kept.Total(), s.outcome(t), flagsOf(t.remedy)}
		if t.rate.HasInterval() && (len(frontier.Y) == 0 || t.rate.Value < frontier.Y[len(frontier.Y)-1] || t == s.chosen) {
			frontier.Add(t.kept.Total(), t.rate)
			table.Rows = append(table.Rows, row)
		} else if beaten = append(beaten, row); t.rate.Defined() {
			others.X, others.Y = append(others.X, t.kept.Total()), append(others.Y, t.rate.Value)
		}
	}
	slices.Reverse(table.Rows) // the safest first
	table.Rows = append(table.Rows, beaten...)
	limit := result.Series{Label: "Limit", Mark: result.Reference, X: []float64{trials[0].kept.Total()}, Y: []float64{s.MaxLinkRate}}
	r.Tables = append(r.Tables, table)
	r.Figures = slices.Insert(r.Figures, 0, result.Figure{
		Name: "trade_off", Title: title,
		Caption: "Lower is safer, and further right keeps more. The chosen remedy must also stay below the dashed line on other days.",
		X:       result.Axis{Label: "Usefulness left", Unit: result.Rate, Log: true}, Y: foundAxis,
		Series: slices.DeleteFunc([]result.Series{frontier, others, limit}, func(s result.Series) bool { return len(s.X) == 0 }),
	})
	if s.chosen != nil && s.tries > 1 {
		r.Warnf("%s failed the check on other days before this one passed; each further try makes that check a little less sure",
			prose.Count(s.tries-1, "other choice"))
	}
}

func (s *search) outcome(t *trial) string {
	switch {
	case t == s.chosen:
		return "chosen"
	case t.refuted:
		return "not confirmed"
	case s.promising(t.rate):
		return "under the limit"
	case t.rate.Defined():
		return "over the limit"
	}
	return "not measurable"
}
