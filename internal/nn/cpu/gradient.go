package cpu

import "github.com/telltale-privacy/telltale/internal/nn"

// debts are the gradients of borrowed rows. They wait here so that the all-zero input can add them up in a fixed order.
type debts struct {
	runs   []run
	values []float32
}

// receive works out the gradient of a batch's stage, as far back as its batch normalization. The task sends it, in the parts of after.
func (w *worker) receive(index int, after *stage, task func(*worker, *part)) []part {
	if index == 0 {
		return w.eachPart(after, task) // the inputs need none
	}
	s := &after.tape.stages[index]
	s.gradient = resize(&s.tape.gradients[index%2], len(s.values))
	clear(s.gradientOf(0))
	parts := w.eachPart(after, func(w *worker, p *part) {
		p.open, p.debts = 0, debts{p.debts.runs[:0], p.debts.values[:0]}
		clear(resize(&p.sums, 2*s.width))
		task(w, p)
		w.open(s, 0, p)
	})
	for _, p := range parts {
		for _, r := range p.debts.runs {
			w.add(r.of(s, s.gradient), p.debts.values)
			p.debts.values = p.debts.values[r.rows*s.width:]
		}
	}
	w.deactivate(s, 0, &parts[0])
	if s.Learns() {
		w.normalizeBack(s, parts)
	}
	return parts
}

func (s *stage) gradientOf(input int) []float32 {
	return s.gradient[s.starts[s.first[input]]:s.starts[s.first[input+1]]]
}

// send is the way back through read: it adds a window to the gradient. A part sends for all its inputs, in their order.
func (w *worker) send(window []float32, s *stage, input, position int, p *part) {
	w.open(s, input, p)
	s.eachPiece(window, input, position, func(piece []float32, r run, own bool) {
		if own {
			w.add(r.of(s, s.gradient), piece)
		} else {
			p.debts = debts{append(p.debts.runs, r), append(p.debts.values, piece...)}
		}
	})
}

// open finishes the gradient of a part's last input while it is in cache, and starts that of another.
// The all-zero input's stays open until all debts are known.
func (w *worker) open(s *stage, input int, p *part) {
	if input == p.open {
		return
	}
	if p.open > 0 {
		w.deactivate(s, p.open, p)
	}
	if p.open = input; input > 0 {
		clear(s.gradientOf(input))
	}
}

// deactivate takes an input's gradient back through dropout and the activation, and adds it to the part's sums.
func (w *worker) deactivate(s *stage, input int, p *part) {
	s.eachRun(input, input+1, s.cached(), func(r run) {
		gradient, raw := r.of(s, s.gradient), r.of(s, s.values)
		w.dropOut(gradient, s, r)
		if s.Activation != nn.Identity {
			outputs, gate := resize(&w.outputs, len(raw)), w.gateReLU
			if w.activate(outputs, raw, s); s.Activation == nn.ELU {
				gate = w.gateELU
			}
			gate(gradient, outputs)
		}
		if s.Norm {
			w.sum(p.sums[:s.width], p.sums[s.width:], gradient, raw)
		} else if s.Learns() {
			w.sum(p.sums[:s.width], p.sums[s.width:], gradient, gradient) // only the first is needed
		}
	})
}

// rawGradient returns the gradient of a run's raw values, and then zeros to the end of its last tile.
func (w *worker) rawGradient(s *stage, r run) []float32 {
	size := wholeTiles(r.rows) * tile * s.width
	if !s.Norm || r.input == 0 {
		return s.gradient[r.start:][:size]
	}
	gradient, n := resize(&w.blended, size), &s.norm
	w.blend(gradient[:r.rows*s.width], r.of(s, s.gradient), r.of(s, s.values), n.drifts, n.factors, n.slopes)
	clear(gradient[r.rows*s.width:])
	return gradient
}
