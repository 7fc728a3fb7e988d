package cpu

import (
	"math/bits"

	"github.com/telltale-privacy/telltale/internal/nn"
)

const (
	// mostParts is how many parts a stage of a training batch is cut into. It does not follow the number of
	// cores, since the order in which sums are added would then follow it too.
	mostParts = 16
	// leastRows is the size of a part that repays its own copy of the weights' gradient.
	leastRows = 512
)

// A tape is inputs on their way through a network, with what the way back needs.
type tape struct {
	// stages holds the inputs, and then the output of each layer.
	stages []stage
	// training says that the tape is a batch. It goes through one layer at a time on all cores,
	// and begins with the all-zero input.
	training bool
	seed     uint64

	values    [][]float32 // behind those of the stages
	gradients [2][]float32
	parts     [mostParts]part
}

// A part is the inputs of one task.
type part struct {
	from, to int
	sums     []float32 // for each value of a row, and then those of products; see [kernels.sum]
	weights  []float32 // the gradient of the layer's weights
	open     int       // the input whose gradient is being added up
	debts    debts
}

// record starts a tape over, and finds the live rows of its inputs. They borrow the others from the first input of tail.
func record[T any](t *tape, network *nn.Network, inputs [][]T, tail *tape) {
	if t.stages == nil {
		t.stages, t.values = make([]stage, len(network.Layers)+1), make([][]float32, len(network.Layers)+1)
		t.stages[0].Layer = &nn.Layer{Output: network.Layers[0].Input}
		for i := range network.Layers {
			t.stages[i+1].Layer = &network.Layers[i]
		}
	}
	for i := range t.stages {
		s := &t.stages[i]
		s.tape, s.tail, s.width, s.live, s.first = t, &tail.stages[i], s.Output.Width(), s.live[:0], append(s.first[:0], 0)
		for input := range inputs {
			if i == 0 {
				s.live = append(s.live, nn.Range{To: max(len(inputs[input])/s.width, 1)})
			} else {
				s.live = s.Reach(s.live, t.stages[i-1].liveOf(input))
			}
			s.first = append(s.first, len(s.live))
		}
		s.starts = append(s.starts[:0], 0)
		for j, r := range s.live {
			s.starts = append(s.starts, s.starts[j]+wholeTiles(r.To-r.From)*tile*s.width)
		}
	}
	t.allocate(0)
}

// allocate gives a stage its memory. Unless there is a way back, or others borrow from it, two buffers take turns.
func (t *tape) allocate(i int) {
	s, buffer := &t.stages[i], &t.values[i]
	if s.tail != s {
		buffer = &t.values[i%2]
	}
	s.values = resize(buffer, s.starts[len(s.live)])
}

func fill[T int8 | float32](s *stage, inputs [][]T, unit float32) {
	clear(s.values)
	for i, input := range inputs {
		values := s.values[s.starts[i]:][:len(input)]
		for j, x := range input {
			values[j] = float32(x) * unit
		}
	}
}

// eachPart does a layer's work, given the stage after it, and returns the parts that it was done in.
func (w *worker) eachPart(after *stage, task func(*worker, *part)) []part {
	t, count := after.tape, 1
	if t.training && after.Kind != nn.Linear { // which shares out its columns
		count = min(1<<bits.Len(uint(len(after.values)/after.width/leastRows/2)), mostParts)
	}
	bounds := split(after.inputs(), count, func(i int) int { return after.starts[after.first[i+1]] - after.starts[after.first[i]] })
	parts := t.parts[:len(bounds)-1]
	for i := range parts {
		parts[i].from, parts[i].to = bounds[i], bounds[i+1]
	}
	w.share(t, len(parts), func(w *worker, i int) { task(w, &parts[i]) })
	return parts
}

// share runs tasks on all workers for a training batch. Any other tape has its worker to itself.
func (w *worker) share(t *tape, n int, task func(*worker, int)) {
	if t.training {
		w.parallel(n, task)
		return
	}
	for i := range n {
		task(w, i)
	}
}

// forward takes a tape through the layers, from the given one on.
func (w *worker) forward(t *tape, first int) {
	for i := first; i < len(w.operations); i++ {
		t.allocate(i + 1)
		before, after := &t.stages[i], &t.stages[i+1]
		parts := w.eachPart(after, func(w *worker, p *part) {
			if w.operations[i].forward(w, before, after, p); after.Norm && t.training {
				w.measure(after, p)
			}
		})
		if after.Norm && after.tail == after {
			w.normalize(after, parts)
		}
	}
}

// output writes the vectors of a tape's inputs, from the given one on.
func (w *worker) output(t *tape, first int, vectors []float32) {
	last := &t.stages[len(t.stages)-1]
	for input := first; input < last.inputs(); input++ {
		w.read(vectors[(input-first)*last.width:][:last.width], last, input, 0, 0)
	}
}

// backward takes a batch back through the layers, and sets the gradient of the parameters.
func (w *worker) backward(t *tape, vectorGradients []float32) {
	last := len(t.stages) - 1
	w.receive(last, &t.stages[last], func(w *worker, p *part) {
		s := &t.stages[last]
		for input := max(p.from, 1); input < p.to; input++ {
			w.send(vectorGradients[(input-1)*s.width:][:s.width], s, input, 0, p)
		}
	})
	for i := last - 1; i >= 0; i-- {
		before, after := &t.stages[i], &t.stages[i+1]
		parts := w.receive(i, after, func(w *worker, p *part) { w.operations[i].backward(w, before, after, p) })
		if op, ok := w.operations[i].(weighted); ok {
			op.collect(w.engine, parts)
		}
	}
}
