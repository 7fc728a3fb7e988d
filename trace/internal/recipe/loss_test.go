package recipe

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/telltale-privacy/telltale/internal/nn"
)

// randomVectors share a part, as a young network's do, so that their cosines are not all near 0.
func randomVectors(n int) []float32 {
	rng := rand.New(rand.NewPCG(1, 2))
	vectors := make([]float32, n*nn.VectorSize)
	for i := range vectors {
		vectors[i] = float32(rng.NormFloat64()) + float32(i%3)
	}
	return vectors
}

func cosine(a, b []float32) float64 {
	var ab, aa, bb float64
	for i := range a {
		x, y := float64(a[i]), float64(b[i])
		ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
	}
	return ab / math.Sqrt(aa*bb)
}

// checkLoss compares a loss with its plain definition, and its gradient with finite differences.
func checkLoss(t *testing.T, n int, loss func(vectors, gradients []float32) float32, definition func(cos func(i, j int) float64) float64) {
	t.Helper()
	vectors := randomVectors(n)
	gradients := make([]float32, len(vectors))
	defined := func() float64 {
		return definition(func(i, j int) float64 { return cosine(vectorAt(vectors, i), vectorAt(vectors, j)) })
	}
	loss(vectors, gradients) // what one call leaves behind must not reach the next
	if got, want := float64(loss(vectors, gradients)), defined(); math.Abs(got-want) > 1e-4 || want == 0 {
		t.Fatalf("loss %v, want %v", got, want)
	}
	const h = 1.0 / 256
	for i := 0; i < len(vectors); i += 23 {
		x := vectors[i]
		vectors[i] = x + h
		above := defined()
		vectors[i] = x - h
		want := (above - defined()) / (2 * h)
		if vectors[i] = x; math.Abs(float64(gradients[i])-want) > 1e-6+1e-3*math.Abs(want) {
			t.Fatalf("gradient %d is %v, want %v", i, gradients[i], want)
		}
	}
}

func TestTripletLoss(t *testing.T) {
	const triplets = 12
	checkLoss(t, 3*triplets, tripletLoss, func(cos func(i, j int) float64) (loss float64) {
		for a := 0; a < 3*triplets; a += 3 {
			loss += max(0, cos(a, a+2)-cos(a, a+1)+0.1) / triplets
		}
		return loss
	})
}

func TestContrastiveLoss(t *testing.T) {
	classes := []int{0, 0, 0, 0, 1, 1, 1, 2, 2, 3, 3}
	c := newContrast(len(classes))
	loss := func(vectors, gradients []float32) float32 { return c.loss(classes, vectors, gradients) }
	checkLoss(t, len(classes), loss, func(cos func(i, j int) float64) (loss float64) {
		for i := range classes {
			var partition, all, own, peers float64
			for j := range classes {
				if j == i {
					continue
				}
				logit := cos(i, j) / temperature
				partition, all = partition+math.Exp(logit), all+logit
				if classes[i] == classes[j] {
					own, peers = own+logit, peers+1
				}
			}
			n := float64(len(classes))
			loss += (math.Log(partition) - (1-smoothing)*own/peers - smoothing*all/(n-1)) / n
		}
		return loss
	})
}

func BenchmarkContrastiveLoss(b *testing.B) {
	classes := make([]int, 160)
	for i := range classes {
		classes[i] = i / 4
	}
	c, vectors := newContrast(len(classes)), randomVectors(len(classes))
	gradients := make([]float32, len(vectors))
	b.ReportAllocs()
	for b.Loop() {
		c.loss(classes, vectors, gradients)
	}
}
