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

var params = sync.OnceValue(func() []float32 {
	params := nn.RandomParams(rand.New(rand.NewPCG(1, 1)))
	for _, layer := range nn.Layers {
		weights := layer.Weights(params)
		for i := range weights {
			weights[i] *= 2.2
		}
	}
	return params
})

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
	for _, input := range a.inputs {
		r := reference{params: params()}
		a.vectors = append(a.vectors, r.forward(coding, input, nil).values...)
	}
	return a
}

func train(params, vectorGradients []float32, lengths ...int) answer {
	a := answer{coding: nn.Signs, inputs: Inputs(nn.Signs, lengths...), params: params, vectorGradients: vectorGradients}
	a.gradient = make([]float64, nn.ParamCount)
	var pack nn.Pack
	for i, input := range a.inputs {
		pack.Add(len(input))
		r := reference{params: params}
		vector := r.forward(a.coding, input, func(block int) []float32 {
			return mask(block, i+1, int(pack.Spans[block+1][i].Live))
		})
		for j := range vector.gradients {
			vector.gradients[j] = float64(vectorGradients[i*nn.VectorSize+j])
		}
		r.backward()
		a.vectors = append(a.vectors, vector.values...)
		for j, g := range r.gradient {
			a.gradient[j] += g
		}
	}
	return a
}

// mask returns an input's own dropout for its live rows, and the shared one for the rest.
func mask(block, owner, live int) []float32 {
	channels := nn.Output(block).Channels()
	own, shared := slices.Repeat([]float32{1}, live*channels), slices.Repeat([]float32{1}, nn.Lengths[block+1]*channels)
	nn.Drop(own, dropoutSeed, owner, block)
	nn.Drop(shared, dropoutSeed, 0, block)
	return append(own, shared[len(own):]...)
}
