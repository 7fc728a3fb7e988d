package fingerprint

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
)

func (t *transfer) report(seed uint64) *result.Result {
	r := &result.Result{}
	all := t.scores[len(t.scores)-1]
	var accuracy [len(pairings)]result.Estimate
	for p, pairing := range pairings {
		accuracy[p] = overSplits(seed, all.right[p], all.tests)
		r.Metrics = append(r.Metrics, headline(rate(pairing.name, pairing.label, accuracy[p]), "baseline_accuracy"))
	}
	baseline := blindOverSplits(all.tests)
	lost := make([]int, len(t.sites))
	for site := range lost {
		lost[site] = all.right[0][site] - all.right[1][site]
	}
	r.Metrics = append(r.Metrics,
		rate("baseline_accuracy", "Guessing", baseline),
		rate("exit_entry_loss", "Accuracy lost by guessing at the entry", result.Ratio(seed, lost, all.tests)),
	)
	r.AddCount("visits", "Visits seen from both sides", len(slices.Concat(t.sites...)))
	r.AddCount("sites", "Sites", len(t.sites))
	if t.lone > 0 {
		r.Warnf("left out %s with a single visit", prose.Count(t.lone, "site"))
	}
	grade := riskOf(accuracy[1], baseline.Value)
	r.Finding = fmt.Sprintf("%s: an observer who learns %s at the exit names the right one for %s visits at the entry. "+
		"At the exit itself it gets %s, and guessing gets %s.",
		grade, prose.Count(len(t.sites), "site"), ofHundred(accuracy[1].Value), percent(accuracy[0].Value), percent(baseline.Value)) +
		caveat(accuracy[1].N)
	if r.Advice = grade.advice(); grade.shown() {
		r.Advice += " The entry is where users can be identified, so read audits of exit traces with this difference in mind."
	}
	t.addSizes(r, seed)
	return r
}

// addSizes adds the paper's figure 11.
func (t *transfer) addSizes(r *result.Result, seed uint64) {
	const caption = "Closed-world accuracy, by where the attacker learns and where it guesses."
	table := result.Table{
		Name: "set_sizes", Title: "Accuracy by number of sites", Caption: caption,
		Columns: []result.Column{{Name: "sites", Label: "Sites", Unit: result.Count}},
	}
	series := make([]result.Series, len(pairings))
	for p, pairing := range pairings {
		table.Columns = append(table.Columns, result.Column{Name: pairing.name, Label: pairing.label, Unit: result.Rate})
		series[p].Label = pairing.label
		if len(t.sizes) == 1 {
			series[p].Mark = result.Points
		}
	}
	chance := result.Series{Label: "Random guess", Mark: result.Reference}
	for i, size := range t.sizes {
		row := []any{size}
		for p := range pairings {
			accuracy := overSplits(seed, t.scores[i].right[p], t.scores[i].tests)
			row = append(row, accuracy)
			addPoint(&series[p], float64(size), accuracy)
		}
		table.Rows = append(table.Rows, row)
		chance.X, chance.Y = append(chance.X, float64(size)), append(chance.Y, 1/float64(size))
	}
	r.Tables = append(r.Tables, table)
	r.Figures = append(r.Figures, result.Figure{
		Name: "transfer", Title: "From one end of the circuit to the other", Caption: caption,
		X:      result.Axis{Label: "Sites to tell apart", Unit: result.Count, Log: true},
		Y:      result.Axis{Label: "Accuracy", Unit: result.Rate},
		Series: append(series, chance),
	})
}

// comparedCells is the paper's limit on a trace.
const comparedCells = 5000

// editsPerCell compares two traces after cutting them to the same length, as the paper does.
func editsPerCell(a, b Visit) float64 {
	n := min(a.Len(), b.Len(), comparedCells)
	return float64(trace.EditDistance(a.FirstDirections(n), b.FirstDirections(n))) / float64(max(n, 1))
}

// addDistances adds the paper's figure 10. It compares each visit's exit trace with
// its own entry trace, and with the exit trace of the site's next visit in the random order.
func (t *transfer) addDistances(ctx context.Context, r *result.Result, seed uint64) error {
	across, between, visits := make([]float64, len(t.sites)), make([]float64, len(t.sites)), make([]float64, len(t.sites))
	exits, entries := t.visits[atExit], t.visits[atEntry]
	err := parallel.Chunks(ctx, len(t.sites), 1, func(site, _ int) {
		own := t.sites[site]
		for i, visit := range own {
			across[site] += editsPerCell(exits[visit], entries[visit])
			between[site] += editsPerCell(exits[visit], exits[own[(i+1)%len(own)]])
			visits[site]++
		}
	})
	if err != nil {
		return err
	}
	r.Metrics = append(r.Metrics,
		result.Metric{
			Name: "distance_exit_entry", Label: "Edits per cell, exit to entry of one visit",
			Estimate: result.Ratio(seed, across, visits), Baseline: "distance_visit_visit",
		},
		result.Metric{
			Name: "distance_visit_visit", Label: "Edits per cell, visit to visit at the exit",
			Estimate: result.Ratio(seed, between, visits),
		},
	)

	order := make([]int, len(t.sites))
	for site := range order {
		order[site] = site
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(between[a]/visits[a], between[b]/visits[b]) })
	bySite := func(label string, sums []float64) result.Series {
		s := result.Series{Label: label, Mark: result.Points}
		for rank, site := range order {
			s.X, s.Y = append(s.X, float64(rank+1)), append(s.Y, sums[site]/visits[site])
		}
		return s
	}
	r.Figures = append(r.Figures, result.Figure{
		Name: "distances", Title: "How much the network distorts a trace",
		Caption: "Mean Levenshtein distance for each site. " +
			"Distortion is small where the two sides of one visit differ no more than two visits do.",
		X:      result.Axis{Label: "Sites, the steadiest first", Unit: result.Count},
		Y:      result.Axis{Label: "Edits per cell"},
		Series: []result.Series{bySite("Exit to entry of one visit", across), bySite("Visit to visit at the exit", between)},
	})
	return nil
}

func addUnpaired(r *result.Result, exit, entry []trace.Trace, pairs int) {
	var private, own int
	for _, t := range slices.Concat(exit, entry) {
		if t.Private {
			private++
		} else if labeled(t) {
			own++
		}
	}
	r.AddCount("not_opt_in", "Left out: did not opt in", private)
	r.AddCount("unpaired", "Left out: seen from one side only", own-2*pairs)
	if private > 0 {
		r.Warnf("dropped %s that did not opt in; other people's circuits are never looked at from the entry", prose.Count(private, "trace"))
	}
	if own > 2*pairs {
		r.Warnf("left out %s with no counterpart on the other side", prose.Count(own-2*pairs, "trace"))
	}
}
