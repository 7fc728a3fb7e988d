// Package leakage estimates the mutual information between visits and their sites from the nearest neighbors in an embedding,
// as DeepSE-WF does (Veicht, Renggli and Barradas, PoPETs 2023).
package leakage

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/internal/vec"
	"github.com/telltale-privacy/telltale/trace/internal/attack"
	"github.com/telltale-privacy/telltale/trace/internal/cosine"
)

// Sums add up the queries of one site. The estimate is all bits over all queries.
type Sums struct {
	Queries int
	Bits    float64
}

const (
	neighbors   = 5
	mostQueries = 1000 // in each half, so that time stays linear
)

// Search halves the test visits, with no group in both halves, and queries each half against the other.
// It returns the sums of each site.
func Search(ctx context.Context, vectors [][]float32, sites, groups []int, siteCount int) ([]Sums, error) {
	var halves [2][]int
	halfOf, sizes := map[int]int{}, make([][2]int, siteCount)
	for i, site := range sites {
		if site == attack.Unmonitored {
			continue
		}
		half, known := halfOf[groups[i]]
		if !known && sizes[site][1] < sizes[site][0] {
			half = 1
		}
		halfOf[groups[i]], halves[half] = half, append(halves[half], i)
		sizes[site][half]++
	}
	sums, units := make([]Sums, siteCount), cosine.Of(vectors)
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
			sums[sites[row]].Add(Sums{1, bits[q]})
		}
	}
	return sums, nil
}

// Add adds more queries.
func (s *Sums) Add(more Sums) {
	*s = Sums{s.Queries + more.Queries, s.Bits + more.Bits}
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
			if within++; sameSite(r) {
				ownWithin++
			}
		}
	}
	psi := func(n int) float64 { return mathext.Digamma(float64(n)) }
	// Tied neighbors are counted as the totals are, with the query.
	if ownWithin > neighbors || slices.Min(similarities) == slices.Max(similarities) {
		within, ownWithin = within+1, ownWithin+1
	}
	return (psi(len(similarities)+1) - psi(len(own)+1) + psi(ownWithin) - psi(within)) / math.Ln2
}
