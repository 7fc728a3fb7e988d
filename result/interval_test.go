package result_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/internal/property"
	"github.com/telltale-privacy/telltale/result"
)

func ExampleShare() {
	// Five sites have 20 visits each. Most hits come from two of them, so the interval is wide.
	e := result.Share(1, []int{20, 19, 4, 5, 2}, []int{20, 20, 20, 20, 20})
	fmt.Printf("%.2f (%.1f to %.1f) of %d visits\n", e.Value, e.Low, e.High, e.N)
	// Output: 0.50 (0.0 to 1.0) of 100 visits
}

// The values are from Newcombe (1998), "Two-sided confidence intervals for the single proportion".
func TestProportionIsWilsons(t *testing.T) {
	for _, c := range []struct {
		hits, n   int
		low, high float64
	}{{81, 263, 0.2553, 0.3662}, {0, 20, 0, 0.1611}, {1, 29, 0.0061, 0.1718}} {
		if e := result.Proportion(c.hits, c.n); math.Abs(e.Low-c.low) > 1e-4 || math.Abs(e.High-c.high) > 1e-4 {
			t.Errorf("%d of %d: %+v, want %v to %v", c.hits, c.n, e, c.low, c.high)
		}
	}
}

func TestShareNeverClaimsCertainty(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		trials := rapid.SliceOfN(rapid.IntRange(0, 5), 0, 6).Draw(t, "trials")
		hits, n := make([]int, len(trials)), 0
		for i, most := range trials {
			hits[i], n = rapid.IntRange(0, most).Draw(t, "hits"), n+most
		}
		e := result.Share(1, hits, trials)
		if n == 0 && !e.Defined() {
			return
		}
		if !(e.N == n && 0 <= e.Low && e.Low <= e.Value && e.Value <= e.High && e.High <= 1 && e.High-e.Low > 0.1) {
			t.Fatalf("got %+v", e)
		}
	})
}

// Sites differ a great deal here, so an interval that took visits as independent would cover far too rarely.
func TestShareCoversTheTruth(t *testing.T) {
	const runs, visits = 300, 50
	for _, rates := range []distuv.Beta{{Alpha: 1, Beta: 1}, {Alpha: 2, Beta: 6}} {
		rates.Src = rand.NewPCG(1, 2)
		for _, sites := range []int{1, 2, 3, 4, 5, 8, 20} {
			covered := 0.0
			for run := range uint64(runs) {
				hits, trials := make([]int, sites), make([]int, sites)
				for i := range hits {
					hits[i], trials[i] = int(math.Round(rates.Rand()*visits)), visits
				}
				if e := result.Share(run, hits, trials); e.Low <= rates.Mean() && rates.Mean() <= e.High {
					covered += 1.0 / runs
				}
			}
			if covered < 0.93 || sites == 20 && covered > 0.985 {
				t.Errorf("with %d sites, the interval holds the truth in %.3f of runs, want about 0.95", sites, covered)
			}
		}
	}
}

func TestIntervalsDependOnTheSeedAlone(t *testing.T) {
	ratio := func(seed uint64, cores int) result.Estimate {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		return result.Ratio(seed, []float64{1.1, 5.3, 2.9, 7.7, 3.1, 0.2, 4.4, 9.1}, []float64{1, 2, 3, 1, 2, 3, 1, 2})
	}
	if a, b, c := ratio(1, 1), ratio(1, 7), ratio(2, 1); a != b || a == c {
		t.Errorf("one core: %+v; seven cores: %+v; another seed: %+v", a, b, c)
	}
}

func TestOneGroupHasNoInterval(t *testing.T) {
	if e := result.Ratio(1, []int{3}, []int{2}); e.Value != 1.5 || e.HasInterval() {
		t.Errorf("got %+v", e)
	}
}

func BenchmarkShare(b *testing.B) {
	hits, trials := make([]int, 5000), make([]int, 5000)
	for i := range trials {
		hits[i], trials[i] = i%7, 10
	}
	for b.Loop() {
		result.Share(1, hits, trials)
	}
}

func TestManyGroupsGetTheNormalInterval(t *testing.T) {
	const groups = 100_000
	values := make([]int, groups)
	for i := range values {
		values[i] = i % 2
	}
	e, reach := result.Ratio(1, values, slices.Repeat([]int{1}, groups)), 1.96*0.5/math.Sqrt(groups)
	if math.Abs(e.Low-(0.5-reach)) > reach/5 || math.Abs(e.High-(0.5+reach)) > reach/5 {
		t.Errorf("got %v, want 0.5 give or take %.4f", e, reach)
	}
}
