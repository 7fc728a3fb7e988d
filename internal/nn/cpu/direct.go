package cpu

// A directConvolution is one product in bfloat16, whose rows overlap. It is for AMX, where the products
// that Winograd's transforms save would take less time than the transforms do.
type directConvolution struct {
	filter
	layout
	packed, back []float32 // by panel, depth and column
}

// depthUnit is what the depth of multiplyFactors is a multiple of.
const depthUnit = 16

// inputs returns the rows that the runs read, with room for the zeros that addWeights fills up with.
func (c *directConvolution) inputs(w *worker, before *stage, runs []run, rows int) []float32 {
	inputs := resize(&w.window, (rows+2*depthUnit)*c.in)
	rest := inputs
	for _, r := range runs {
		w.read(rest[:c.tilesOf(r)*c.in], before, r.input, r.position-c.Lead, 0)
		rest = rest[c.tilesOf(r)*c.in:]
	}
	return inputs
}

func (c *directConvolution) forward(w *worker, before, after *stage, p *part) {
	c.eachStrip(w, after, p, func(runs []run, rows int) {
		outputs := c.convolve(w, c.inputs(w, before, runs, rows)[:rows*c.in], c.in, c.out, c.packed, c.biases)
		for _, r := range runs {
			copy(r.of(after, after.values), outputs)
			outputs = outputs[c.tilesOf(r)*c.out:]
		}
	})
}

// convolve returns each row of src and those after it times the packed weights. Where a run ends, it thus makes a few that mean nothing.
func (c *directConvolution) convolve(w *worker, src []float32, in, out int, weights, biases []float32) []float32 {
	a, rows := &w.factors, len(src)/in-c.gap
	w.format(a, src, c.Taps*in, in)
	dst := resize(&w.products, (rows+overrun)*out)
	w.eachPanel(w.multiplyFactors, product{
		c: dst, cRow: out, rows: rows, depth: a.depth, start: biases,
		a: a.elements, aRow: a.stride, aStep: 1,
		b: weights, bStep: w.panel,
	}, out, w.panel*a.depth)
	return dst
}

func (c *directConvolution) backward(w *worker, before, after *stage, p *part) {
	transposed, first := resize(&p.weights, c.out*c.Taps*c.in), true
	c.eachStrip(w, after, p, func(runs []run, rows int) {
		// A row of inputs also reached the rows before it, so zeros lead each run's gradient.
		gradients := resize(&w.mixed, (rows+c.gap+2*depthUnit)*c.out)
		rest := gradients
		for _, r := range runs {
			clear(rest[:c.gap*c.out])
			copy(rest[c.gap*c.out:][:r.rows*c.out], w.rawGradient(after, r))
			rest = rest[c.tilesOf(r)*c.out:]
		}
		clear(rest)
		inputs := c.inputs(w, before, runs, rows)
		clear(inputs[rows*c.in:])
		c.addWeights(w, transposed, inputs, gradients[c.gap*c.out:], rows-c.gap, first)
		first = false

		sent := c.convolve(w, gradients[:(rows+c.gap)*c.out], c.out, c.in, c.back, zeros[:])
		for _, r := range runs {
			w.send(sent[:c.tilesOf(r)*c.in], before, r.input, r.position-c.Lead, p)
			sent = sent[c.tilesOf(r)*c.in:]
		}
	})
}

func (c *directConvolution) collect(e *engine, parts []part) {
	transposed := sumWeights(e, parts)
	total, size := resize(&e.workers[0].taps, len(transposed)), e.panel*c.out
	e.parallel(len(total)/size, func(_ *worker, i int) { e.transpose(total[i*size:], c.out, transposed[i*size:][:size], e.panel) })
	c.setGradient(e, total)
}

// addWeights adds a strip to the gradient of the weights, which is transposed panel by panel, or starts that with the first.
func (c *directConvolution) addWeights(w *worker, transposed, inputs, gradients []float32, rows int, first bool) {
	// Each row of the first half pairs with one of the second, so that the inputs' rows still overlap.
	half := (rows + 2*depthUnit - 1) / (2 * depthUnit) * depthUnit
	paired, a := resize(&w.paired[0], half*c.out), resize(&w.paired[1], half*c.out)
	w.pair(paired, gradients, gradients[len(paired):][:len(paired)])
	w.transpose(a, half, paired, c.out)
	b := resize(&w.paired[0], (half+c.gap)*c.in)
	w.pair(b, inputs, inputs[half*c.in:][:len(b)])

	p := product{cRow: w.panel, start: zeros[:], rows: c.out, depth: half, a: a, aRow: half, aStep: 1, bStep: c.in}
	for col := 0; col < c.Taps*c.in; col += w.panel {
		if p.c, p.b = transposed[col*c.out:], b[col:]; !first {
			p.start, p.startRow = p.c, p.cRow
		}
		w.multiplyFactors(p)
	}
}

func (c *directConvolution) pack(w *worker) {
	c.filter.pack(w)
	depth := c.Taps * c.in / 2
	packed := resize(&c.packed, depth*c.out)
	for row := range depth {
		for col := 0; col < c.out; col += w.panel {
			w.pair(packed[col*depth+row*w.panel:][:w.panel], c.weights[2*row*c.out+col:], c.weights[(2*row+1)*c.out+col:])
		}
	}
}

// packBack transposes each tap's weights. Going back, the taps meet their rows in the other order.
func (c *directConvolution) packBack(w *worker) {
	b, size := &w.factors, w.panel*c.out/2
	back := resize(&c.back, c.Taps*c.in*c.out/2)
	for tap := range c.Taps {
		for panel := range c.in / w.panel {
			w.format(b, c.weights[(tap*c.in+panel*w.panel)*c.out:][:2*size], c.out, c.out)
			w.transpose(back[((panel+1)*c.Taps-1-tap)*size:], w.panel, b.elements, b.stride)
		}
	}
}
