package learned

import (
	"math"
	"math/rand/v2"

	"github.com/telltale-privacy/telltale/hostlog/internal/scratch"
	"github.com/telltale-privacy/telltale/internal/nn/cpu"
	"github.com/telltale-privacy/telltale/internal/vec"
)

// width is the number of units in every layer, which is what the matrix kernel computes at once.
const width = 32

// A network is a perceptron with rectified units. Each layer holds a row of width weights for each of its inputs.
// The last input of a layer is always 1, so its row is the biases.
type network [][]float32

// newNetwork returns a network with random weights. Of its last layer, only the first outputs are used.
func newNetwork(inputs, hiddenLayers, outputs int, random *rand.Rand) network {
	n := make(network, hiddenLayers+1)
	for i := range n {
		units, gain := width-1, 1.0
		if i == hiddenLayers {
			units, gain = outputs, 0.3
		}
		n[i] = make([]float32, inputs*width)
		for j := range n[i][:(inputs-1)*width] {
			if j%width < units {
				n[i][j] = float32(gain * random.NormFloat64() / math.Sqrt(float64(inputs)))
			}
		}
		inputs = width
	}
	return n
}

// zeros returns a network of the same shape, whose weights are all zero.
func (n network) zeros() network {
	z := make(network, len(n))
	for i, layer := range n {
		z[i] = make([]float32, len(layer))
	}
	return z
}

// A pass holds what a network computes for a batch of items, a row for each. It can be reused for the next batch.
type pass struct {
	items  int
	values [4][]float32 // the features, then the outputs of each layer
}

var passes scratch.Pool[pass]

// begin returns the features of a new batch, for the caller to fill in.
func (p *pass) begin(items, features int) []float32 {
	p.items, p.values[0] = items, scratch.Resized(p.values[0], items*features)
	return p.values[0]
}

// forward returns a row of width outputs for each item.
func (n network) forward(p *pass) []float32 {
	if p.items == 0 {
		return nil
	}
	for i, layer := range n {
		out := scratch.Resized(p.values[i+1], p.items*width)
		cpu.Multiply(out, p.values[i], layer, p.items, len(layer)/width, width)
		if p.values[i+1] = out; i+1 < len(n) {
			cpu.Rectify(out)
			for bias := width - 1; bias < len(out); bias += width {
				out[bias] = 1
			}
		}
	}
	return p.values[len(n)]
}

// A backprop is the scratch of a backward pass.
type backprop struct{ slopes, next, transposed, product []float32 }

// begin returns the gradient of a batch's outputs, all zero, for the caller to fill in.
func (b *backprop) begin(items int) []float32 {
	b.slopes = scratch.Zeroed(b.slopes, items*width)
	return b.slopes
}

// backward adds the gradient of a pass to sum. It returns that of each item's first width features.
func (n network) backward(sum network, p *pass, b *backprop) []float32 {
	for i := len(n) - 1; i >= 0 && p.items > 0; i-- {
		in, inputs := p.values[i], len(n[i])/width
		b.product = scratch.Resized(b.product, len(n[i]))
		for from := 0; from < p.items; from += pairBatch { // a longer transpose would not stay in the cache
			items := min(pairBatch, p.items-from)
			b.transposed = transpose(b.transposed, in[from*inputs:], items, inputs, items)
			cpu.Multiply(b.product, b.transposed, b.slopes[from*width:], inputs, items, width)
			vec.AddScaled(sum[i], 1, b.product)
		}

		b.transposed, b.next = transpose(b.transposed, n[i], min(inputs, width), width, width), scratch.Resized(b.next, len(b.slopes))
		cpu.Multiply(b.next, b.slopes, b.transposed, p.items, width, width)
		if b.slopes, b.next = b.next, b.slopes; i > 0 {
			slopes := b.slopes[:len(in)]
			for j, value := range in { // without a branch, since half the units are off
				slopes[j] = math.Float32frombits(math.Float32bits(slopes[j]) & -oneIf(math.Float32bits(value)<<1 != 0))
			}
			for bias := width - 1; bias < len(slopes); bias += width {
				slopes[bias] = 0
			}
		}
	}
	return b.slopes
}

// transpose returns the transpose of the first rows of a matrix, in the memory of to, with its rows stride apart.
func transpose(to, matrix []float32, rows, columns, stride int) []float32 {
	to = scratch.Zeroed(to, columns*stride)
	for row := range rows {
		for column, value := range matrix[row*columns:][:columns] {
			to[column*stride+row] = value
		}
	}
	return to
}
