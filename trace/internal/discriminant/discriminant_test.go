package discriminant

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/telltale-privacy/telltale/internal/nn/cpu"
)

// correlated returns the worst that shrinking leaves: features that are nearly all one, with a tenth on the diagonal.
func correlated(size int) cpu.Matrix {
	rng := rand.New(rand.NewPCG(1, 1))
	loads, m := cpu.NewMatrix(32, size), cpu.NewMatrix(size, size)
	for i := range size {
		loads.Row(0)[i], loads.Row(1 + rng.IntN(31))[i] = 0.94, 0.1
	}
	m.SetProduct(loads.T(), loads)
	for i := range size {
		m.Row(i)[i] += 0.1
	}
	return m
}

func TestInverseHoldsUpInFloat32(t *testing.T) {
	for _, size := range []int{32, 96, 1024} {
		product, worst := whiten(correlated(size)).timesPrecision(correlated(size)), float32(0)
		for i := range size {
			product.Row(i)[i]--
			worst = max(worst, slices.Max(product.Row(i)), -slices.Min(product.Row(i)))
		}
		if !(worst < 0.01) {
			t.Errorf("size %d: the product is %v off the identity", size, worst)
		}
	}
}

// Features come in all units, and some never vary.
func TestDistancesIgnoreUnitsAndConstantFeatures(t *testing.T) {
	distances := func(change func(x []float32)) (all []float32) {
		rng, m := rand.New(rand.NewPCG(1, 2)), New(views[:2], 0)
		draw := func(class int) []float32 {
			x := example(rng, class)
			x[3], x[35] = 0, 0
			change(x)
			return x
		}
		for i := range 12 {
			m.Add(draw(i%4), i%4)
			m.Suppose(draw(i), draw(i))
		}
		m.Fit()
		c := m.Compare([][]float32{draw(0)}, 0)
		for class := range 4 {
			all = append(all, c.Distance(0, class, 0), c.Distance(0, class, 1))
		}
		return all
	}
	want := distances(func([]float32) {})
	got := distances(func(x []float32) { x[0], x[3], x[5], x[33], x[35] = 1e4*x[0], 7, 1e-3*x[5], 50*x[33], -2 })
	if !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a/b-1)) < 1e-3 }) {
		t.Errorf("got %v, want %v", got, want)
	}
}

var views = []View{{To: 40}, {To: 8}, {From: 8, To: 40, Metric: Cosine}, {To: 4, Metric: Euclidean}}

// example has a large noise that all features share, which only a covariance can take out.
func example(rng *rand.Rand, class int) []float32 {
	center, shared := rand.New(rand.NewPCG(0, uint64(class))), 5*rng.NormFloat64()
	x := make([]float32, 40)
	for i := range x {
		x[i] = float32(center.NormFloat64() + 0.3*rng.NormFloat64() + shared)
	}
	return x
}

func nearestIn(c *Comparison, i, view int) int {
	return slices.MinFunc(c.Candidates(i), func(a, b int) int {
		return int(math.Copysign(1, float64(c.Distance(i, a, view)-c.Distance(i, b, view))))
	})
}

func TestSharedNoiseIsTakenOut(t *testing.T) {
	const classes = 300 // so that candidates are searched for
	rng, m := rand.New(rand.NewPCG(1, 2)), New(views, 0)
	for i := range 4 * classes {
		m.Add(example(rng, i%classes), i%classes)
	}
	m.Fit()
	var examples [][]float32
	for class := range Block {
		examples = append(examples, example(rng, class))
	}
	c, right := m.Compare(examples, 0), [4]int{}
	for i := range examples {
		for view := range views {
			if nearestIn(c, i, view) == i {
				right[view]++
			}
		}
	}
	if right[0] < Block-2 || right[2] > right[0]-10 {
		t.Errorf("of %d, the views get %v right", Block, right)
	}
}

// Means move while a comparison goes on. Its distances and candidates must be those of a fresh one.
func TestAComparisonFollowsWhatIsLearned(t *testing.T) {
	rng, m := rand.New(rand.NewPCG(1, 2)), New(views, 0.1)
	for i := range 240 {
		m.Add(example(rng, i%120), i%120)
	}
	m.Fit()
	var examples [][]float32
	var classes []int
	for i := range Block {
		classes = append(classes, []int{120 + i/3, i % 5, -1}[i%3])
		examples = append(examples, example(rng, classes[i]))
	}
	c := m.Compare(examples, len(examples))
	for i, class := range classes {
		if got, want := c.Candidates(i), m.Compare(examples[i:i+1], 0).Candidates(0); !slices.Equal(got, want) {
			t.Fatalf("example %d has the candidates %v, want %v", i, got, want)
		}
		if c.Learn(i, class); class < 0 {
			continue
		}
		for view, want := range m.project([][]float32{m.mean(class)}).lengths {
			if got := m.lengths[class*len(views)+view]; math.Abs(float64(got/want-1)) > 1e-3 {
				t.Fatalf("class %d has the length %v in view %d, want %v", class, got, view, want)
			}
		}
	}
}

func BenchmarkInverse(b *testing.B) {
	m := correlated(608)
	b.Run("own", func(b *testing.B) {
		spent := cpu.NewMatrix(m.Rows, m.Cols)
		for b.Loop() {
			for i := range m.Rows {
				copy(spent.Row(i), m.Row(i))
			}
			whiten(spent)
		}
	})
	b.Run("gonum", func(b *testing.B) {
		dense := mat.NewSymDense(m.Rows, nil)
		for i := range m.Rows {
			for j, x := range m.Row(i) {
				dense.SetSym(i, j, float64(x))
			}
		}
		for b.Loop() {
			var factors mat.Cholesky
			if !factors.Factorize(dense) || new(mat.TriDense).InverseTri(factors.RawU()) != nil {
				b.Fatal("it is not positive definite")
			}
		}
	})
}
