// Package fingerprint measures how well sites can be told apart by their Tor traces, with the
// methods of Cherubin, Jansen and Troncoso, "Online Website Fingerprinting" (USENIX Security 2022).
//
// [Audit] runs the paper's online protocol on a dataset, and [Follow] runs it on a live stream.
// [FewShot] and [Transfer] are closed-world experiments. Each takes a [Model], which turns traces
// into vectors.
//
// Every guess is scored against a label that the caller already has, and only aggregates come back.
// Nothing here names the site behind a trace.
package fingerprint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/telltale-privacy/telltale/internal/pseudonym"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/extractor"
)

// A Model turns traces into vectors. Make one with [Using] or [Given].
type Model struct {
	Name string // for reports that compare models

	extractor *extractor.Extractor
	vectors   [][]float32
}

// Using returns the model that e runs. The traces that it was trained on are left out of every result.
func Using(e *extractor.Extractor) Model { return Model{extractor: e} }

// Given returns a model whose vectors are known: one for each trace, in the order of the input.
func Given(vectors [][]float32) Model { return Model{vectors: vectors} }

// check reports whether the model can embed a dataset of n traces.
func (m Model) check(n int) error {
	if m.extractor != nil {
		return nil
	}
	if len(m.vectors) != n {
		return fmt.Errorf("there are %d vectors for %d traces; give one for each trace that is not empty, in input order", len(m.vectors), n)
	}
	for row, v := range m.vectors {
		if len(v) == 0 || len(v) != len(m.vectors[0]) {
			return errors.New("the vectors must have one length, above 0")
		}
		if slices.ContainsFunc(v, func(x float32) bool { return math.IsNaN(float64(x - x)) }) {
			return fmt.Errorf("vector %d holds a value that is not a finite number", row)
		}
	}
	return nil
}

func (m Model) trainedOn(t trace.Trace) bool {
	return m.extractor != nil && m.extractor.Model().TrainedOn(t)
}

func (m Model) embed(ctx context.Context, visits []Visit, progress func(done, total int)) ([][]float32, error) {
	if m.extractor != nil {
		return m.extractor.Embed(ctx, tracesOf(visits), progress)
	}
	vectors := make([][]float32, len(visits))
	for i, v := range visits {
		if v.row >= len(m.vectors) {
			return nil, errors.New("there are fewer vectors than traces")
		}
		vectors[i] = m.vectors[v.row]
	}
	return vectors, ctx.Err()
}

// A Visit is a trace, with the part that it plays in the online protocol.
type Visit struct {
	trace.Trace
	Role Role

	row int // its place in the input
}

// A Role says what the online protocol does with a visit.
type Role int

// The roles.
const (
	Genuine Role = iota // guessed, scored and then learned
	Crawled             // learned and never scored: the attacker's own visit
	AtEntry             // guessed and scored apart, and never learned; dropped unless it opted in and has a label
)

func visitsOf(traces []trace.Trace, role Role) []Visit {
	visits := make([]Visit, len(traces))
	for i, t := range traces {
		visits[i] = Visit{Trace: t, Role: role, row: i}
	}
	return visits
}

func tracesOf(visits []Visit) []trace.Trace {
	traces := make([]trace.Trace, len(visits))
	for i, v := range visits {
		traces[i] = v.Trace
	}
	return traces
}

const minAggregate = pseudonym.MinAggregate

var errNoLabels = errors.New("no trace has a site's label, and guesses are only made to be scored against labels; check --unmonitored")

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
