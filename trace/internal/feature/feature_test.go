package feature

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/internal/property"
	"github.com/telltale-privacy/telltale/trace"
)

// small is out, in, in, out, in at 0, 1, 1.5, 2 and 4 seconds.
var small = trace.Trace{
	Directions: []int8{1, -1, -1, 1, -1},
	Times:      []time.Duration{0, time.Second, 1500 * time.Millisecond, 2 * time.Second, 4 * time.Second},
}

func check(t *testing.T, features []float32, want map[int][]float32) {
	t.Helper()
	for at, values := range want {
		if !slices.EqualFunc(features[at:at+len(values)], values, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-3 }) {
			t.Errorf("from %d on: got %v, want %v", at, features[at:at+len(values)], values)
		}
	}
}

func TestKFPByHand(t *testing.T) {
	features := new(Visit).Load(small).KFP(nil)
	if len(features) != 175 {
		t.Fatalf("there are %d features", len(features))
	}
	check(t, features, map[int][]float32{
		0:   {2.5, 2, 2, 1.5, 2, 1, 1, 0, 0.6124, 2, 2, 1.25},
		12:  {1.25, 1.5, 2.75, 4, 0.5, 1, 1.5, 2, 1, 1.5, 2, 4},
		24:  {3, 2, 5, 3, 2, 3, 2},
		31:  {0, 2, 1.25, 0.8292, 1.5, 2.3333, 1.5, 1.2472, 2, 1.5, 0, 2, 2, 0.6, 0.4},
		138: {2, 5, 17.8624, 23, 10, 2, 2, 2, 0, 1, 0},
	})
}

func TestCUMULByHand(t *testing.T) {
	packets := trace.Trace{Directions: []int8{1, -1, 1}, Sizes: []int32{100, 900, 90}}
	check(t, new(Visit).Load(packets).CUMUL(nil), map[int][]float32{0: {2, 1, 190, 900, 100, 90}, 94: {-800, -790}, 103: {-710}})
}

func TestSelectingAQuantileIsSortingFirst(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.OneOf(rapid.Just(0.0), rapid.Float64Range(-5, 5)), 1, 60).Draw(t, "values")
		if want := quantile(slices.Sorted(slices.Values(values)), 0.75); selectQuantile(values, 0.75) != want {
			t.Fatalf("want %v", want)
		}
	})
}

func everything(v *Visit) []float32 {
	return v.Slots(v.CUMUL(v.KFP(v.Sizes(v.Timing(v.Order(v.Counts(v.Curve(nil))))))))
}

func TestAnyTraceHasAsManyFiniteFeatures(t *testing.T) {
	var v Visit
	size := len(everything(v.Load(trace.Trace{})))
	property.Check(t, func(t *rapid.T) {
		drawn := trace.Trace{Directions: rapid.SliceOfN(rapid.SampledFrom([]int8{1, -1}), 1, 70).Draw(t, "directions")}
		if n := drawn.Len(); rapid.Bool().Draw(t, "timed") {
			moment := rapid.Map(rapid.Int64Range(0, 1e15), func(n int64) time.Duration { return time.Duration(n) })
			drawn.Times = rapid.SliceOfN(moment, n, n).Draw(t, "times")
		}
		if n := drawn.Len(); rapid.Bool().Draw(t, "sized") {
			drawn.Sizes = rapid.SliceOfN(rapid.Int32Min(0), n, n).Draw(t, "sizes")
		}
		for _, variant := range []trace.Trace{drawn, Jitter(drawn, rand.New(rand.NewPCG(1, 1)))} {
			features := everything(v.Load(variant))
			if len(features) != size || slices.ContainsFunc(features, func(x float32) bool { return x-x != 0 }) {
				t.Fatalf("got %v", features)
			}
			if !slices.Equal(features, everything(new(Visit).Load(variant))) {
				t.Fatal("the features depend on the trace before")
			}
		}
	})
}
