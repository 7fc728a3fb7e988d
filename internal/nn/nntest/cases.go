package nntest

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/telltale-privacy/telltale/internal/nn"
)

// Params returns random parameters that keep the input's signal alive through all layers.
// With the usual first draw the biases drown it, and any two vectors would agree.
func Params() []float32 { return slices.Clone(params()) }

var params = sync.OnceValue(func() []float32 { return randomParams(nn.Extractor) })

func randomParams(network *nn.Network) []float32 {
	rng := rand.New(rand.NewPCG(1, 1))
	params := network.RandomParams(func(l *nn.Layer, rng *rand.Rand) float64 { return 2.2 * nn.PyTorch(l, rng) }, rng)
	for _, l := range network.Layers {
		for c := 0; c < l.Out && l.Learns(); c++ {
			if l.Biases(params)[c] = float32(nn.PyTorch(&l, rng)); l.Norm {
				l.Scales(params)[c] = float32(0.7 + 0.5*rng.NormFloat64()) // some are negative
			}
		}
	}
	return params
}

// positiveParams returns parameters whose weights are all positive after the first layer.
func positiveParams() []float32 {
	params := Params()
	for _, layer := range nn.Layers[1:] {
		weights := layer.Weights(params)
		for i, w := range weights {
			weights[i] = max(w, -w) / float32(math.Sqrt(float64(layer.Taps*layer.In)))
		}
	}
	return params
}

// Inputs returns random inputs of the given lengths.
func Inputs(coding nn.Coding, lengths ...int) [][]int8 {
	rng := rand.New(rand.NewPCG(2, 2))
	inputs := make([][]int8, len(lengths))
	for i, length := range lengths {
		for range length {
			value := int8(rng.IntN(81) - 40)
			if coding == nn.Signs {
				value = []int8{1, -1, -1, -1}[rng.IntN(4)]
			}
			inputs[i] = append(inputs[i], value)
		}
	}
	return inputs
}

func randomValues(n int) []float32 {
	rng := rand.New(rand.NewPCG(3, 3))
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(rng.NormFloat64())
	}
	return values
}

// An answer is what the reference makes of some inputs.
type answer struct {
	coding                  nn.Coding
	inputs                  [][]int8
	params, vectorGradients []float32
	vectors, gradient       []float64
}

const dropoutSeed = 7

// The reference is slow, so all devices share its answers.
var (
	embedded = sync.OnceValue(func() []answer {
		return []answer{embed(nn.Signs, 2, 1234, nn.InputSize), embed(nn.Sixteenths, 777)}
	})
	mixedSigns = sync.OnceValue(func() answer { return train(params(), randomValues(2*nn.VectorSize), 41, 2050) })
	// With terms of mixed signs, a rounding that changes which row of a window is the largest shows
	// in full. Where all terms have one sign it hardly matters, so this case can be held to a tight limit.
	oneSign = sync.OnceValue(func() answer {
		return train(positiveParams(), slices.Repeat([]float32{1}, 2*nn.VectorSize), 300, 700)
	})
)

func embed(coding nn.Coding, lengths ...int) answer {
	a := answer{coding: coding, inputs: Inputs(coding, lengths...)}
	a.vectors = newReference(nn.Extractor, params()).forward(widen(coding.Unit(), a.inputs...), false).values
	return a
}

func train(params, vectorGradients []float32, lengths ...int) answer {
	a := answer{coding: nn.Signs, inputs: Inputs(nn.Signs, lengths...), params: params, vectorGradients: vectorGradients}
	a.vectors, a.gradient = newReference(nn.Extractor, params).pass(widen(1, a.inputs...), vectorGradients)
	return a
}

func widen[T int8 | float32](unit float32, rows ...[]T) [][]float64 {
	wide := make([][]float64, len(rows))
	for i, row := range rows {
		for _, x := range row {
			wide[i] = append(wide[i], float64(x)*float64(unit))
		}
	}
	return wide
}
