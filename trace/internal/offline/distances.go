package offline

import (
	"cmp"
	"context"
	"slices"

	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

// Distances are Levenshtein distances in edits per cell: across the two sides of one visit, and between two visits at the exit.
type Distances struct {
	Across, Between             result.Estimate
	AcrossBySite, BetweenBySite []float64 // the steadiest site first
}

// comparedCells is the paper's limit on a trace.
const comparedCells = 5000

// editsPerCell compares two traces after cutting them to the same length, as the paper does.
func editsPerCell(a, b visit.Visit) float64 {
	n := min(a.Len(), b.Len(), comparedCells)
	return float64(trace.EditDistance(a.FirstDirections(n), b.FirstDirections(n))) / float64(max(n, 1))
}

// distances compares each visit's exit trace with its own entry trace,
// and with the exit trace of the site's next visit in the random order.
func (t *transfer) distances(ctx context.Context) (d Distances, err error) {
	across, between, visits := make([]float64, len(t.sites)), make([]float64, len(t.sites)), make([]float64, len(t.sites))
	exits, entries := t.visits[atExit], t.visits[atEntry]
	err = parallel.Chunks(ctx, len(t.sites), 1, func(site, _ int) {
		own := t.sites[site]
		for i, place := range own {
			across[site] += editsPerCell(exits[place], entries[place])
			between[site] += editsPerCell(exits[place], exits[own[(i+1)%len(own)]])
			visits[site]++
		}
	})
	d.Across, d.Between = result.Ratio(t.seed, across, visits), result.Ratio(t.seed, between, visits)
	order := upTo(len(t.sites))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(between[a]/visits[a], between[b]/visits[b]) })
	for _, site := range order {
		d.AcrossBySite, d.BetweenBySite = append(d.AcrossBySite, across[site]/visits[site]), append(d.BetweenBySite, between[site]/visits[site])
	}
	return d, err
}
