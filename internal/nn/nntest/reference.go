// Package nntest defines a network's right answer in the plainest Go, and holds every device to it.
package nntest

import (
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/internal/nn"
)

// A node holds a whole batch's values, by input, position, height and channel, and their gradients.
type node struct {
	nn.Shape
	inputs            int
	values, gradients []float64
}

func newNode(inputs int, shape nn.Shape) node {
	size := inputs * shape.Length * shape.Width()
	return node{shape, inputs, make([]float64, size), make([]float64, size)}
}

// at returns the index of a first channel, or -1 outside the node.
func (n node) at(input, position, height int) int {
	if position < 0 || position >= n.Length || height < 0 || height >= n.Height {
		return -1
	}
	return ((input*n.Length+position)*n.Height + height) * n.Channels
}

func (n node) each(visit func(index, input, position, height int)) {
	for i := range len(n.values) / n.Channels {
		visit(i*n.Channels, i/n.Height/n.Length, i/n.Height%n.Length, i%n.Height)
	}
}

// A reference runs a batch through a network, zero tails and all, in float64.
// Each layer leaves behind the function that takes gradients back through it.
type reference struct {
	network                      *nn.Network
	params, gradient, statistics []float64 // the statistics are those of the last batch
	steps                        []func()
}

func newReference(network *nn.Network, params []float32) *reference {
	return &reference{network: network, params: widen(1, params)[0], statistics: make([]float64, network.StatisticCount)}
}

// pass goes forward and back.
func (r *reference) pass(inputs [][]float64, vectorGradients []float32) (vectors, gradient []float64) {
	y := r.forward(inputs, true)
	copy(y.gradients, widen(1, vectorGradients)[0])
	r.gradient = make([]float64, len(r.params))
	for _, step := range slices.Backward(r.steps) {
		step()
	}
	return y.values, r.gradient
}

func (r *reference) forward(inputs [][]float64, training bool) node {
	x, live := newNode(len(inputs), r.network.Layers[0].Input), make([][]nn.Range, len(inputs))
	for i, input := range inputs {
		copy(x.values[x.at(i, 0, 0):], input)
		live[i] = []nn.Range{{To: max(len(input)/x.Width(), 1)}}
	}
	r.steps = nil
	for _, l := range r.network.Layers {
		y := newNode(x.inputs, l.Output)
		switch l.Kind {
		case nn.Conv, nn.Linear:
			if r.multiply(y, x, &l); l.Norm {
				y = r.normalize(y, &l, training)
			}
			y = r.offset(y, &l)
		case nn.MaxPool:
			r.pool(y, x, &l)
		case nn.Average:
			r.move(y, x, 1/float64(x.Length), func(i int) int { return i/y.Width()/l.Input.Length*y.Width() + i%y.Width() })
		case nn.Unstack:
			r.move(y, x, 1, func(i int) int {
				row, channel := i/l.In, i%l.In
				return y.at(row/l.Input.Length, channel/y.Channels*l.Input.Length+row%l.Input.Length, 0) + channel%y.Channels
			})
		}
		for i := range live {
			live[i] = l.Reach(nil, live[i])
		}
		if x = r.activate(y, l.Activation); training && l.Dropout > 0 {
			x = r.drop(x, &l, live)
		}
	}
	return x
}

func (r *reference) multiply(y, x node, l *nn.Layer) {
	// eachTerm visits each value of x with the channels of y that it reaches, and the weights between them.
	eachTerm := func(visit func(in, out, weights int)) {
		y.each(func(out, input, position, height int) {
			for k := range l.Taps * l.KernelHeight() {
				in := x.at(input, position+k/l.KernelHeight()-l.Lead, height+k%l.KernelHeight()-l.KernelHeight()/2)
				if l.Kind == nn.Linear {
					in = x.at(input, 0, 0) + k*l.In
				}
				for c := 0; c < l.In && in >= 0; c++ {
					visit(in+c, out, l.Offset+(k*l.In+c)*l.Out)
				}
			}
		})
	}
	eachTerm(func(in, out, weights int) {
		value, sums := x.values[in], y.values[out:][:l.Out]
		for c, weight := range r.params[weights:][:len(sums)] {
			sums[c] += value * weight
		}
	})
	r.steps = append(r.steps, func() {
		eachTerm(func(in, out, weights int) {
			value, sum, gradients := x.values[in], 0.0, y.gradients[out:][:l.Out]
			params, paramGradients := r.params[weights:][:len(gradients)], r.gradient[weights:][:len(gradients)]
			for c, g := range gradients {
				sum += g * params[c]
				paramGradients[c] += g * value
			}
			x.gradients[in] += sum
		})
	})
}

// normalize leaves the scales and biases to offset. Outside training, it takes the statistics of the last batch.
func (r *reference) normalize(x node, l *nn.Layer, training bool) node {
	y, n := newNode(x.inputs, x.Shape), float64(len(x.values)/l.Out)
	mean := func(c int, of func(i int) float64) (sum float64) {
		for i := c; i < len(x.values); i += l.Out {
			sum += of(i)
		}
		return sum / n
	}
	for c := range l.Out {
		center, variance := r.statistics[l.Moments+c], r.statistics[l.Moments+l.Out+c]
		if training {
			center = mean(c, func(i int) float64 { return x.values[i] })
			variance = mean(c, func(i int) float64 { return (x.values[i] - center) * (x.values[i] - center) })
			r.statistics[l.Moments+c], r.statistics[l.Moments+l.Out+c] = center, variance*n/(n-1)
		}
		deviation := math.Sqrt(variance + nn.NormEpsilon)
		for i := c; i < len(x.values); i += l.Out {
			y.values[i] = (x.values[i] - center) / deviation
		}
		r.steps = append(r.steps, func() {
			common := mean(c, func(i int) float64 { return y.gradients[i] })
			along := mean(c, func(i int) float64 { return y.gradients[i] * y.values[i] })
			for i := c; i < len(x.values); i += l.Out {
				x.gradients[i] = (y.gradients[i] - common - along*y.values[i]) / deviation
			}
		})
	}
	return y
}

// offset applies a layer's scales, if it has them, and its biases.
func (r *reference) offset(x node, l *nn.Layer) node {
	biases := l.Offset + l.Taps*l.KernelHeight()*l.In*l.Out
	y := r.elementwise(x, func(i int, v float64) (value, slope float64) {
		if slope = 1; l.Norm {
			slope = r.params[biases+l.Out+i%l.Out]
		}
		return slope*v + r.params[biases+i%l.Out], slope
	})
	r.steps = append(r.steps, func() {
		for i, g := range y.gradients {
			if r.gradient[biases+i%l.Out] += g; l.Norm {
				r.gradient[biases+l.Out+i%l.Out] += g * x.values[i]
			}
		}
	})
	return y
}

func (r *reference) pool(y, x node, l *nn.Layer) {
	sources, heights := make([]int, len(y.values)), x.Height/y.Height
	y.each(func(out, input, position, height int) {
		for c := range y.Channels {
			y.values[out+c] = math.Inf(-1)
			for k := range l.Taps * heights {
				if in := x.at(input, position*l.Stride-l.Lead+k/heights, height+k%heights); in >= 0 && x.values[in+c] > y.values[out+c] {
					y.values[out+c], sources[out+c] = x.values[in+c], in+c
				}
			}
		}
	})
	r.steps = append(r.steps, func() {
		for i, g := range y.gradients {
			x.gradients[sources[i]] += g
		}
	})
}

// move adds each value of x, times a factor, to one of y.
func (r *reference) move(y, x node, factor float64, to func(i int) int) {
	for i, v := range x.values {
		y.values[to(i)] += factor * v
	}
	r.steps = append(r.steps, func() {
		for i := range x.gradients {
			x.gradients[i] = factor * y.gradients[to(i)]
		}
	})
}

func (r *reference) activate(x node, activation nn.Activation) node {
	return r.elementwise(x, func(_ int, v float64) (value, slope float64) {
		switch {
		case v > 0 || activation == nn.Identity:
			return v, 1
		case activation == nn.ELU:
			return math.Expm1(v), math.Exp(v)
		}
		return 0, 0
	})
}

// drop gives each input its own dropout in its live rows, and the shared one in the rest.
func (r *reference) drop(x node, l *nn.Layer, live [][]nn.Range) node {
	factors := slices.Repeat([]float32{1}, len(x.values))
	for row := range x.inputs * x.Length {
		input, position, owner := row/x.Length, row%x.Length, 0
		if slices.ContainsFunc(live[input], func(r nn.Range) bool { return r.From <= position && position < r.To }) {
			owner = input + 1
		}
		nn.Drop(factors[row*x.Width():][:x.Width()], l.Mask(dropoutSeed, owner, position))
	}
	return r.elementwise(x, func(i int, v float64) (value, slope float64) { return v * float64(factors[i]), float64(factors[i]) })
}

func (r *reference) elementwise(x node, f func(i int, v float64) (value, slope float64)) node {
	y, slopes := newNode(x.inputs, x.Shape), make([]float64, len(x.values))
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
