package defense

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/internal/property"
	"github.com/telltale-privacy/telltale/trace"
)

func TestTrafficSliversPathsHoldEachCellOnce(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		before := drawTrace(t)
		for i := range before.Directions {
			before.Sizes = append(before.Sizes, int32(i)) // a number for each cell
		}
		var all []int32
		for _, path := range (&trafficSliver{3, 5, 7}).paths(before, drawRand(t)) {
			all = append(all, path.Sizes...)
			for i, n := range path.Sizes {
				if path.Directions[i] != before.Directions[n] || path.Times[i] != before.Times[n]-before.Times[path.Sizes[0]] || path.Padding[i] {
					t.Fatalf("cell %d changed", n)
				}
			}
		}
		if slices.Sort(all); !slices.Equal(all, before.Sizes) {
			t.Fatalf("the paths hold the cells %v", all)
		}
	})
}

func TestTrafficSliverDrawsWeightsForEachVisit(t *testing.T) {
	s, before, rng := &trafficSliver{3, 1, 1}, visit(strings.Repeat("-0 ", 500)), rand.New(rand.NewPCG(1, 1))
	var shares []float64
	for range 1000 {
		shares = append(shares, float64(s.paths(before, rng)[0].Len())/500)
	}
	if mean, deviation := stat.MeanStdDev(shares, nil); math.Abs(mean-1.0/3) > 0.04 || math.Abs(deviation-math.Sqrt(1.0/18)) > 0.03 {
		t.Errorf("a path has a share of %.3f, give or take %.3f; Dirichlet(1, 1, 1) gives 0.333 and 0.236", mean, deviation)
	}
}

func TestTrafficSliverCostsNothingAndShowsOnePath(t *testing.T) {
	before := slices.Repeat([]trace.Trace{visit("+0 " + strings.Repeat("-9 ", 2000))}, 30)
	seen, o, err := Run(t.Context(), mustParse(t, "trafficsliver"), before, 1)
	if err != nil || o.Data.Value != 0 || o.Time.Value != 0 || o.Warnings != nil {
		t.Errorf("got %+v and %v", o, err)
	}
	if slices.SortFunc(seen, func(a, b trace.Trace) int { return a.Len() - b.Len() }); seen[0].Len() == 0 || seen[15].Len() > 1200 {
		t.Errorf("the observer saw from %d cells, and %d in the median", seen[0].Len(), seen[15].Len())
	}
}
