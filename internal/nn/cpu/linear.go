package cpu

import "github.com/telltale-privacy/telltale/internal/nn"

// A linear layer has many weights and few rows, so one part holds all inputs, and the workers share its columns.
type linear struct {
	*nn.Layer
	packed, back []float32 // by panel, depth and column
}

func (l *linear) depth() int { return l.Taps * l.In }

func (l *linear) pack(w *worker) {
	weights := l.Weights(w.state.Params)
	packed := resize(&l.packed, len(weights))
	for row := range l.depth() {
		for col := 0; col < l.Out; col += w.panel {
			copy(packed[col*l.depth()+row*w.panel:][:w.panel], weights[row*l.Out+col:])
		}
	}
}

func (l *linear) packBack(w *worker) {
	weights, size := l.Weights(w.state.Params), w.panel*l.Out
	back := resize(&l.back, len(weights))
	for at := 0; at < len(weights); at += size {
		w.transpose(back[at:], w.panel, weights[at:][:size], l.Out)
	}
}

func (l *linear) collect(*engine, []part) {}

// inputs returns a row for each input, and their stride.
func (l *linear) inputs(w *worker, before *stage) (rows []float32, stride int) {
	stride = l.depth() + skew
	rows = resize(&w.window, before.inputs()*stride)
	for input := range before.inputs() {
		w.read(rows[input*stride:][:l.depth()], before, input, 0, 0)
	}
	return rows, stride
}

func (l *linear) forward(w *worker, before, after *stage, _ *part) {
	inputs, stride := l.inputs(w, before)
	w.share(after.tape, l.Out/w.panel, func(w *worker, panel int) {
		col, start := panel*w.panel, zeros[:]
		if !l.Norm {
			start = l.Biases(w.state.Params)[col:]
		}
		w.multiply(product{
			c: after.values[col:], cRow: tile * l.Out, rows: after.inputs(), depth: l.depth(), start: start,
			a: inputs, aRow: stride, aStep: 1,
			b: l.packed[col*l.depth():], bStep: w.panel,
		})
	})
}

func (l *linear) backward(w *worker, before, after *stage, p *part) {
	inputs, stride := l.inputs(w, before)
	count, gradientRow := after.inputs(), l.Out+skew
	gradients := resize(&w.products, count*gradientRow)
	after.eachRun(0, count, 1, func(r run) { copy(gradients[r.input*gradientRow:][:l.Out], w.rawGradient(after, r)) })
	w.share(after.tape, l.depth()/w.panel, func(w *worker, panel int) {
		col := panel * w.panel
		w.multiplyWide(product{
			c: l.Weights(w.gradient)[col*l.Out:], cRow: l.Out, rows: w.panel, depth: count, start: zeros[:],
			a: inputs[col:], aRow: 1, aStep: stride,
			b: gradients, bStep: gradientRow,
		}, l.Out)
		// These columns of the inputs have served, and make way for their gradient.
		w.multiply(product{
			c: inputs[col:], cRow: stride, rows: count, depth: l.Out, start: zeros[:],
			a: gradients, aRow: gradientRow, aStep: 1,
			b: l.back[col*l.Out:], bStep: w.panel,
		})
	})
	for input := range count {
		w.send(inputs[input*stride:][:l.depth()], before, input, 0, p)
	}
}
