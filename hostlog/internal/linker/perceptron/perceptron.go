// Package perceptron runs and differentiates small networks of one width, on batches of items.
package perceptron

import (
	"math"
	"math/rand/v2"

	"github.com/telltale-privacy/telltale/hostlog/internal/scratch"
	"github.com/telltale-privacy/telltale/internal/nn/cpu"
	"github.com/telltale-privacy/telltale/internal/vec"
)

// Width is the number of units in every layer, which is what the matrix kernel computes at once.
const Width = 32

// blockItems is how many items a backward pass transposes at once.
const blockItems = 96

// A Network is a perceptron with rectified units. Each layer holds a row of Width weights for each of its inputs.
// The last input of a layer is always 1, so its row is the biases.
type Network [][]float32

// New returns a network with random weights. Of its last layer, only the first outputs are used.
func New(inputs, hiddenLayers, outputs int, random *rand.Rand) Network {
	n := make(Network, hiddenLayers+1)
	for i := range n {
		units, gain := Width-1, 1.0
		if i == hiddenLayers {
			units, gain = outputs, 0.3
		}
		n[i] = make([]float32, inputs*Width)
		for j := range n[i][:(inputs-1)*Width] {
			if j%Width < units {
				n[i][j] = float32(gain * random.NormFloat64() / math.Sqrt(float64(inputs)))
			}
		}
		inputs = Width
	}
	return n
}

// Zeros returns a network of the same shape, whose weights are all zero.
func (n Network) Zeros() Network {
	z := make(Network, len(n))
	for i, layer := range n {
		z[i] = make([]float32, len(layer))
	}
	return z
}

// A Pass holds what a network computes for a batch of items, a row for each. It can be reused for the next batch.
type Pass struct {
	items  int
	values [4][]float32 // the features, then the outputs of each layer
}

// Items returns the size of the batch.
func (p *Pass) Items() int { return p.items }

// Outputs returns what the last call of n.Forward did.
func (p *Pass) Outputs(n Network) []float32 { return p.values[len(n)] }

// Begin returns the features of a new batch, for the caller to fill in.
func (p *Pass) Begin(items, features int) []float32 {
	p.items, p.values[0] = items, scratch.Resized(p.values[0], items*features)
	return p.values[0]
}

// Forward returns a row of Width outputs for each item.
func (n Network) Forward(p *Pass) []float32 {
	if p.items == 0 {
		return nil
	}
	for i, layer := range n {
		out := scratch.Resized(p.values[i+1], p.items*Width)
		cpu.Multiply(out, p.values[i], layer, p.items, len(layer)/Width, Width)
		if p.values[i+1] = out; i+1 < len(n) {
			cpu.Rectify(out)
			for bias := Width - 1; bias < len(out); bias += Width {
				out[bias] = 1
			}
		}
	}
	return p.values[len(n)]
}

// A Backprop is the scratch of a backward pass.
type Backprop struct{ slopes, next, transposed, product []float32 }

// Begin returns the gradient of a batch's outputs, all zero, for the caller to fill in.
func (b *Backprop) Begin(items int) []float32 {
	b.slopes = scratch.Zeroed(b.slopes, items*Width)
	return b.slopes
}

// Backward adds the gradient of a pass to sum. It returns that of each item's first Width features.
func (n Network) Backward(sum Network, p *Pass, b *Backprop) []float32 {
	for i := len(n) - 1; i >= 0 && p.items > 0; i-- {
		in, inputs := p.values[i], len(n[i])/Width
		b.product = scratch.Resized(b.product, len(n[i]))
		for from := 0; from < p.items; from += blockItems { // a longer transpose would not stay in the cache
			items := min(blockItems, p.items-from)
			b.transposed = transpose(b.transposed, in[from*inputs:], items, inputs, items)
			cpu.Multiply(b.product, b.transposed, b.slopes[from*Width:], inputs, items, Width)
			vec.AddScaled(sum[i], 1, b.product)
		}

		b.transposed, b.next = transpose(b.transposed, n[i], min(inputs, Width), Width, Width), scratch.Resized(b.next, len(b.slopes))
		cpu.Multiply(b.next, b.slopes, b.transposed, p.items, Width, Width)
		if b.slopes, b.next = b.next, b.slopes; i > 0 {
			slopes := b.slopes[:len(in)]
			for j, value := range in { // without a branch, since half the units are off
				var on uint32
				if math.Float32bits(value)<<1 != 0 {
					on = 1
				}
				slopes[j] = math.Float32frombits(math.Float32bits(slopes[j]) & -on)
			}
			for bias := Width - 1; bias < len(slopes); bias += Width {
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
