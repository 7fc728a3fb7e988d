package forest

import (
	"context"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/internal/property"
)

// blobs has classes that differ in the first tenth of their features.
func blobs(seed uint64, n, features, classes int) (rows [][]float32, labels []int) {
	rng := rand.New(rand.NewPCG(seed, 0))
	for i := range n {
		center := rand.New(rand.NewPCG(0, uint64(i%classes)))
		row := make([]float32, features)
		for j := range row {
			if row[j] = float32(rng.NormFloat64()); j < features/10 {
				row[j] += float32(3 * center.NormFloat64())
			}
		}
		rows, labels = append(rows, row), append(labels, i%classes)
	}
	return rows, labels
}

func votes(t rapid.TB, f *Forest, rows [][]float32, classes int) (all [][]float32) {
	leaves, err := f.Leaves(context.Background(), rows)
	if err != nil {
		t.Fatal(err)
	}
	for _, l := range leaves {
		all = append(all, make([]float32, classes))
		f.Vote(l, all[len(all)-1])
	}
	return all
}

func grow(t rapid.TB, rows [][]float32, classes []int, options Options) *Forest {
	f, err := Grow(context.Background(), rows, classes, options)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestForestsFindTheFeaturesThatMatter(t *testing.T) {
	rows, labels := blobs(1, 200, 100, 10)
	test, want := blobs(2, 200, 100, 10)
	for _, extra := range []bool{false, true} {
		right := 0
		for i, v := range votes(t, grow(t, rows, labels, Options{Trees: 100, Extra: extra}), test, 10) {
			right += int(one(v[want[i]] == slices.Max(v)))
		}
		if right < 190 {
			t.Errorf("extra %v: %d of 200 are right", extra, right)
		}
	}
}

// An extra tree sees every row, so a row's votes are the classes of the rows that equal it.
func TestTreesAreGrownInFull(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		value := rapid.SampledFrom([]float32{-1e30, -1, 0, 1e-40, 1, 1.0000001, 7})
		rows := rapid.SliceOfN(rapid.SliceOfN(value, 3, 3), 1, 40).Draw(t, "rows")
		labels := rapid.SliceOfN(rapid.IntRange(0, 3), len(rows), len(rows)).Draw(t, "labels")
		for i, got := range votes(t, grow(t, rows, labels, Options{Trees: 1, Extra: true}), rows, 4) {
			var alike, agree float32
			for j := range rows {
				if slices.Equal(rows[i], rows[j]) {
					alike, agree = alike+1, agree+float32(one(labels[i] == labels[j]))
				}
			}
			if got[labels[i]] != agree/alike {
				t.Fatalf("row %d has the votes %v, want %v of %v", i, got, agree, alike)
			}
		}
	})
}

// drawNode returns a grower for one feature, with the runs of a root whose items have random weights.
func drawNode(t *rapid.T, mostRows int) (*grower, *bundle) {
	rows := rapid.SliceOfN(rapid.SliceOfN(rapid.Float32Range(-9, 9), lanes, lanes), 2, mostRows).Draw(t, "rows")
	data, _ := newTable(t.Context(), rows, rapid.SliceOfN(rapid.IntRange(0, 3), len(rows), len(rows)).Draw(t, "labels"))
	g, d, features := newGrower(data, false), new(deal), make([]int32, lanes)
	for lane := range features {
		features[lane] = int32(lane)
	}
	_ = d.shuffle(t.Context(), data, features, g.rng)
	for _, it := range data.byClass {
		g.items = append(g.items, item{it.row, it.class, rapid.Int32Range(1, 70_000).Draw(t, "weight")})
	}
	g.count(g.items)
	return g, &d.bundles[0]
}

// purityAt follows the definition. It is NaN if a side is empty.
func purityAt(items []item, b *bundle, lane int, limit uint16) (purity float64) {
	var sides [2][4]float64
	for _, it := range items {
		sides[one(b.rows[it.row][lane] > limit)][it.class] += float64(it.weight)
	}
	for _, side := range sides {
		purity += floats.Dot(side[:], side[:]) / floats.Sum(side[:])
	}
	return purity
}

// A small node finds the purest split of each feature, and a large one finds some split wherever there is one.
func TestNodesFindTheirSplits(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		g, b := drawNode(t, 3*thresholds)
		g.try(b, g.items)
		for lane, got := range g.splits.purities {
			want := 0.0
			for limit := range uint16(len(g.items)) {
				if purity := purityAt(g.items, b, lane, limit); purity > want {
					want = purity
				}
			}
			if want > 0 && len(g.items) > thresholds {
				want = purityAt(g.items, b, lane, uint16(g.splits.limits[lane]))
			}
			if !(math.Abs(float64(got)-want) <= 1e-6*want) {
				t.Fatalf("lane %d has the purity %v, want %v", lane, got, want)
			}
		}
	})
}

func TestKernelsEqualTheirTwins(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		g, b := drawNode(t, 40)
		for row := range b.rows {
			b.rows[row][0] = rapid.Uint16().Draw(t, "rank")
		}
		var got, want struct {
			low, high ranks
			splits    splits
		}
		bounds(&got.low, &got.high, b.rows, g.items)
		boundsGo(&want.low, &want.high, b.rows, g.items)
		purest(&got.splits, b.rows, g.items, g.runs, b.rows)
		if purestGo(&want.splits, b.rows, g.items, g.runs, b.rows); got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestAForestDependsOnItsSeedAlone(t *testing.T) {
	rows, labels := blobs(1, 100, 20, 4)
	on := func(cores int, seed uint64) *Forest {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		return grow(t, rows, labels, Options{Trees: 20, Seed: seed})
	}
	if !reflect.DeepEqual(on(1, 1), on(5, 1)) || reflect.DeepEqual(on(1, 1), on(1, 2)) {
		t.Error("the cores matter, or the seed does not")
	}
}

func BenchmarkGrow(b *testing.B) {
	rows, labels := blobs(1, 1440, 175, 20)
	for b.Loop() {
		grow(b, rows, labels, Options{Trees: 100})
	}
}

func TestARowIsItsOwnNearestNeighbor(t *testing.T) {
	rows, labels := blobs(1, 100, 100, 4)
	f := grow(t, rows, labels, Options{Trees: 50})
	index, err := f.Index(t.Context(), rows)
	if err != nil {
		t.Fatal(err)
	}
	leaves, _ := f.Leaves(t.Context(), rows)
	for i, l := range leaves {
		if nearest := index.Nearest(l, 2); !slices.Equal(leaves[nearest[0]], l) || labels[nearest[1]] != labels[i] {
			t.Errorf("row %d has the neighbors %v", i, nearest)
		}
	}
}

func BenchmarkLeaves(b *testing.B) {
	rows, labels := blobs(1, 2500, 1200, 500)
	f := grow(b, rows, labels, Options{Trees: 200, Extra: true})
	for b.Loop() {
		if _, err := f.Leaves(b.Context(), rows); err != nil {
			b.Fatal(err)
		}
	}
}
