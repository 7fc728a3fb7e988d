package cpu

import "github.com/telltale-privacy/telltale/internal/nn/cpu/winograd"

// A convolution takes its taps in groups of 4, filled up with zeros. For a tile of 4 positions, the first group
// reads that tile's mixed inputs and the second the next tile's. These lie one after the other, so at
// each of Winograd's points the whole convolution is one matrix product whose rows overlap.
type convolution struct {
	filter
	layout
	groups       int
	packed, back []float32
}

// window returns room for the rows that a run's tiles read.
func (c *convolution) window(w *worker, r run) []float32 {
	return resize(&w.window, (c.tilesOf(r)*tile+points-tile)*c.in)
}

// mixInputs takes what the runs read to the first tiles of mixed.
func (c *convolution) mixInputs(w *worker, mixed pointRows, before *stage, runs []run) {
	at := 0
	for _, r := range runs {
		window := c.window(w, r)
		w.read(window, before, r.input, r.position-c.Lead, 0)
		mixed.part(at, c.tilesOf(r)).mix(w.mixInputs, window)
		at += c.tilesOf(r)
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
			at += c.tilesOf(r)
		}
	})
}

func (c *convolution) backward(w *worker, before, after *stage, p *part) {
	taps, gap, first := newPointRows(&w.taps, c.groups*c.in, c.out), c.gap, true
	c.eachStrip(w, after, p, func(runs []run, tiles int) {
		// A tile's inputs also reached the tiles before it, so zeros lead each run's gradient. One more tile evens the count.
		mixed, products := newPointRows(&w.mixed, tiles+1, c.in), newPointRows(&w.products, gap+tiles+1, c.out)
		c.mixInputs(w, mixed, before, runs)
		mixed.part(tiles, 1).clear()
		at := 0
		for _, r := range runs {
			products.part(at, gap).clear()
			products.part(at+gap, wholeTiles(r.rows)).mix(w.unmixOutputs, w.rawGradient(after, r))
			at += c.tilesOf(r)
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
			mixed.part(at, c.tilesOf(r)).unmix(w.unmixInputs, window)
			w.send(window[:(r.rows+c.Taps-1)*c.in], before, r.input, r.position-c.Lead, p)
			at += c.tilesOf(r)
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
