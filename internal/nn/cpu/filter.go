package cpu

import "github.com/telltale-privacy/telltale/internal/nn"

// A filter is a convolution's weights, as those of one along the positions alone, between whole rows.
type filter struct {
	*nn.Layer
	in, out int       // the widths of the rows
	weights []float32 // by tap, in and out, for whole tiles of taps
	biases  []float32 // zeros under batch normalization
}

func newConvolution(k *kernels, l *nn.Layer) operation {
	f := filter{Layer: l, in: l.Input.Width(), out: l.Output.Width()}
	switch {
	case f.in%32 != 0:
		return &narrowConvolution{f}
	case k.direct:
		return &directConvolution{filter: f, layout: layout{tileRows: 1, gap: l.Taps - 1, strip: 192}}
	}
	groups := wholeTiles(l.Taps)
	return &convolution{filter: f, layout: layout{tileRows: tile, gap: groups - 1, strip: 96}, groups: groups}
}

func (f *filter) size() int { return wholeTiles(f.Taps) * tile * f.in * f.out }

// eachBlock pairs the layer's weights with the filter's. With a height of 2, some serve twice.
func (f *filter) eachBlock(params, weights []float32, visit func(params, weights []float32)) {
	height := f.Input.Height
	if height == 1 {
		visit(params, weights[:len(params)])
		return
	}
	for row := range f.Taps * f.in {
		tap, from, channel := row/f.in, row%f.in/f.In, row%f.In
		for to := range height {
			own := (tap*f.KernelHeight()+from-to+height-1)*f.In + channel
			visit(params[own*f.Out:][:f.Out], weights[row*f.out+to*f.Out:][:f.Out])
		}
	}
}

func (f *filter) pack(w *worker) {
	if f.weights == nil {
		f.weights, f.biases = make([]float32, f.size()), make([]float32, f.out)
	}
	f.eachBlock(f.Weights(w.state.Params), f.weights, func(params, weights []float32) { copy(weights, params) })
	for at := 0; at < f.out && !f.Norm; at += f.Out {
		copy(f.biases[at:], f.Biases(w.state.Params))
	}
}

func (f *filter) collect(e *engine, parts []part) { f.setGradient(e, sumWeights(e, parts)) }

// sumWeights adds up the parts' gradients of the weights, in the first.
func sumWeights(e *engine, parts []part) []float32 {
	total := parts[0].weights
	e.eachChunk(len(total), func(from, to int) {
		for _, p := range parts[1:] {
			e.add(total[from:to], p.weights[from:to])
		}
	})
	return total
}

func (f *filter) setGradient(e *engine, total []float32) {
	gradient := f.Weights(e.gradient)
	clear(gradient)
	f.eachBlock(gradient, total, e.add)
}

// A narrowConvolution is a first layer. With so few channels, it is one product whose rows overlap.
type narrowConvolution struct{ filter }

func (c *narrowConvolution) packBack(*worker) {}

func (c *narrowConvolution) inputs(w *worker, before *stage, r run) []float32 {
	window := resize(&w.window, (r.rows+c.Taps-1)*c.in)
	w.read(window, before, r.input, r.position-c.Lead, 0)
	return window
}

func (c *narrowConvolution) forward(w *worker, before, after *stage, p *part) {
	after.eachRun(p.from, p.to, after.cached(), func(r run) {
		w.multiplyWide(product{
			c: r.of(after, after.values), cRow: c.out, rows: r.rows, depth: c.Taps * c.in, start: c.biases,
			a: c.inputs(w, before, r), aRow: c.in, aStep: 1,
			b: c.weights, bStep: c.out,
		}, c.out)
	})
}

func (c *narrowConvolution) backward(w *worker, before, after *stage, p *part) {
	clear(resize(&p.weights, c.size()))
	after.eachRun(p.from, p.to, wholeTiles(after.cached())*tile, func(r run) {
		w.multiplyWide(product{
			c: p.weights, cRow: c.out, start: p.weights, startRow: c.out, rows: c.Taps * c.in, depth: r.rows,
			a: c.inputs(w, before, r), aRow: 1, aStep: c.in,
			b: w.rawGradient(after, r), bStep: c.out,
		}, c.out)
	})
}
