// Package nntest defines the network's right answer in the plainest Go, and holds every device to it.
package nntest

import (
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/internal/nn"
)

// A node holds a row of values for each position, and their gradients.
type node struct {
	values, gradients []float64
	channels          int
}

func newNode(rows, channels int) node {
	return node{make([]float64, rows*channels), make([]float64, rows*channels), channels}
}

func (n node) rows() int { return len(n.values) / n.channels }

// A reference runs one input through the whole network, zero tail and all, in float64.
// Each layer leaves behind the function that takes gradients back through it.
type reference struct {
	params   []float32
	gradient []float64
	steps    []func()
}

// forward returns an input's vector. In training, mask returns the factors of a block's dropout.
func (r *reference) forward(coding nn.Coding, input []int8, mask func(block int) []float32) node {
	x := newNode(nn.InputSize, 1)
	for i, value := range input {
		x.values[i] = float64(value) * float64(coding.Unit())
	}
	for block := range nn.Blocks {
		activation := relu
		if block == 0 {
			activation = elu
		}
		for _, layer := range nn.Layers[2*block:][:2] {
			x = r.elementwise(r.convolve(x, layer, nn.Lead, x.rows()), activation)
		}
		x = r.pool(x)
		if mask != nil && block < nn.Blocks-1 {
			factors := mask(block)
			x = r.elementwise(x, func(i int, v float64) (float64, float64) { return v * float64(factors[i]), float64(factors[i]) })
		}
	}
	return r.convolve(x, nn.Dense, 0, 1)
}

// backward takes the gradient that the caller has put in the vector to the parameters.
func (r *reference) backward() {
	r.gradient = make([]float64, nn.ParamCount)
	for _, step := range slices.Backward(r.steps) {
		step()
	}
}

func (r *reference) convolve(x node, layer nn.Layer, lead, rows int) node {
	y := newNode(rows, layer.Out)
	biases := layer.Offset + layer.Size() - layer.Out
	// eachTerm visits each value of x with a row of y that it reaches, and the weights between them.
	eachTerm := func(visit func(in, out, weights int)) {
		for row := range rows {
			for tap := max(0, lead-row); tap < min(layer.Taps, x.rows()+lead-row); tap++ {
				for c := range layer.In {
					visit((row+tap-lead)*layer.In+c, row*layer.Out, layer.Offset+(tap*layer.In+c)*layer.Out)
				}
			}
		}
	}
	for i := range y.values {
		y.values[i] = float64(r.params[biases+i%layer.Out])
	}
	eachTerm(func(in, out, weights int) {
		value, sums := x.values[in], y.values[out:][:layer.Out]
		for c, weight := range r.params[weights:][:len(sums)] {
			sums[c] += value * float64(weight)
		}
	})
	r.steps = append(r.steps, func() {
		for i, g := range y.gradients {
			r.gradient[biases+i%layer.Out] += g
		}
		eachTerm(func(in, out, weights int) {
			value, sum, gradients := x.values[in], 0.0, y.gradients[out:][:layer.Out]
			params, paramGradients := r.params[weights:][:len(gradients)], r.gradient[weights:][:len(gradients)]
			for c, g := range gradients {
				sum += g * float64(params[c])
				paramGradients[c] += g * value
			}
			x.gradients[in] += sum
		})
	})
	return y
}

func (r *reference) pool(x node) node {
	y := newNode((x.rows()+nn.Stride-1)/nn.Stride, x.channels)
	lead := ((y.rows()-1)*nn.Stride + nn.Taps - x.rows()) / 2
	sources := make([]int, len(y.values))
	for i := range y.values {
		y.values[i] = math.Inf(-1)
		first := i/x.channels*nn.Stride - lead
		for row := max(first, 0); row < min(first+nn.Taps, x.rows()); row++ {
			if j := row*x.channels + i%x.channels; x.values[j] > y.values[i] {
				y.values[i], sources[i] = x.values[j], j
			}
		}
	}
	r.steps = append(r.steps, func() {
		for i, g := range y.gradients {
			x.gradients[sources[i]] += g
		}
	})
	return y
}

func (r *reference) elementwise(x node, f func(i int, v float64) (value, slope float64)) node {
	y, slopes := newNode(x.rows(), x.channels), make([]float64, len(x.values))
	for i, v := range x.values {
		y.values[i], slopes[i] = f(i, v)
	}
	r.steps = append(r.steps, func() {
		for i, g := range y.gradients {
			x.gradients[i] = g * slopes[i]
		}
	})
	return y
}

func relu(_ int, v float64) (value, slope float64) {
	if v > 0 {
		return v, 1
	}
	return 0, 0
}

func elu(_ int, v float64) (value, slope float64) {
	if v > 0 {
		return v, 1
	}
	return math.Expm1(v), math.Exp(v)
}
