package narrate

import (
	"fmt"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/internal/offline"
)

var transferPairings = [offline.Pairings]metric.Metric{
	offline.ExitExit: metric.TransferExitExit, offline.ExitEntry: metric.TransferExitEntry,
	offline.EntryEntry: metric.TransferEntryEntry, offline.EntryExit: metric.TransferEntryExit,
}

// Transfer reports on learning at one end of a circuit and guessing at the other.
func Transfer(o *offline.TransferOutcome) *result.Result {
	r, all := &result.Result{}, o.Sizes[len(o.Sizes)-1]
	var columns []result.Column
	var members [][]result.Estimate
	for p, pairing := range transferPairings {
		r.Metrics = append(r.Metrics, headline(pairing.Against(metric.TransferGuessing, all.Accuracy[p])))
		columns = append(columns, rateColumn(pairing.Name, pairing.Label))
		members = append(members, append([]result.Estimate{all.Accuracy[p]}, all.Members[p]...))
	}
	r.Metrics = append(r.Metrics,
		metric.TransferGuessing.Of(o.Guessing), metric.TransferLoss.Of(o.Loss),
		metric.TransferVisits.Exactly(o.Visits), metric.TransferSites.Exactly(o.Sites),
		metric.TransferAcross.Against(metric.TransferBetween, o.Distances.Across), metric.TransferBetween.Of(o.Distances.Between),
		metric.TransferNotOptIn.Exactly(o.Private), metric.TransferUnpaired.Exactly(o.Unpaired),
	)
	transferFinding(r, o, all)
	transferWarnings(r, o)
	addFiltered(r, o.Filtered)
	addMembers(r, o.Setup.Kind, o.Members, "Closed-world accuracy among all sites.", columns, members...)
	transferSizes(r, o.Sizes, columns)
	transferDistances(r, o.Distances)

	addAttack(r, o.Setup)
	if r.Set("pairing", "by row"); o.ByName {
		r.Set("pairing", "by name")
	}
	r.Set("shift", o.ShiftedSplits > 0)
	r.Set("shifted_splits", o.ShiftedSplits)
	var sizes []int
	for _, size := range o.Sizes {
		sizes = append(sizes, size.Sites)
	}
	r.Set("set_sizes", sizes)
	return r
}

func transferFinding(r *result.Result, o *offline.TransferOutcome, all offline.SetSize) {
	atEntry := all.Accuracy[offline.ExitEntry]
	grade := riskOf(atEntry, o.Guessing.Value)
	r.Finding = fmt.Sprintf("%s: an observer who learns %s at the exit, from about %s each, names the right one for %s visits at the entry. "+
		"At the exit itself it gets %s, and guessing gets %s.",
		grade, prose.Count(o.Sites, "site"), prose.Count((o.Visits+o.Sites)/(2*o.Sites), "visit"), ofHundred(atEntry.Value),
		percent(all.Accuracy[offline.ExitExit].Value), percent(o.Guessing.Value)) + caveat(atEntry.N)
	if grade.advise(r); grade.shown() {
		r.Advice += " The entry is where users can be identified, so read audits of exit traces with this difference in mind."
	}
}

func transferWarnings(r *result.Result, o *offline.TransferOutcome) {
	if o.LoneSites > 0 {
		r.Warnf("left out %s with a single visit", prose.Count(o.LoneSites, "site"))
	}
	if o.Private > 0 {
		r.Warnf("dropped %s that did not opt in; other people's circuits are never looked at from the entry", prose.Count(o.Private, "trace"))
	}
	if o.Unpaired > 0 {
		r.Warnf("left out %s with no counterpart on the other side", prose.Count(o.Unpaired, "trace"))
	}
	if o.SameCells {
		r.Inconclusive = "every visit has the same cells on both sides, so nothing was transferred"
		hint.Warn(r, hint.SameSides{}, "every visit has the same cells on both sides")
	}
}

// transferSizes adds the paper's figure 11.
func transferSizes(r *result.Result, sizes []offline.SetSize, columns []result.Column) {
	const caption = "Closed-world accuracy, by where the attacker learns and where it guesses."
	table := result.Table{
		Name: "set_sizes", Title: "Accuracy by number of sites", Caption: caption,
		Columns: append([]result.Column{countColumn("sites", "Sites")}, columns...),
	}
	series := make([]result.Series, len(columns))
	for p, column := range columns {
		if series[p].Label = column.Label; len(sizes) == 1 {
			series[p].Mark = result.Points
		}
	}
	chance := result.Series{Label: "Random guess", Mark: result.Reference}
	for _, size := range sizes {
		row := []any{size.Sites}
		for p, accuracy := range size.Accuracy {
			row = append(row, accuracy)
			addPoint(&series[p], float64(size.Sites), accuracy)
		}
		table.Rows = append(table.Rows, row)
		chance.Add(float64(size.Sites), result.Exact(1/float64(size.Sites)))
	}
	r.Tables = append(r.Tables, table)
	r.Figures = append(r.Figures, result.Figure{
		Name: "transfer", Title: "From one end of the circuit to the other", Caption: caption,
		X:      result.Axis{Label: "Sites to tell apart", Unit: result.Count, Log: true},
		Y:      result.Axis{Label: "Accuracy", Unit: result.Rate},
		Series: append(series, chance),
	})
}

// transferDistances adds the paper's figure 10.
func transferDistances(r *result.Result, d offline.Distances) {
	ranks := make([]float64, len(d.AcrossBySite))
	for i := range ranks {
		ranks[i] = float64(i + 1)
	}
	r.Figures = append(r.Figures, result.Figure{
		Name: "distances", Title: "How much the network distorts a trace",
		Caption: "Mean Levenshtein distance for each site. " +
			"Distortion is small where the two sides of one visit differ no more than two visits do.",
		X: result.Axis{Label: "Sites, the steadiest first", Unit: result.Count},
		Y: result.Axis{Label: "Edits per cell"},
		Series: []result.Series{
			{Label: "Exit to entry of one visit", Mark: result.Points, X: ranks, Y: d.AcrossBySite},
			{Label: "Visit to visit at the exit", Mark: result.Points, X: ranks, Y: d.BetweenBySite},
		},
	})
}
