package leakage

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestLeakageOfKnownChannels(t *testing.T) {
	const sites, visits = 8, 60
	rng := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		told  int // how many kinds of site the vectors tell apart
		noise float32
		bits  float64
	}{{8, 0.01, 3}, {2, 0.01, 1}, {1, 0.01, 0}, {4, 0, 2}, {1, 0, 0}} {
		var vectors [][]float32
		var labels, groups []int
		for i := range sites * visits {
			v := make([]float32, sites)
			for k := range v {
				v[k] = c.noise * rng.Float32()
			}
			v[i%sites%c.told]++
			vectors, labels, groups = append(vectors, v), append(labels, i%sites), append(groups, i)
		}
		sums, err := Search(t.Context(), vectors, labels, groups, sites)
		var all Sums
		for _, s := range sums {
			all.Add(s)
		}
		if got := all.Bits / float64(all.Queries); err != nil || !(math.Abs(got-c.bits) < 0.12) {
			t.Errorf("%+v: %v bits, %v", c, got, err)
		}
	}
}
