// Package bound estimates the lowest error that any classifier could reach on what an attack sees. It turns the error of the
// nearest-neighbor rule into Cover and Hart's bound on the Bayes error, as Cherubin did for website fingerprinting (PoPETs 2017).
package bound

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/internal/attack"
	"github.com/telltale-privacy/telltale/trace/internal/cosine"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

const (
	reservoirSize = 20_000
	mostQueries   = 2000
	mostTraining  = 4000
)

// A Bound is an estimate of the lowest error.
type Bound struct {
	NeighborError result.Estimate // leaving one out; all unmonitored visits are one class
	LowestError   result.Estimate
}

// A Reservoir is a uniform sample of labeled visits, of bounded size.
type Reservoir struct {
	seed    uint64
	rng     *rand.Rand
	offered int
	entries []entry
}

type entry struct {
	sample attack.Sample
	truth  visit.Truth
	page   string
}

// NewReservoir returns an empty reservoir.
func NewReservoir(seed uint64) *Reservoir {
	return &Reservoir{seed: seed, rng: visit.Random(seed, visit.ForReservoir)}
}

// Add offers a visit. One with a page is never taken for the neighbor of another from that page.
func (r *Reservoir) Add(s attack.Sample, truth visit.Truth, page string) {
	place := r.offered
	if r.offered++; r.offered <= reservoirSize {
		r.entries = append(r.entries, entry{})
	} else if place = r.rng.IntN(r.offered); place >= reservoirSize {
		return
	}
	// A row of a batch would keep the whole batch in memory.
	s.Embedding, s.Features = slices.Clone(s.Embedding), slices.Clone(s.Features)
	r.entries[place] = entry{s, truth, page}
}

// Estimate returns the bound in the space where the attack compares visits. It returns nil if it has no such space, or if there
// are too few visits. If the attack itself is an [attack.Embedder], its space takes no training. Otherwise it learns from some
// of the visits, and the others are measured. An ensemble then leaves out its networks, which would take longer than an audit.
func (r *Reservoir) Estimate(ctx context.Context, attacker visit.Attacker) (*Bound, error) {
	attacker.Config.NoNetworks = true
	a, err := attacker.Kind.New(attacker.Config)
	if err != nil {
		return nil, err
	}
	embedder, untrained := a.(attack.Embedder)
	if untrained {
		return r.measure(ctx, embedder, r.entries)
	}
	training, measured := r.halves()
	set := attack.TrainingSet{Seed: r.seed}
	for _, e := range training {
		set.Samples, set.Sites = append(set.Samples, e.sample), append(set.Sites, e.truth.Site)
	}
	if classes(training) < 2 || classes(measured) < 2 {
		return nil, nil
	}
	classifier, err := a.Train(ctx, set)
	if embedder, ok := classifier.(attack.Embedder); ok && err == nil {
		return r.measure(ctx, embedder, measured)
	}
	return nil, err
}

// halves gives every other visit of a site to the training, until that has enough.
func (r *Reservoir) halves() (training, measured []entry) {
	seen := map[int]int{}
	for _, place := range visit.Random(r.seed, visit.ForHoldout).Perm(len(r.entries)) {
		e := r.entries[place]
		if seen[e.truth.Site]++; seen[e.truth.Site]%2 == 0 && len(training) < mostTraining {
			training = append(training, e)
		} else {
			measured = append(measured, e)
		}
	}
	return training, measured
}

func classes(entries []entry) int {
	sites := map[int]bool{}
	for _, e := range entries {
		sites[e.truth.Site] = true
	}
	return len(sites)
}

func (r *Reservoir) measure(ctx context.Context, embedder attack.Embedder, entries []entry) (*Bound, error) {
	n := classes(entries)
	if n < 2 {
		return nil, nil
	}
	samples := make([]attack.Sample, len(entries))
	for i, e := range entries {
		samples[i] = e.sample
	}
	vectors, err := embedder.Embed(ctx, samples)
	if err != nil {
		return nil, err
	}
	e, err := r.neighborError(ctx, cosine.Of(vectors), entries)
	lowest := result.Estimate{Value: lowestError(e.Value, n), Low: lowestError(e.Low, n), High: lowestError(e.High, n), N: e.N}
	return &Bound{e, lowest}, err
}

func (r *Reservoir) neighborError(ctx context.Context, units cosine.Units, entries []entry) (result.Estimate, error) {
	queries := r.rng.Perm(len(entries))[:min(len(entries), mostQueries)]
	neighbors, err := units.Nearest(ctx, units.Pick(queries), func(q, row int) bool {
		own, other := &entries[queries[q]], &entries[row]
		return own == other || own.page != "" && other.page == own.page && other.truth == own.truth
	})
	if err != nil {
		return result.Undefined(), err
	}
	var wrong, trials []int
	groups := map[visit.Truth]int{}
	for q, own := range queries {
		truth := entries[own].truth
		group, known := groups[truth]
		if !known {
			group = len(trials)
			groups[truth], wrong, trials = group, append(wrong, 0), append(trials, 0)
		}
		if trials[group]++; neighbors[q] == cosine.NoMatch || entries[neighbors[q].Row].truth.Site != truth.Site {
			wrong[group]++
		}
	}
	return result.Share(r.seed, wrong, trials), nil
}

func lowestError(neighborError float64, classes int) float64 {
	guessing := float64(classes-1) / float64(classes)
	return guessing * (1 - math.Sqrt(1-min(neighborError/guessing, 1)))
}
