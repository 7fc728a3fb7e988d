// Package visit prepares traces for an experiment. It puts them in a seeded order, numbers their sites, leaves out
// those that would flatter the attacker, and turns the rest into the samples that an attack sees.
package visit

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/trace"
)

// A Visit is a trace, with its place in the input.
type Visit struct {
	trace.Trace
	Row  int
	Role Role
}

// A Role says where a visit comes from.
type Role int

// The roles.
const (
	Genuine Role = iota // seen at the exit, or wherever a dataset was recorded
	Crawled             // the attacker's own, to learn from and never to score
	AtEntry
)

// ErrNoLabels refuses a dataset that has no monitored site.
var ErrNoLabels = hint.Wrap(errors.New("no trace has a site's label, and guesses are only made to be scored against labels"),
	hint.NoLabeledTrace{})

// Of returns a visit for each trace.
func Of(traces []trace.Trace, role Role) []Visit {
	visits := make([]Visit, len(traces))
	for i, t := range traces {
		visits[i] = Visit{Trace: t, Row: i, Role: role}
	}
	return visits
}

// Traces returns the trace of each visit.
func Traces(visits []Visit) []trace.Trace {
	traces := make([]trace.Trace, len(visits))
	for i, v := range visits {
		traces[i] = v.Trace
	}
	return traces
}

// Pick returns the elements of all at the given places.
func Pick[T any](all []T, places []int) []T {
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = all[place]
	}
	return picked
}

// Each use of the seed has a random stream of its own, so that one experiment never shifts another.
const (
	ForOrder = iota
	ForSampledSet
	ForNestedSets
	ForRandomSets
	ForReservoir
	ForHoldout
	ForSplits // and up, one for each split
)

// Random returns the random stream for one use of the seed.
func Random(seed uint64, use int) *rand.Rand { return rand.New(rand.NewPCG(seed, uint64(use))) }

// Shuffle puts s in random order.
func Shuffle[T any](rng *rand.Rand, s []T) {
	rng.Shuffle(len(s), func(i, j int) { s[i], s[j] = s[j], s[i] })
}

// Shuffled returns the visits in a random order that depends on their cells and the seed alone,
// so that it is the same for every format and file order of one dataset.
func Shuffled(visits []Visit, seed uint64) []Visit {
	// Moving a visit costs more than comparing two, so their places are sorted.
	order := make([]int, len(visits))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(trace.CompareCells(visits[a].Trace, visits[b].Trace), a-b) })
	Shuffle(Random(seed, ForOrder), order)
	return Pick(visits, order)
}
