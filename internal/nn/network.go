// Package nn defines the extractor's network, and what a device must do to run it.
//
// The network is that of Triplet Fingerprinting (Sirinam et al., CCS 2019): four blocks of two
// width-8 convolutions and a max-pool, then a dense layer. Activations are stored channels last,
// a row for each position. Package nntest defines the right answer; packages cpu and cuda are fast.
package nn

import (
	"math"
	"math/rand/v2"
)

const (
	// InputSize is how many values the network looks at. Zeros follow a shorter input.
	InputSize = 5000
	// VectorSize is the length of the network's output.
	VectorSize = 64
	// Blocks is the number of blocks. Block b holds Layers[2b] and Layers[2b+1].
	Blocks = 4
	// Taps is the width of a convolution, and of a pool's window.
	Taps = 8
	// Lead is how many of a convolution's taps lie before its own position.
	Lead = 3
	// Stride is the step between the windows of a pool.
	Stride = 4
)

var (
	// Lengths holds the number of positions in each block, and then in the dense layer's input.
	Lengths = [Blocks + 1]int{InputSize, 1250, 313, 79, 20}
	// PoolLeads holds how far before position 0 the first window of each block's pool begins.
	PoolLeads = [Blocks]int{2, 3, 3, 2}
	// Layers holds the eight convolutions and then the dense layer.
	Layers = layOut()
	// Dense is the last of Layers. It is a convolution as wide as its input.
	Dense = Layers[2*Blocks]
	// ParamCount is the number of weights and biases in all.
	ParamCount = Dense.Offset + Dense.Size()
)

// A Layer locates one layer in a flat slice of parameters, or of their gradients.
type Layer struct {
	Taps, In, Out int
	Offset        int // the weights begin here, and the biases follow them
}

// Size returns the number of weights and biases.
func (l Layer) Size() int { return (l.Taps*l.In + 1) * l.Out }

// Weights returns the layer's weights, indexed by tap, input channel and output channel.
func (l Layer) Weights(params []float32) []float32 {
	return params[l.Offset:][:l.Size()-l.Out]
}

// Biases returns the layer's biases.
func (l Layer) Biases(params []float32) []float32 {
	return params[l.Offset+l.Size()-l.Out:][:l.Out]
}

func layOut() (layers [2*Blocks + 1]Layer) {
	in, count := 1, 0
	for i, out := range [...]int{32, 32, 64, 64, 128, 128, 256, 256, VectorSize} {
		layers[i] = Layer{Taps: Taps, In: in, Out: out, Offset: count}
		if i == 2*Blocks {
			layers[i].Taps = Lengths[Blocks]
		}
		in, count = out, count+layers[i].Size()
	}
	return layers
}

// RandomParams returns an untrained network's parameters, drawn as PyTorch draws them.
func RandomParams(rng *rand.Rand) []float32 {
	params := make([]float32, 0, ParamCount)
	for _, l := range Layers {
		bound := 1 / math.Sqrt(float64(l.Taps*l.In))
		for range l.Size() {
			params = append(params, float32(bound*(2*rng.Float64()-1)))
		}
	}
	return params
}

// A Coding says what the bytes of an input mean.
type Coding int

const (
	// Signs are +1 or -1, never 0, which lets a device look the first block up in tables.
	Signs Coding = iota
	// Sixteenths are any values, in units of 1/16.
	Sixteenths
)

// Unit returns the value of the byte 1.
func (c Coding) Unit() float32 {
	if c == Sixteenths {
		return 1.0 / 16
	}
	return 1
}
