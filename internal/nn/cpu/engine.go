package cpu

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/telltale-privacy/telltale/internal/nn"
)

const (
	// groupCost is the work that goes through the layers together in embedding: enough to make
	// good use of each weight that is fetched, and little enough to stay in cache.
	groupCost = 16_000
	// inputCost is what an input costs beyond its values, in units of one value.
	inputCost = 500
	// chunk is how many parameters one task adds up or updates.
	chunk = 1 << 14
)

// An operation is the work of one kind of layer: from the stage before it, to the raw values of the stage after it.
type operation interface {
	// forward writes a part's live rows.
	forward(w *worker, before, after *stage, p *part)
	// backward sends on the gradient of a part's live rows, and leaves that of the weights in the part.
	backward(w *worker, before, after *stage, p *part)
}

// A weighted operation has weights, which it keeps as its kernels read them.
type weighted interface {
	pack(w *worker)
	packBack(w *worker)
	// collect sets the gradient of the weights, once all parts have gone backward.
	collect(e *engine, parts []part)
}

type engine struct {
	*kernels
	network    *nn.Network
	operations []operation
	state      nn.State
	borrowed   bool // the parameters are still the caller's, since an engine that only embeds needs no copy
	gradient   []float32
	batches    int // that the statistics have seen, or many if they were loaded
	workers    []*worker

	// What follows from the state is made when it is first needed.
	canForward, canEmbed bool
	signs                bool // it is the extractor, and its inputs are signs
	table                []float32
	tail                 tape // the all-zero input, as in embedding

	batch tape // of the last Forward
}

// A worker is the scratch memory of one goroutine.
type worker struct {
	*engine
	group                    tape
	window, outputs, blended []float32
	mixed, products, taps    []float32
	paired                   [2][]float32
	factors                  factors
	runs                     []run
	patterns                 []int32
}

func newEngine(k *kernels, network *nn.Network, state nn.State) *engine {
	params := state.Params
	state.Params = nil
	e := &engine{kernels: k, network: network, state: cloneState(state), borrowed: true}
	e.state.Params = params
	if state.Statistics != nil {
		e.batches = 1 / nn.NormMomentum
	}
	for range runtime.GOMAXPROCS(0) {
		e.workers = append(e.workers, &worker{engine: e})
	}
	for i := range network.Layers {
		e.operations = append(e.operations, newOperation(k, &network.Layers[i]))
	}
	return e
}

func newOperation(k *kernels, l *nn.Layer) operation {
	switch l.Kind {
	case nn.Conv:
		return newConvolution(k, l)
	case nn.MaxPool:
		return newMaxPool(k, l)
	case nn.Linear:
		return &linear{Layer: l}
	case nn.Average:
		return average{l}
	case nn.Unstack:
	}
	return unstack{l}
}

func cloneState(s nn.State) nn.State {
	return nn.State{
		Params: slices.Clone(s.Params), Statistics: slices.Clone(s.Statistics),
		Velocity: slices.Clone(s.Velocity), Variance: slices.Clone(s.Variance),
	}
}

// A runner is an engine for one type of input, whose 1 stands for the unit.
type runner[T int8 | float32] struct {
	*engine
	unit float32
}

func (r runner[T]) Embed(inputs [][]T, vectors []float32) error {
	r.prepareEmbedding()
	cost := func(i int) int { return len(inputs[i]) + inputCost }
	total, size := 0, r.network.Output().Width()
	for i := range inputs {
		total += cost(i)
	}
	bounds := split(len(inputs), max(total/groupCost+1, len(r.workers)), cost)
	r.parallel(len(bounds)-1, func(w *worker, i int) {
		t, group, first := &w.group, inputs[bounds[i]:bounds[i+1]], 0
		record(t, r.network, group, &r.tail)
		if r.signs {
			first = tableLayers
			t.stages[first].signs, _ = any(group).([][]int8)
		} else {
			fill(&t.stages[0], group, r.unit)
		}
		w.forward(t, first)
		w.output(t, 0, vectors[bounds[i]*size:bounds[i+1]*size])
	})
	return nil
}

func (e *engine) prepareEmbedding() {
	if e.canEmbed {
		return
	}
	e.prepareForward()
	zero := [][]float32{make([]float32, e.inputSize())}
	record(&e.tail, e.network, zero, &e.tail)
	fill(&e.tail.stages[0], zero, 1)
	e.workers[0].forward(&e.tail, 0)
	if e.signs {
		e.fillTable()
	}
	e.canEmbed = true
}

func (e *engine) inputSize() int {
	return e.network.Layers[0].Input.Length * e.network.Layers[0].Input.Width()
}

func (e *engine) prepareForward() {
	if !e.canForward {
		e.eachWeighted(weighted.pack)
	}
	e.canForward = true
}

// eachWeighted shares out the layers with weights. The last, which are the largest, go first.
func (e *engine) eachWeighted(task func(weighted, *worker)) {
	e.parallel(len(e.operations), func(w *worker, i int) {
		if op, ok := e.operations[len(e.operations)-1-i].(weighted); ok {
			task(op, w)
		}
	})
}

func (r runner[T]) Forward(inputs [][]T, seed uint64, vectors []float32) error {
	r.prepareForward()
	t := &r.batch
	t.training, t.seed = true, seed
	inputs = append([][]T{make([]T, r.inputSize())}, inputs...)
	record(t, r.network, inputs, t)
	fill(&t.stages[0], inputs, r.unit)
	if r.network.StatisticCount > 0 {
		r.batches, r.canEmbed = r.batches+1, false
	}
	r.workers[0].forward(t, 0)
	r.workers[0].output(t, 1, vectors)
	return nil
}

func (e *engine) Backward(vectorGradients []float32) error {
	e.eachWeighted(weighted.packBack)
	resize(&e.gradient, e.network.ParamCount)
	e.workers[0].backward(&e.batch, vectorGradients)
	return nil
}

func (e *engine) Update(step nn.Step) error {
	if e.borrowed {
		e.state.Params, e.borrowed = slices.Clone(e.state.Params), false
	}
	e.startOptimizer()
	s, factors := e.state, step.Factors()
	e.eachChunk(len(s.Params), func(from, to int) {
		if step.Optimizer == nn.NesterovSGD {
			step.Apply(s, e.gradient, from, to)
		} else {
			e.adapt(s.Params[from:to], s.Velocity[from:to], s.Variance[from:to], e.gradient[from:to], factors)
		}
	})
	e.canForward, e.canEmbed = false, false
	return nil
}

func (e *engine) Gradient() ([]float32, error) { return slices.Clone(e.gradient), nil }

func (e *engine) State() (nn.State, error) {
	e.startOptimizer()
	return cloneState(e.state), nil
}

func (e *engine) Close() error { return nil }

func (e *engine) startOptimizer() {
	for _, means := range []*[]float32{&e.state.Velocity, &e.state.Variance} {
		if *means == nil {
			*means = make([]float32, e.network.ParamCount)
		}
	}
}

// parallel shares the tasks 0 to n-1 among the workers, and waits for them.
func (e *engine) parallel(n int, task func(w *worker, i int)) {
	var next atomic.Int64
	drain := func(w *worker) {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			task(w, i)
		}
	}
	var group sync.WaitGroup
	for i := 1; i < min(n, len(e.workers)); i++ {
		group.Go(func() { drain(e.workers[i]) })
	}
	drain(e.workers[0])
	group.Wait()
}

func (e *engine) eachChunk(n int, task func(from, to int)) {
	e.parallel((n+chunk-1)/chunk, func(_ *worker, i int) { task(i*chunk, min((i+1)*chunk, n)) })
}

// split cuts n items into at most so many runs of about equal cost, and returns their bounds.
func split(n, runs int, cost func(i int) int) []int {
	total := 0
	for i := range n {
		total += cost(i)
	}
	bounds, done := []int{0}, 0
	for i := range n {
		if done += cost(i); done*runs >= total*len(bounds) || i == n-1 {
			bounds = append(bounds, i+1)
		}
	}
	return bounds
}
