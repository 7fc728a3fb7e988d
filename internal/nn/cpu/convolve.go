package cpu

import (
	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/internal/nn/cpu/winograd"
)

// A filter is a convolution's weights, as those of one along the positions alone, between whole rows.
type filter struct {
	*nn.Layer
	in, out int       // the widths of the rows
	weights []float32 // by tap, in and out, for whole tiles of taps
	biases  []float32 // zeros under batch normalization
}

func newConvolution(l *nn.Layer) operation {
	f := filter{Layer: l, in: l.Input.Width(), out: l.Output.Width()}
	if f.in%32 != 0 {
		return &narrowConvolution{f}
	}
	return &convolution{filter: f, groups: wholeTiles(l.Taps)}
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

func (f *filter) collect(e *engine, parts []part) {
	total, gradient := parts[0].weights, f.Weights(e.gradient)
	e.eachChunk(len(total), func(from, to int) {
		for _, p := range parts[1:] {
			e.add(total[from:to], p.weights[from:to])
		}
	})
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

// A convolution takes its taps in groups of 4, filled up with zeros. For a tile of 4 positions, the first group
// reads that tile's mixed inputs and the second the next tile's. These lie one after the other, so at
// each of Winograd's points the whole convolution is one matrix product whose rows overlap.
type convolution struct {
	filter
	groups       int
	packed, back []float32
}

// strip is the most tiles that are mixed at a time, so that they stay in cache.
// It is a multiple of the rows that any kernel takes at once.
const strip = 96

// mixedTiles returns how many tiles of inputs a run reads.
func (c *convolution) mixedTiles(r run) int { return wholeTiles(r.rows) + c.groups - 1 }

// eachStrip visits a part's live rows, a few runs at a time, with the number of their mixed tiles.
func (c *convolution) eachStrip(w *worker, after *stage, p *part, visit func(runs []run, tiles int)) {
	w.runs = w.runs[:0]
	used := 0
	after.eachRun(p.from, p.to, after.Output.Length, func(rest run) {
		for rest.rows > 0 {
			r := rest
			r.rows = min(rest.rows, (strip-used)*tile)
			rest = run{r.input, r.position + r.rows, rest.rows - r.rows, r.start + r.rows*c.out}
			if w.runs, used = append(w.runs, r), used+c.mixedTiles(r); used >= strip {
				visit(w.runs, used)
				w.runs, used = w.runs[:0], 0
			}
		}
	})
	if used > 0 {
		visit(w.runs, used)
	}
}

// window returns room for the rows that a run's tiles read.
func (c *convolution) window(w *worker, r run) []float32 {
	return resize(&w.window, (c.mixedTiles(r)*tile+points-tile)*c.in)
}

// mixInputs takes what the runs read to the first tiles of mixed.
func (c *convolution) mixInputs(w *worker, mixed pointRows, before *stage, runs []run) {
	at := 0
	for _, r := range runs {
		window := c.window(w, r)
		w.read(window, before, r.input, r.position-c.Lead, 0)
		mixed.part(at, c.mixedTiles(r)).mix(w.mixInputs, window)
		at += c.mixedTiles(r)
	}
}

func (c *convolution) forward(w *worker, before, after *stage, p *part) {
	c.eachStrip(w, after, p, func(runs []run, tiles int) {
		mixed, products := newPointRows(&w.mixed, tiles, c.in), newPointRows(&w.products, tiles, c.out)
		c.mixInputs(w, mixed, before, runs)
		c.multiplyPoints(w, products, mixed, c.packed, c.biases)
		at := 0
		for _, r := range runs {
			products.part(at, wholeTiles(r.rows)).unmix(w.mixOutputs, after.values[r.start:])
			at += c.mixedTiles(r)
		}
	})
}

func (c *convolution) backward(w *worker, before, after *stage, p *part) {
	taps, gap, first := newPointRows(&w.taps, c.groups*c.in, c.out), c.groups-1, true
	c.eachStrip(w, after, p, func(runs []run, tiles int) {
		// A tile's inputs also reached the tiles before it, so zeros lead each run's gradient. One more tile evens the count.
		mixed, products := newPointRows(&w.mixed, tiles+1, c.in), newPointRows(&w.products, gap+tiles+1, c.out)
		c.mixInputs(w, mixed, before, runs)
		mixed.part(tiles, 1).clear()
		at := 0
		for _, r := range runs {
			products.part(at, gap).clear()
			products.part(at+gap, wholeTiles(r.rows)).mix(w.unmixOutputs, w.rawGradient(after, r))
			at += c.mixedTiles(r)
		}
		products.part(at, gap+1).clear()
		c.addTaps(w, taps, mixed, products.part(gap, tiles-gap), first)
		first = false

		mixed = mixed.part(0, tiles)
		c.multiplyPoints(w, mixed, products.part(0, gap+tiles), c.back, zeros[:])
		at = 0
		for _, r := range runs {
			window := c.window(w, r)
			clear(window[:(points-tile)*c.in])
			mixed.part(at, c.mixedTiles(r)).unmix(w.unmixInputs, window)
			w.send(window[:(r.rows+c.Taps-1)*c.in], before, r.input, r.position-c.Lead, p)
			at += c.mixedTiles(r)
		}
	})
	taps.tiles, taps.channels = c.groups, c.in*c.out
	taps.unmix(w.unmixTaps, resize(&p.weights, c.size()))
}

// addTaps adds a strip to the gradient of the mixed taps, or starts that with the first.
func (c *convolution) addTaps(w *worker, taps, mixed, products pointRows, first bool) {
	for point := range points {
		kernel, p := w.multiply, product{
			c: taps.at(point), cRow: c.out, start: taps.at(point), startRow: c.out, rows: taps.tiles, depth: products.tiles,
			a: mixed.at(point), aRow: 1, aStep: c.in,
			b: products.at(point), bStep: c.out,
		}
		if first {
			p.start, p.startRow = zeros[:], 0
		}
		if w.pair != nil {
			// Each tile of the first half pairs with one of the second, so that the rows still overlap.
			kernel, p.depth = w.multiplyFactors, (p.depth+1)/2
			a, b := resize(&w.paired[0], (p.depth+c.groups-1)*c.in), resize(&w.paired[1], p.depth*c.out)
			w.pair(a, p.a, p.a[p.depth*c.in:][:len(a)])
			w.pair(b, p.b, p.b[len(b):][:len(b)])
			p.a, p.b = a, b
		}
		w.eachPanel(kernel, p, c.out, w.panel)
	}
}

// multiplyPoints sets each tile of dst, at each point, to that tile of src and those after it times the packed weights.
// Where a run ends, it thus makes a few that mean nothing.
func (c *convolution) multiplyPoints(w *worker, dst, src pointRows, weights, biases []float32) {
	a, perColumn := &w.factors, len(weights)/points/dst.channels
	for point := range points {
		w.format(a, src.at(point), c.groups*src.channels, src.channels)
		p := product{
			c: dst.at(point), cRow: dst.channels, rows: src.tiles - c.groups + 1, depth: a.depth, start: zeros[:],
			a: a.elements, aRow: a.stride, aStep: 1,
			b: weights[point*dst.channels*perColumn:], bStep: w.panel,
		}
		if point == winograd.Sum {
			p.start = biases
		}
		w.eachPanel(w.multiplyFactors, p, dst.channels, w.panel*perColumn)
	}
}

func (c *convolution) pack(w *worker) {
	c.filter.pack(w)
	c.packTaps(w, &c.packed, c.in, func(dst, weights []float32, group int) {
		w.transpose(dst[group*c.in:], c.groups*c.in, weights, c.out)
	})
}

func (c *convolution) packBack(w *worker) {
	// Going back, the groups meet their tiles in the other order.
	c.packTaps(w, &c.back, c.out, func(dst, weights []float32, group int) {
		for in := range c.in {
			copy(dst[((in+1)*c.groups-1-group)*c.out:][:c.out], weights[in*c.out:])
		}
	})
}

// packTaps mixes the taps, and stores them as multiplyPoints reads them: by point, panel,
// depth and column. place writes one tap's weights into its group's share of each column of the product.
func (c *convolution) packTaps(w *worker, packed *[]float32, channels int, place func(dst, weights []float32, group int)) {
	size := c.in * c.out
	columns, all := resize(&w.taps, c.size()), c.groups*size
	for tap := range c.groups * tile {
		place(columns[tap%tile*all:], c.weights[tap*size:][:size], tap/tile)
	}
	// One panel at a time stays in cache.
	depth, panels := c.groups*channels, size/channels/w.panel
	mixed, b := resize(&w.mixed, points*w.panel*depth), &w.factors
	for panel := range panels {
		w.mixTaps(mix{tiles: 1, channels: w.panel * depth, dst: mixed, dstRow: w.panel * depth, src: columns[panel*w.panel*depth:], srcRow: all})
		w.format(b, mixed, depth, depth)
		panelSize := w.panel * b.stride
		resize(packed, points*panels*panelSize)
		for point := range points {
			w.transpose((*packed)[(point*panels+panel)*panelSize:], w.panel, b.elements[point*panelSize:][:panelSize], b.stride)
		}
	}
}
