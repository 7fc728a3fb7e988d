package cpu

import "github.com/telltale-privacy/telltale/internal/nn"

// A maxPool's raw values are tagged with where they came from; see [tagBits].
type maxPool struct {
	*nn.Layer
	poolKernels
}

// newMaxPool takes the heights that a tall pool covers for more positions, which is how they lie in memory.
func newMaxPool(k *kernels, l *nn.Layer) maxPool {
	heights := l.Input.Height / l.Output.Height
	return maxPool{l, k.poolFor(window{l.Taps * heights, l.Stride * heights})}
}

// eachWindow visits a part's live rows, with room for the rows that they are pooled from, and the first of those.
func (m maxPool) eachWindow(w *worker, before, after *stage, p *part, visit func(r run, window []float32, position int)) {
	after.eachRun(p.from, p.to, max(before.cached()/m.Stride, 1), func(r run) {
		visit(r, resize(&w.window, ((r.rows-1)*m.Stride+m.Taps)*before.width), r.position*m.Stride-m.Lead)
	})
}

func (m maxPool) forward(w *worker, before, after *stage, p *part) {
	m.eachWindow(w, before, after, p, func(r run, window []float32, position int) {
		const neverLargest = -1e30
		w.read(window, before, r.input, position, neverLargest)
		m.pool(r.of(after, after.values), window, after.width)
	})
}

func (m maxPool) backward(w *worker, before, after *stage, p *part) {
	m.eachWindow(w, before, after, p, func(r run, window []float32, position int) {
		clear(window[:(m.Taps-m.Stride)*before.width])
		m.unpool(window, r.of(after, after.gradient), r.of(after, after.values), after.width)
		w.send(window, before, r.input, position, p)
	})
}

type average struct{ *nn.Layer }

func (a average) forward(w *worker, before, after *stage, p *part) {
	window, share := resize(&w.window, a.Input.Length*before.width), []float32{1 / float32(a.Input.Length)}
	after.eachRun(p.from, p.to, 1, func(r run) {
		w.read(window, before, r.input, 0, 0)
		w.multiplyWide(product{
			c: r.of(after, after.values), rows: 1, depth: a.Input.Length, start: zeros[:],
			a: share, b: window, bStep: after.width,
		}, after.width)
	})
}

func (a average) backward(w *worker, before, after *stage, p *part) {
	window, share := resize(&w.window, a.Input.Length*before.width), []float32{1 / float32(a.Input.Length)}
	after.eachRun(p.from, p.to, 1, func(r run) {
		w.multiplyWide(product{
			c: window, cRow: after.width, rows: a.Input.Length, depth: 1, start: zeros[:],
			a: share, b: r.of(after, after.gradient),
		}, after.width)
		w.send(window, before, r.input, 0, p)
	})
}

type unstack struct{ *nn.Layer }

// eachHalf visits a part's live rows, with room for the rows that they are a half of, and where in those that half begins.
func (u unstack) eachHalf(w *worker, after *stage, p *part, visit func(r run, window []float32, position, column int)) {
	length := u.Input.Length
	after.eachRun(p.from, p.to, 2*length, func(r run) {
		for half := range 2 {
			if from, to := max(r.position, half*length), min(r.position+r.rows, (half+1)*length); from < to {
				own := run{r.input, from, to - from, r.start + (from-r.position)*u.Out}
				visit(own, resize(&w.window, own.rows*u.In), from-half*length, half*u.Out)
			}
		}
	})
}

func (u unstack) forward(w *worker, before, after *stage, p *part) {
	u.eachHalf(w, after, p, func(r run, window []float32, position, column int) {
		w.read(window, before, r.input, position, 0)
		for row := range r.rows {
			copy(after.values[r.start+row*u.Out:][:u.Out], window[row*u.In+column:])
		}
	})
}

func (u unstack) backward(w *worker, before, after *stage, p *part) {
	u.eachHalf(w, after, p, func(r run, window []float32, position, column int) {
		clear(window)
		for row := range r.rows {
			copy(window[row*u.In+column:][:u.Out], after.gradient[r.start+row*u.Out:])
		}
		w.send(window, before, r.input, position, p)
	})
}
