package narrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/internal/release"
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

// LimitNotMet reports on a search that found no copy, and returns the same in short for an error.
func LimitNotMet(o *release.Outcome) (r *result.Result, reason string) {
	harshest := o.Chosen
	left := "too few users return to measure"
	if harshest.Found.HasInterval() {
		left = fmt.Sprintf("an observer finds %s of returning users, and the true rate may be up to %s",
			tenths(harshest.Found.Value), tenths(harshest.Found.High))
	}
	reason = fmt.Sprintf("sure to keep the link rate under %s: even with every host masked and times rounded to %s, %s",
		tenths(o.Limit), prose.Duration(harshest.Remedy.TimeStep), left)
	r = &result.Result{
		Finding: "Nothing was written. No remedy is " + reason + ".",
		Advice: fmt.Sprintf("Guessing alone finds %s of this log's returning users, and no remedy goes below that. "+
			"More users lower it, and more days make the figures surer.", prose.Percent(o.Before.Chance.Value)),
		Metrics: []result.Metric{
			metric.Headline(metric.LinkRateBefore.Of(o.Before.Found)),
			metric.Headline(metric.LinkRateAfter.Labeled("Found with every host masked").Against(metric.ChanceLinkRate, harshest.Found)),
			metric.ChanceLinkRate.Of(harshest.Chance),
		},
	}
	if limit := harshest.LowestLimit(); limit < 1 {
		hint.Advise(r, hint.WorkableLimit{Limit: limit})
	}
	hint.Advise(r, hint.ShareTotals{})
	addSearch(r, o)
	recordRemedy(r, o)
	return r, "wrote nothing: no remedy is " + reason
}

// tenths returns a rate as a percentage with a decimal, since a limit and a rate that misses it may be close.
func tenths(rate float64) string {
	return strings.TrimSuffix(fmt.Sprintf("%.1f", 100*rate), ".0") + "%"
}

// addSearch shows the trade-off among the remedies that a search tried.
func addSearch(r *result.Result, o *release.Outcome) {
	if len(o.Trials) == 0 {
		return
	}
	const title = "What each remedy buys"
	trials := slices.Clone(o.Trials)
	slices.SortStableFunc(trials, func(a, b *release.Candidate) int {
		return cmp.Or(cmp.Compare(b.Kept.Total(), a.Kept.Total()), cmp.Compare(b.Kept.TimeDetail, a.Kept.TimeDetail))
	})
	table := result.Table{
		Name: "remedies", Title: title, Detail: o.Copy != nil,
		Caption: "A remedy meets the limit if its bound does: the upper end of the interval, raised to allow for the number of tries.",
		Columns: []result.Column{
			{Name: "link_rate", Label: "Found", Unit: result.Rate},
			{Name: "bound", Label: "Bound", Unit: result.Rate},
			{Name: "requests_kept", Label: "Requests", Unit: result.Rate},
			{Name: "requests_unmasked", Label: "Not masked", Unit: result.Rate},
			{Name: "outcome", Label: "Outcome"},
			{Name: "remedy", Label: "Remedy"},
		},
	}
	tried, chosen := result.Series{Label: "Remedies tried", Mark: result.Points}, []result.Series{}
	for _, c := range trials {
		table.Rows = append(table.Rows, []any{
			c.Found, c.Bound, c.Kept.Requests, c.Kept.Unmasked, trialOutcome(o, c), strings.Join(c.Remedy.Settings(), ", "),
		})
		if c.Found.HasInterval() {
			tried.Add(c.Kept.Requests*c.Kept.Unmasked, c.Found)
		}
		if c == o.Chosen && o.Copy != nil {
			chosen = append(chosen, result.Series{Label: "Chosen", Mark: result.Rings})
			chosen[0].Add(c.Kept.Requests*c.Kept.Unmasked, result.Exact(c.Found.Value))
		}
	}
	r.Tables = append(r.Tables, table)
	if len(tried.X) > 0 {
		r.Figures = slices.Insert(r.Figures, 0, result.Figure{
			Name: "trade_off", Title: title,
			Caption: "Lower is safer, and further right keeps more. A point under the limit is not enough: its bound must be under it too.",
			X:       result.Axis{Label: "Requests kept and not masked", Unit: result.Rate}, Y: foundAxis,
			Series: append([]result.Series{tried, {Label: "Limit", Mark: result.Reference, X: tried.X[:1], Y: []float64{o.Limit}}}, chosen...),
		})
	}
}

func trialOutcome(o *release.Outcome, c *release.Candidate) string {
	switch {
	case c == o.Chosen && o.Copy != nil:
		return "chosen"
	case c.Meets(o.Limit):
		return "within"
	case c.Found.Defined():
		return "over"
	}
	return "not measurable"
}
