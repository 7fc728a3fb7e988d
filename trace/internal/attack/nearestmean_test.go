package attack

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/internal/property"
)

// plainMeans holds the sum of each site's embeddings.
type plainMeans map[int]*[8]float64

func (sums plainMeans) learn(site int, v []float32) {
	if site == Unmonitored {
		return
	}
	if sums[site] == nil {
		sums[site] = new([8]float64)
	}
	for k, x := range v {
		sums[site][k] += float64(x)
	}
}

func (sums plainMeans) agreeWith(g Guess, v []float32) bool {
	nearest, least := Unmonitored, 2.0
	for site, sum := range sums {
		var dot, a, b float64
		for k, x := range v {
			dot, a, b = dot+sum[k]*float64(x), a+sum[k]*sum[k], b+float64(x)*float64(x)
		}
		if d := 1 - dot/math.Sqrt(a*b); d < least {
			nearest, least = site, d
		}
	}
	return math.Abs(g.Distance-least) < 1e-5 && (g.Site == Unmonitored) == (nearest == Unmonitored)
}

func TestNearestMeanFollowsThePlainMeansInBlocksOfAnySize(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		rng, ctx := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), t.Context()
		samples, sums, learner := make([]Sample, 200), plainMeans{}, nearestMean{}.Learner(1)
		for i := range samples {
			for range 8 {
				samples[i].Embedding = append(samples[i].Embedding, float32(rng.NormFloat64()))
			}
		}
		for block := range slices.Chunk(samples, rapid.IntRange(1, 200).Draw(t, "block")) {
			err := learner.Next(ctx, block)
			for i, s := range block {
				if rng.IntN(4) > 0 { // a crawled visit is learned without a guess
					if g, err := learner.Guess(ctx, i); err != nil || !sums.agreeWith(g, s.Embedding) {
						t.Fatalf("visit %d: got %+v, %v", i, g, err)
					}
				}
				site := rng.IntN(12) - 1
				sums.learn(site, s.Embedding)
				err = errors.Join(err, learner.Learn(ctx, i, site))
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	})
}
