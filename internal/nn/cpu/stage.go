package cpu

import "github.com/telltale-privacy/telltale/internal/nn"

// A stage is the output of one layer, for all inputs of a tape. It stores only live rows, and those raw:
// batch normalization, the activation and dropout are applied as the next layer reads them, while they are in cache.
type stage struct {
	*nn.Layer
	tape  *tape
	tail  *stage // its first input is the all-zero one, which has the rows that are not live
	width int

	live   []nn.Range // input by input
	first  []int      // for each input, and then for the end, the index in live
	starts []int      // for each of live, and then for the end, the index in values; each takes whole tiles

	values, gradient []float32
	signs            [][]int8 // if not nil, the values are looked up for these inputs
	norm             norm
}

// inCache is how many values go through several kernels together.
const inCache = 8192

func wholeTiles(rows int) int { return (rows + tile - 1) / tile }

func (s *stage) inputs() int { return len(s.first) - 1 }

func (s *stage) liveOf(input int) []nn.Range { return s.live[s.first[input]:s.first[input+1]] }

// A run is consecutive live rows of one input.
type run struct {
	input, position, rows int
	start                 int // in the stage's values
}

// of returns the run's part of a stage's values, or of their gradient.
func (r run) of(s *stage, values []float32) []float32 { return values[r.start:][:r.rows*s.width] }

// eachRun visits the live rows of some inputs, in runs of a limited length.
func (s *stage) eachRun(from, to, longest int, visit func(run)) {
	for input := from; input < to; input++ {
		for i, r := range s.liveOf(input) {
			for at := r.From; at < r.To; at += longest {
				visit(run{input, at, min(longest, r.To-at), s.starts[s.first[input]+i] + (at-r.From)*s.width})
			}
		}
	}
}

// cached returns the length of a run that stays in cache.
func (s *stage) cached() int { return max(inCache/s.width, 1) }

// eachPiece cuts a window of an input, which begins at a position, into its own rows and those of the tail.
// It leaves out the padding, and returns it.
func (s *stage) eachPiece(window []float32, input, position int, visit func(piece []float32, r run, own bool)) (padding [2][]float32) {
	end := position + len(window)/s.width
	at := min(max(position, 0), end)
	padding[0] = window[:(at-position)*s.width]
	take := func(to, owner, origin int, own bool) {
		if to = min(to, end); at < to {
			visit(window[(at-position)*s.width:(to-position)*s.width], run{owner, at, to - at, origin + at*s.width}, own)
			at = to
		}
	}
	for i, r := range s.liveOf(input) {
		take(r.From, 0, 0, false)
		take(r.To, input, s.starts[s.first[input]+i]-r.From*s.width, true)
	}
	take(s.Output.Length, 0, 0, false)
	padding[1] = window[(at-position)*s.width:]
	return padding
}

// read fills a window with an input's rows from a position on, as the next layer sees them.
func (w *worker) read(window []float32, s *stage, input, position int, padding float32) {
	for _, outside := range s.eachPiece(window, input, position, func(piece []float32, r run, own bool) {
		var raw []float32
		switch {
		case !own:
			raw = r.of(s, s.tail.values)
		case s.signs != nil:
			w.lookUpRows(piece, s.signs[input], r.position)
			return
		default:
			raw = r.of(s, s.values)
		}
		w.activate(piece, raw, s)
		w.dropOut(piece, s, r)
	}) {
		for i := range outside {
			outside[i] = padding
		}
	}
}

// activate takes raw values through a stage's batch normalization and activation.
func (k *kernels) activate(dst, raw []float32, s *stage) {
	if s.Norm {
		k.scale(dst, raw, s.tail.norm.offsets, s.tail.norm.factors)
		raw = dst
	}
	switch {
	case s.Activation == nn.ReLU:
		k.relu(dst, raw)
	case s.Activation == nn.ELU:
		k.elu(dst, raw)
	case !s.Norm:
		copy(dst, raw)
	}
}

// dropOut applies dropout to a run's values, or to their gradient.
func (k *kernels) dropOut(values []float32, s *stage, r run) {
	if s.Dropout > 0 && s.tape.training {
		k.drop(values, s.Mask(s.tape.seed, r.input, r.position))
	}
}
