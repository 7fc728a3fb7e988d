package discriminant

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// correlated returns the worst that shrinking leaves: features that are nearly all one, with a tenth on the diagonal.
func correlated(size int) matrix {
	rng := rand.New(rand.NewPCG(1, 1))
	loads := newMatrix(size, 32)
	for i := range size {
		loads.row(i)[0], loads.row(i)[1+rng.IntN(31)] = 0.94, 0.1
	}
	m := loads.times(loads.transposed())
	for i := range size {
		m.row(i)[i] += 0.1
	}
	return m
}

func TestInverseHoldsUpInFloat32(t *testing.T) {
	for _, size := range []int{32, 96, 1024} {
		product := correlated(size).inverse().times(correlated(size))
		for i := range size {
			product.row(i)[i]--
		}
		if worst := max(slices.Max(product.values), -slices.Min(product.values)); !(worst < 0.01) {
			t.Errorf("size %d: the product is %v off the identity", size, worst)
		}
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
	c, right := m.Compare(examples), [4]int{}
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
	c := m.Compare(examples)
	for i, class := range classes {
		if got, want := c.Candidates(i), m.Compare(examples[i:i+1]).Candidates(0); !slices.Equal(got, want) {
			t.Fatalf("example %d has the candidates %v, want %v", i, got, want)
		}
		if c.Learn(i, class); class < 0 {
			continue
		}
		for view, want := range m.project([][]float32{m.means.row(class)}).lengths {
			if got := m.lengths[class*len(views)+view]; math.Abs(float64(got/want-1)) > 1e-3 {
				t.Fatalf("class %d has the length %v in view %d, want %v", class, got, view, want)
			}
		}
	}
}

func BenchmarkInverse(b *testing.B) {
	m := correlated(608)
	b.Run("own", func(b *testing.B) {
		for b.Loop() {
			m.part(0, 0, m.rows, m.cols).inverse()
		}
	})
	b.Run("gonum", func(b *testing.B) {
		dense := mat.NewSymDense(m.rows, nil)
		for i, x := range m.values {
			dense.SetSym(i/m.cols, i%m.cols, float64(x))
		}
		for b.Loop() {
			var factors mat.Cholesky
			if !factors.Factorize(dense) || factors.InverseTo(new(mat.SymDense)) != nil {
				b.Fatal("it is not positive definite")
			}
		}
	})
}
