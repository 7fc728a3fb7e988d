package benchmark

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"

	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/internal/vec"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/internal/attack"
	"github.com/telltale-privacy/telltale/trace/internal/cosine"
)

// Leakage is the mutual information between a monitored visit and its site.
type Leakage struct {
	// Bits is the estimate of DeepSE-WF (Veicht, Renggli and Barradas, PoPETs 2023), in the embedding that the attack has learned.
	// It is never less than the attack's accuracy proves, and unless Estimated is set, that is all it is.
	Bits      result.Estimate
	Estimated bool
	// SiteBits is the most that can leak: the entropy of the sites.
	SiteBits result.Estimate
}

// neighborSums add up the queries of one site.
type neighborSums struct {
	Queries int
	Bits    float64
}

const (
	neighbors   = 5
	mostQueries = 1000 // in each half, so that time stays linear
)

// searchNeighbors halves the test visits, with no group in both halves, and queries each half against the other.
func searchNeighbors(ctx context.Context, vectors [][]float32, sites, groups []int, siteCount int) ([]neighborSums, error) {
	var halves [2][]int
	halfOf, sizes := map[int]int{}, make([][2]int, siteCount)
	for i, site := range sites {
		if site == attack.Unmonitored {
			continue
		}
		half, known := halfOf[groups[i]]
		if !known {
			half = oneIf(sizes[site][1] < sizes[site][0])
		}
		halfOf[groups[i]], halves[half] = half, append(halves[half], i)
		sizes[site][half]++
	}
	sums, units := make([]neighborSums, siteCount), cosine.Of(vectors)
	for half := range halves {
		queries := slices.DeleteFunc(slices.Clone(halves[half]), func(i int) bool { return sizes[sites[i]][1-half] == 0 })
		queries, references := queries[:min(len(queries), mostQueries)], halves[1-half]
		bits := make([]float64, len(queries))
		if err := parallel.Chunks(ctx, len(queries), 16, func(from, to int) {
			similarities := make([]float32, len(references))
			for q := from; q < to; q++ {
				for r, row := range references {
					similarities[r] = vec.Dot(units.At(queries[q]), units.At(row))
				}
				bits[q] = query(similarities, func(r int) bool { return sites[references[r]] == sites[queries[q]] })
			}
		}); err != nil {
			return nil, err
		}
		for q, row := range queries {
			sums[sites[row]].add(neighborSums{1, bits[q]})
		}
	}
	return sums, nil
}

func (s *neighborSums) add(more neighborSums) {
	*s = neighborSums{s.Queries + more.Queries, s.Bits + more.Bits}
}

// query returns one term of Ross's estimator (2014). As there, the totals count the query too, so that unrelated vectors give 0.
// Ties all count as neighbors, since a defense with a fixed schedule makes many.
func query(similarities []float32, sameSite func(int) bool) float64 {
	var own []float32
	for r, s := range similarities {
		if sameSite(r) {
			own = append(own, s)
		}
	}
	slices.Sort(own)
	edge := own[max(len(own)-neighbors, 0)]
	within, ownWithin := 0, 0
	for r, s := range similarities {
		if s >= edge {
			within, ownWithin = within+1, ownWithin+oneIf(sameSite(r))
		}
	}
	psi := func(n int) float64 { return mathext.Digamma(float64(n)) }
	// Tied neighbors are counted as the totals are, with the query.
	tied := oneIf(ownWithin > neighbors || slices.Min(similarities) == slices.Max(similarities))
	return (psi(len(similarities)+1) - psi(len(own)+1) + psi(ownWithin+tied) - psi(within+tied)) / math.Ln2
}

// leakage takes the tests of each site, and the accuracy on them.
func (b *bench) leakage(t tally, tests []int, accuracy result.Estimate) Leakage {
	entropy, all := 0.0, float64(sum(tests))
	for _, n := range tests {
		entropy -= float64(n) / all * math.Log2(float64(n)/all)
	}
	// By Fano's inequality, no attack is right so often unless so much leaks.
	proven := func(right float64) float64 {
		if right <= 1/float64(len(b.sites)) {
			return 0
		}
		return max(entropy-stat.Entropy([]float64{right, 1 - right})/math.Ln2-(1-right)*math.Log2(float64(len(b.sites)-1)), 0)
	}
	l := Leakage{SiteBits: result.Exact(entropy)}
	l.Bits = result.Estimate{Value: proven(accuracy.Value), Low: proven(accuracy.Low), High: proven(accuracy.High), N: accuracy.N}

	var bits, queries []float64
	asked := 0
	for _, n := range t.Neighbors {
		if n.Queries > 0 {
			bits, queries, asked = append(bits, n.Bits), append(queries, float64(n.Queries)), asked+n.Queries
		}
	}
	if len(queries) < 2 || b.tooFew(asked) {
		l.Bits.High = entropy
		return l
	}
	e := result.Ratio(b.Seed, bits, queries)
	l.Estimated = true
	l.Bits.Value, l.Bits.Low = min(max(e.Value, l.Bits.Value), entropy), min(max(e.Low, l.Bits.Low), entropy)
	l.Bits.High = min(max(e.High, l.Bits.High), entropy)
	return l
}
