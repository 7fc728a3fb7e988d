package nntest

import (
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/telltale-privacy/telltale/internal/nn"
)

// A sample is a small network, a batch for it, and what the reference makes of them.
type sample struct {
	network                     *nn.Network
	params, vectorGradients     []float32
	inputs                      [][]float32
	vectors, gradient, embedded []float64
}

func newSample(input nn.Shape, layers ...nn.Layer) sample {
	s := sample{network: nn.NewNetwork(input, layers...)}
	lengths := []int{0, 1, 7, input.Length / 4, input.Length / 3, input.Length / 2, input.Length - 9, input.Length, 30}
	values := randomValues(len(lengths) * input.Length * input.Width())
	for _, length := range lengths {
		s.inputs, values = append(s.inputs, values[:length*input.Width()]), values[length*input.Width():]
	}
	s.params, s.vectorGradients = randomParams(s.network), randomValues(len(lengths)*s.network.Output().Width())
	r := newReference(s.network, s.params)
	s.vectors, s.gradient = r.pass(widen(1, s.inputs...), s.vectorGradients)
	s.embedded = r.forward(widen(1, s.inputs...), false).values
	return s
}

// samples have every kind of layer between them. The first is long enough for several strips and parts.
var samples = sync.OnceValue(func() map[string]sample {
	return map[string]sample{
		"like DF": newSample(nn.Shape{Length: 610, Height: 1, Channels: 1},
			nn.Layer{Kind: nn.Conv, Out: 32, Taps: 8, Padding: nn.Same, Norm: true, Activation: nn.ELU},
			nn.Layer{Kind: nn.Conv, Out: 32, Taps: 8, Padding: nn.Same, Norm: true},
			nn.Layer{Kind: nn.MaxPool, Taps: 8, Stride: 4, Padding: nn.Same, Activation: nn.ELU, Dropout: 0.1},
			nn.Layer{Kind: nn.Conv, Out: 32, Taps: 11, Activation: nn.ReLU},
			nn.Layer{Kind: nn.MaxPool, Taps: 7, Stride: 6},
			nn.Layer{Kind: nn.Linear, Out: 64, Norm: true, Activation: nn.ReLU, Dropout: 0.5},
			nn.Layer{Kind: nn.Linear, Out: 32}),
		"like RF": newSample(nn.Shape{Length: 140, Height: 2, Channels: 1},
			nn.Layer{Kind: nn.Conv, Out: 32, Taps: 6, Padding: 1, Activation: nn.ReLU},
			nn.Layer{Kind: nn.MaxPool, Taps: 3, Stride: 3, Dropout: 0.1},
			nn.Layer{Kind: nn.Conv, Out: 64, Taps: 6, Padding: 1, Norm: true},
			nn.Layer{Kind: nn.MaxPool, Taps: 2, Stride: 2, Tall: true, Activation: nn.ReLU, Dropout: 0.1},
			nn.Layer{Kind: nn.Unstack},
			nn.Layer{Kind: nn.Conv, Out: 64, Taps: 3, Padding: 1, Norm: true, Activation: nn.ReLU, Dropout: 0.3},
			nn.Layer{Kind: nn.Conv, Out: 32, Taps: 1, Norm: true, Activation: nn.ReLU},
			nn.Layer{Kind: nn.Average}),
	}
})

// RunLayers holds a device that runs any network to the reference.
func RunLayers(t *testing.T, load func(*nn.Network, nn.State) (nn.Runner[float32], error), limits Limits) {
	for name, want := range samples() {
		t.Run(name, func(t *testing.T) {
			s := suite{T: t}
			run := func(threads int) (vectors, gradient, embedded []float32) {
				defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
				vectors, embedded = make([]float32, len(want.vectors)), make([]float32, len(want.vectors))
				runner, err := load(want.network, nn.State{Params: want.params})
				s.check(err)
				s.check(runner.Embed(want.inputs[:threads], embedded)) // what this leaves behind must not matter
				s.check(runner.Forward(want.inputs, dropoutSeed, vectors))
				s.check(runner.Backward(want.vectorGradients))
				s.check(runner.Embed(want.inputs, embedded))
				gradient, err = runner.Gradient()
				s.check(err)
				return vectors, gradient, embedded
			}
			vectors, gradient, embedded := run(1)
			// Normalizing by nine inputs magnifies rounding.
			s.within(5*limits.vector, relativeError(vectors, want.vectors), "vectors in training, inputs:", len(want.inputs))
			s.within(5*limits.vector, relativeError(embedded, want.embedded), "vectors by the running statistics, inputs:", len(want.inputs))
			eachTensor(want.network, func(name string, layer, from, to int) {
				s.within(limits.mixedGradient, relativeError(gradient[from:to], want.gradient[from:to]), name, layer)
			})
			if v, g, e := run(3); !slices.Equal(slices.Concat(v, g, e), slices.Concat(vectors, gradient, embedded)) {
				t.Error("one thread and three give different results")
			}
		})
	}
}
