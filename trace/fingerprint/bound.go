package fingerprint

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/telltale-privacy/telltale/result"
)

const (
	reservoirSize = 20_000
	boundQueries  = 2000
)

// A reservoir is a uniform sample of labeled vectors, for estimating the lowest error that any classifier could reach.
type reservoir struct {
	rng     *rand.Rand
	offered int
	units   unitVectors
	truths  []truth
	pages   []string
}

// add offers a vector. One with a page is never taken for the neighbor of another from that page.
func (s *reservoir) add(t truth, page string, v []float32) {
	if s.offered++; s.offered <= reservoirSize {
		s.units.add(v)
		s.truths, s.pages = append(s.truths, t), append(s.pages, page)
	} else if i := s.rng.IntN(s.offered); i < reservoirSize {
		normalize(s.units.at(i), v)
		s.truths[i], s.pages[i] = t, page
	}
}

// neighborError returns the leave-one-out error of the nearest-neighbor rule. All unmonitored traces are one class.
func (s *reservoir) neighborError(seed uint64) result.Estimate {
	queries := s.rng.Perm(len(s.truths))[:min(len(s.truths), boundQueries)]
	asked := unitVectors{size: s.units.size}
	for _, own := range queries {
		asked.values = append(asked.values, s.units.at(own)...)
	}
	// Neither a vector nor another of its page may be its nearest neighbor.
	neighbors := s.units.nearest(asked, func(q, row int) bool {
		own := queries[q]
		return row == own || s.pages[own] != "" && s.pages[row] == s.pages[own] && s.truths[row] == s.truths[own]
	})
	var errors, trials []int
	places := map[truth]int{}
	for q, own := range queries {
		place, known := places[s.truths[own]]
		if !known {
			place = len(trials)
			places[s.truths[own]] = place
			errors, trials = append(errors, 0), append(trials, 0)
		}
		trials[place]++
		if s.truths[neighbors[q].row].site != s.truths[own].site {
			errors[place]++
		}
	}
	return result.Share(seed, errors, trials)
}

// lowestError turns the nearest-neighbor error into Cover and Hart's bound on the Bayes error,
// as Cherubin applied it to website fingerprinting (PoPETs 2017).
func lowestError(neighborError float64, classes int) float64 {
	guessing := float64(classes-1) / float64(classes)
	return guessing * (1 - math.Sqrt(1-min(neighborError/guessing, 1)))
}

// addBound reports the bound, and warns if the measured accuracy shows it to be too high.
func (s *reservoir) addBound(r *result.Result, seed uint64, accuracy float64) {
	sites := make([]int, len(s.truths))
	for i, t := range s.truths {
		sites[i] = t.site
	}
	slices.Sort(sites)
	classes := len(slices.Compact(sites))
	if classes < 2 {
		return
	}
	e := s.neighborError(seed)
	bound := e
	bound.Value, bound.Low, bound.High = lowestError(e.Value, classes), lowestError(e.Low, classes), lowestError(e.High, classes)
	r.Metrics = append(r.Metrics,
		rate("nearest_neighbor_error", "Error of the nearest-neighbor rule", e),
		rate("lowest_error", "Lowest error of any classifier on these vectors", bound),
	)
	if 1-accuracy < bound.Value {
		r.Warnf("the measured attack beats the estimate of the lowest error, so there are too few traces to trust that estimate")
	}
}
