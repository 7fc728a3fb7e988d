package attack

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// plainNearestMean returns the site whose sum has the least cosine distance to v.
func plainNearestMean(sums map[int][]float64, v []float32) (nearest int, least float64) {
	nearest, least = Unmonitored, 2
	for site, sum := range sums {
		var dot, a, b float64
		for k, x := range v {
			dot, a, b = dot+sum[k]*float64(x), a+sum[k]*sum[k], b+float64(x)*float64(x)
		}
		if d := 1 - dot/math.Sqrt(a*b); d < least {
			nearest, least = site, d
		}
	}
	return nearest, least
}

func TestNearestMeanFollowsThePlainMeansInBlocksOfAnySize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng, ctx := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), t.Context()
		samples, sums, learner := make([]Sample, 200), map[int][]float64{}, nearestMean{}.Learner(1)
		for i := range samples {
			for range 8 {
				samples[i].Embedding = append(samples[i].Embedding, float32(rng.NormFloat64()))
			}
		}
		for block := range slices.Chunk(samples, rapid.IntRange(1, 200).Draw(t, "block")) {
			if err := learner.Next(ctx, block); err != nil {
				t.Fatal(err)
			}
			for i, s := range block {
				if site, distance := plainNearestMean(sums, s.Embedding); rng.IntN(4) > 0 { // a crawled visit is learned without a guess
					if g, err := learner.Guess(ctx, i); err != nil || math.Abs(g.Distance-distance) > 1e-5 || (g.Site == Unmonitored) != (site == Unmonitored) {
						t.Fatalf("got %+v, %v; want site %d at %v", g, err, site, distance)
					}
				}
				site := rng.IntN(12) - 1
				if err := learner.Learn(ctx, i, site); err != nil {
					t.Fatal(err)
				}
				if site != Unmonitored {
					sums[site] = append(sums[site], make([]float64, 8-len(sums[site]))...)
					for k, x := range s.Embedding {
						sums[site][k] += float64(x)
					}
				}
			}
		}
	})
}
