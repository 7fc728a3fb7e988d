package recipe

import (
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/internal/nn/cpu"
	"github.com/telltale-privacy/telltale/internal/vec"
)

// tripletLoss returns the mean of max(0, cos(a, n) - cos(a, p) + margin) over vectors that come as
// anchor, positive and negative in turn, and writes its gradient.
func tripletLoss(vectors, gradients []float32) (loss float32) {
	triplets := len(vectors) / nn.VectorSize / 3
	share := 1 / float32(triplets)
	clear(gradients)
	var a, p, n [nn.VectorSize]float32
	for i := 0; i < 3*triplets; i += 3 {
		scaleA := vec.Normalize(a[:], vectorAt(vectors, i))
		scaleP := vec.Normalize(p[:], vectorAt(vectors, i+1))
		scaleN := vec.Normalize(n[:], vectorAt(vectors, i+2))
		near, far := vec.Dot(a[:], p[:]), vec.Dot(a[:], n[:])
		excess := far - near + paperMargin
		if excess <= 0 {
			continue
		}
		loss += share * excess
		forA, forP, forN := vectorAt(gradients, i), vectorAt(gradients, i+1), vectorAt(gradients, i+2)
		for k := range nn.VectorSize {
			forA[k] = share * scaleA * (n[k] - p[k] - (far-near)*a[k])
			forP[k] = share * scaleP * (near*p[k] - a[k])
			forN[k] = share * scaleN * (a[k] - far*n[k])
		}
	}
	return loss
}

const (
	temperature = 0.07
	smoothing   = 0.1 // the share of the softmax's target that is spread over all vectors
)

// A contrast is the supervised contrastive loss (Khosla et al., NeurIPS 2020): each vector should
// pick out the others of its class, by a softmax over its cosines to all others of the batch.
// It runs while a GPU waits, so it allocates nothing.
type contrast struct {
	n, stride    int       // the batch's size, and that rounded up for cpu.Multiply
	units, cross []float32 // the unit vectors, and their transpose
	pairs        []float32 // n rows of stride: cosines, then their exponentials, then their gradients
	scales, sums []float32
}

func newContrast(n int) *contrast {
	stride := cpu.Padded(n)
	return &contrast{
		n: n, stride: stride,
		units: make([]float32, stride*nn.VectorSize), cross: make([]float32, stride*nn.VectorSize),
		pairs: make([]float32, n*stride), scales: make([]float32, n), sums: make([]float32, n),
	}
}

func (c *contrast) row(i int) []float32 { return c.pairs[i*c.stride:][:c.n] }

// loss returns the mean loss and writes its gradient. Each class has two or more adjacent vectors.
func (c *contrast) loss(classes []int, vectors, gradients []float32) float32 {
	for i := range c.n {
		unit := vectorAt(c.units, i)
		c.scales[i] = vec.Normalize(unit, vectorAt(vectors, i))
		for k, x := range unit {
			c.cross[k*c.stride+i] = x
		}
	}
	cpu.Multiply(c.pairs, c.units, c.cross, c.n, nn.VectorSize, c.stride)

	var loss float64
	eachClassPair(classes, func(i, j int, share float32) {
		loss += float64((1 - smoothing) * share * (1 - c.row(i)[j]) / temperature)
	})
	even := 2 * smoothing / float32(c.n-1)
	loss -= float64(even * c.exponentiate())
	for i, sum := range c.sums {
		loss += math.Log(float64(sum))
		c.sums[i] = 1 / sum
	}

	// A cosine counts in the softmax of both its vectors.
	for i, own := range c.sums {
		row := c.row(i)
		for j, other := range c.sums[:len(row)] {
			row[j] = row[j]*(own+other) - even
		}
	}
	eachClassPair(classes, func(i, j int, share float32) { c.row(i)[j] -= 2 * share * (1 - smoothing) })
	cpu.Multiply(gradients, c.pairs, c.units, c.n, c.stride, nn.VectorSize)

	// Only the part across a vector changes its cosines.
	for i, scale := range c.scales {
		unit, gradient := vectorAt(c.units, i), vectorAt(gradients, i)
		along, factor := vec.Dot(unit, gradient), scale/(temperature*float32(c.n))
		for k, x := range unit {
			gradient[k] = (gradient[k] - along*x) * factor
		}
	}
	return float32(loss / float64(c.n))
}

// exponentiate replaces each cosine by exp((cosine-1)/temperature), and sums the rows. Leaving out
// the usual maximum of each row keeps the matrix symmetric, which halves the work.
// It returns the sum of the exponents below the diagonal.
func (c *contrast) exponentiate() (exponents float32) {
	clear(c.sums)
	for i := range c.n {
		row := c.row(i)
		var sum float32
		for j, cosine := range row[:i] {
			exponent := (cosine - 1) * (1 / temperature)
			e := vec.Exp(exponent)
			row[j], c.pairs[j*c.stride+i] = e, e
			sum, exponents = sum+e, exponents+exponent
			c.sums[j] += e
		}
		row[i], c.sums[i] = 0, sum
	}
	return exponents
}

// eachClassPair visits all ordered pairs within each class. The shares of one i add up to 1.
func eachClassPair(classes []int, visit func(i, j int, share float32)) {
	for first := 0; first < len(classes); {
		size := slices.IndexFunc(classes[first:], func(class int) bool { return class != classes[first] })
		if size < 0 {
			size = len(classes) - first
		}
		for i := first; i < first+size; i++ {
			for j := first; j < first+size; j++ {
				if i != j {
					visit(i, j, 1/float32(size-1))
				}
			}
		}
		first += size
	}
}
