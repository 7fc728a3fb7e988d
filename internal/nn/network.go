// Package nn describes neural networks as short lists of layers, and what a device must do to run them.
//
// Values are stored channels last, a row for each position. Package nntest defines the right answer.
// Package cpu runs any network fast, and package cuda runs [Extractor].
package nn

import (
	"math"
	"math/rand/v2"
	"slices"
)

// A Kind is what a layer does with its input.
type Kind int

// The kinds of layer.
const (
	// Conv is a convolution along the positions. In an input of height 2, its kernel is 3 high, with padding.
	Conv Kind = iota
	// MaxPool takes the largest value of each window.
	MaxPool
	// Linear connects every value of its input to each of its outputs.
	Linear
	// Average takes the mean over all positions.
	Average
	// Unstack lays the second half of the channels after the first, for an output twice as long.
	Unstack
)

// An Activation is a rising function of one value. So it may follow a pool in place of preceding it, for less work.
type Activation int

// The activations.
const (
	Identity Activation = iota
	ReLU
	ELU
)

// Same is the padding that gives an output for every Stride inputs, with the odd row at the end, as in Keras.
const Same = -1

// Batch normalization has PyTorch's settings.
const (
	NormEpsilon  = 1e-5
	NormMomentum = 0.1
)

// A Shape is the size of a layer's input or output.
type Shape struct{ Length, Height, Channels int }

// Width returns the number of values at one position: the channels at each height in turn.
func (s Shape) Width() int { return s.Height * s.Channels }

// A Layer does what its kind says, and then applies batch normalization, an activation and dropout, if it has them.
type Layer struct {
	Kind       Kind
	Out        int  // channels; for Conv and Linear, which need a multiple of 32
	Taps       int  // the length of a window, for Conv and MaxPool; a pool's is at most 8
	Stride     int  // between the windows of a pool
	Padding    int  // rows at each end of the input, or Same
	Tall       bool // a pool's window covers the whole height
	Norm       bool // for Conv and Linear, whose biases then come after it
	Activation Activation
	Dropout    float64 // the share of values that training drops

	// NewNetwork sets the rest, and Out, Taps and Stride where they follow from the kind.
	Input, Output Shape
	In            int // channels
	Lead          int // how far before position 0 the first window begins
	Offset        int // where the weights begin among the parameters; biases and scales follow them
	Moments       int // where the running means begin among the statistics; the variances follow them
	masks         int // how many earlier layers have dropout
}

// A Network is layers, each of which reads the one before. The last has one position.
type Network struct {
	Layers                     []Layer
	ParamCount, StatisticCount int
}

// NewNetwork works out the shapes of the layers, and the places of their parameters. The first layer is a convolution.
func NewNetwork(input Shape, layers ...Layer) *Network {
	n, masks := &Network{Layers: slices.Clone(layers)}, 0
	for i := range n.Layers {
		l := &n.Layers[i]
		l.fit(input)
		l.Offset, l.Moments, l.masks = n.ParamCount, n.StatisticCount, masks
		input, n.ParamCount = l.Output, n.ParamCount+l.Size()
		if l.Norm {
			n.StatisticCount += 2 * l.Out
		}
		if l.Dropout > 0 {
			masks++
		}
	}
	return n
}

func (l *Layer) fit(input Shape) {
	l.Input, l.Output, l.In, l.Stride = input, input, input.Channels, max(l.Stride, 1)
	switch l.Kind {
	case Conv, MaxPool:
		l.Output.Length, l.Lead = (input.Length+2*l.Padding-l.Taps)/l.Stride+1, l.Padding
		if l.Padding == Same {
			l.Output.Length = (input.Length + l.Stride - 1) / l.Stride
			l.Lead = ((l.Output.Length-1)*l.Stride + l.Taps - input.Length) / 2
		}
		if l.Tall {
			l.Output.Height = 1
		}
	case Linear:
		l.Taps, l.Output.Length, l.Output.Height = input.Length*input.Height, 1, 1
	case Average:
		l.Output.Length = 1
	case Unstack:
		l.Output.Length, l.Output.Channels = 2*input.Length, input.Channels/2
	}
	if l.Learns() {
		l.Output.Channels = l.Out
	}
	l.Out = l.Output.Channels
}

// Output returns the shape of the last layer's output.
func (n *Network) Output() Shape { return n.Layers[len(n.Layers)-1].Output }

// Learns reports whether the layer has parameters.
func (l *Layer) Learns() bool { return l.Kind == Conv || l.Kind == Linear }

// KernelHeight returns the height of a convolution's kernel, and 1 for other layers.
func (l *Layer) KernelHeight() int { return 2*l.Output.Height - 1 }

func (l *Layer) weightCount() int { return l.Taps * l.KernelHeight() * l.In * l.Out }

// Size returns the number of parameters.
func (l *Layer) Size() int {
	switch {
	case !l.Learns():
		return 0
	case l.Norm:
		return l.weightCount() + 2*l.Out
	}
	return l.weightCount() + l.Out
}

// Weights returns the layer's weights, indexed by tap, height in the kernel, input channel and output channel.
func (l *Layer) Weights(params []float32) []float32 { return params[l.Offset:][:l.weightCount()] }

// Biases returns the layer's biases.
func (l *Layer) Biases(params []float32) []float32 { return params[l.Offset+l.weightCount():][:l.Out] }

// Scales returns the factors of the layer's batch normalization.
func (l *Layer) Scales(params []float32) []float32 {
	return params[l.Offset+l.weightCount()+l.Out:][:l.Out]
}

// Fans returns the number of weights that lead to one output, and from one input.
func (l *Layer) Fans() (in, out float64) {
	if l.Kind == Linear {
		return float64(l.Taps * l.In), float64(l.Out)
	}
	return float64(l.weightCount() / l.Out), float64(l.weightCount() / l.In)
}

// An Initializer draws one of a layer's first weights.
type Initializer func(l *Layer, rng *rand.Rand) float64

// PyTorch draws weights as PyTorch does by default.
func PyTorch(l *Layer, rng *rand.Rand) float64 {
	in, _ := l.Fans()
	return (2*rng.Float64() - 1) / math.Sqrt(in)
}

// Glorot draws weights as Keras does by default (Glorot and Bengio, 2010).
func Glorot(l *Layer, rng *rand.Rand) float64 {
	in, out := l.Fans()
	return (2*rng.Float64() - 1) * math.Sqrt(6/(in+out))
}

// RandomParams returns the parameters of an untrained network: drawn weights, biases of 0 and scales of 1.
func (n *Network) RandomParams(draw Initializer, rng *rand.Rand) []float32 {
	params := make([]float32, n.ParamCount)
	for i := range n.Layers {
		l := &n.Layers[i]
		if !l.Learns() {
			continue
		}
		weights := l.Weights(params)
		for j := range weights {
			weights[j] = float32(draw(l, rng))
		}
		if l.Norm {
			copy(l.Scales(params), slices.Repeat([]float32{1}, l.Out))
		}
	}
	return params
}
