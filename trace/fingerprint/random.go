package fingerprint

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/telltale-privacy/telltale/trace"
)

// Each use of the seed has a random stream of its own, so that one experiment never shifts another.
const (
	forOrder = iota
	forSampledSet
	forNestedSets
	forRandomSets
	forReservoir
	forTuningSites
	forSplits // and up, one for each split
)

func random(seed uint64, use int) *rand.Rand { return rand.New(rand.NewPCG(seed, uint64(use))) }

func shuffle[T any](rng *rand.Rand, s []T) {
	rng.Shuffle(len(s), func(i, j int) { s[i], s[j] = s[j], s[i] })
}

// shuffleVisits puts visits in a random order that depends on their cells and the seed alone,
// so that it is the same for every format and file order of one dataset.
func shuffleVisits(visits []Visit, seed uint64) {
	// Moving a visit costs more than comparing two, so their places are sorted.
	order := make([]int, len(visits))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(trace.CompareCells(visits[a].Trace, visits[b].Trace), a-b) })
	shuffle(random(seed, forOrder), order)
	before := slices.Clone(visits)
	for i, place := range order {
		visits[i] = before[place]
	}
}
