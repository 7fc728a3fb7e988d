package cpu

import (
	"slices"

	"github.com/telltale-privacy/telltale/internal/nn"
)

const (
	// groupCost is the work that goes through the layers together in embedding: enough to make
	// good use of each weight that is fetched, and little enough to stay in cache.
	groupCost = 16_000
	// shardCount is how many parts a training batch is cut into. It does not follow the number of
	// cores, since the order in which gradients are added would then follow it too.
	shardCount = 16
	// chunk is how many parameters one task adds up or updates.
	chunk = 1 << 14
)

type engine struct {
	*kernels
	coding  nn.Coding
	state   nn.State
	workers []*worker

	// These follow from state.Params, and are made when they are first needed.
	forwardWeights, backwardWeights [len(nn.Layers)][]float32
	table                           []float32
	canForward, canEmbed            bool

	tail tape // the all-zero input without dropout

	batchTail tape // the all-zero input of the last Forward; its gradient becomes the batch's
	shards    []tape
}

// A worker is the scratch memory of one goroutine.
type worker struct {
	*engine
	group             tape
	output, activated []float32
	gradients         [2][]float32
	mixed, products   []float32
	factors           factors
	runs              [strip / 2]run // each takes two mixed tiles or more
	taps              []float32
	patterns          []int32
}

func (e *engine) Embed(inputs [][]int8, vectors []float32) error {
	if !e.canEmbed {
		e.prepareForward()
		e.tail.record(nil, nil)
		e.workers[0].forward(&e.tail)
		if e.coding == nn.Signs {
			e.fillTable()
		}
		e.canEmbed = true
	}
	bounds := split(inputs, min(groupCost, cost(inputs...)/len(e.workers)))
	e.parallel(len(bounds)-1, func(w *worker, i int) {
		w.group.record(inputs[bounds[i]:bounds[i+1]], &e.tail)
		w.forward(&w.group)
		w.dense(&w.group, vectors[bounds[i]*nn.VectorSize:bounds[i+1]*nn.VectorSize])
	})
	return nil
}

func (e *engine) Forward(inputs [][]int8, seed uint64, vectors []float32) error {
	e.prepareForward()
	e.batchTail.record(nil, nil)
	e.batchTail.dropout = &dropout{seed: seed}
	e.workers[0].forward(&e.batchTail)

	bounds := split(inputs, max(groupCost/2, (cost(inputs...)+shardCount-1)/shardCount))
	e.shards = slices.Grow(e.shards[:0], shardCount)[:len(bounds)-1]
	e.parallel(len(e.shards), func(w *worker, i int) {
		shard := &e.shards[i]
		shard.record(inputs[bounds[i]:bounds[i+1]], &e.batchTail)
		shard.dropout = &dropout{seed: seed, firstOwner: bounds[i] + 1}
		w.forward(shard)
		w.dense(shard, vectors[bounds[i]*nn.VectorSize:bounds[i+1]*nn.VectorSize])
	})
	return nil
}

func (e *engine) Backward(vectorGradients []float32) error {
	e.prepareBackward()
	e.parallel(len(e.shards), func(w *worker, i int) {
		shard := &e.shards[i]
		own := vectorGradients[(shard.dropout.firstOwner-1)*nn.VectorSize:]
		w.backward(shard, own[:len(shard.inputs)*nn.VectorSize])
	})
	e.workers[0].backward(&e.batchTail, make([]float32, nn.VectorSize))
	e.eachChunk(func(from, to int) {
		for i := range e.shards {
			e.add(e.batchTail.gradient[from:to], e.shards[i].gradient[from:to])
		}
	})
	return nil
}

func (e *engine) Update(step nn.Step) error {
	e.startOptimizer()
	e.eachChunk(func(from, to int) { step.Apply(e.state, e.batchTail.gradient, from, to) })
	e.canForward, e.canEmbed = false, false
	return nil
}

func (e *engine) Gradient() ([]float32, error) { return slices.Clone(e.batchTail.gradient), nil }

func (e *engine) State() (nn.State, error) {
	e.startOptimizer()
	return cloneState(e.state), nil
}

func (e *engine) Close() error { return nil }

func (e *engine) startOptimizer() {
	for _, means := range []*[]float32{&e.state.Velocity, &e.state.Variance} {
		if *means == nil {
			*means = make([]float32, nn.ParamCount)
		}
	}
}

func (e *engine) eachChunk(task func(from, to int)) {
	e.parallel((nn.ParamCount+chunk-1)/chunk, func(_ *worker, i int) {
		task(i*chunk, min((i+1)*chunk, nn.ParamCount))
	})
}

// cost estimates the work for some inputs, in units of one value.
func cost(inputs ...[]int8) int {
	const spareRows = 500 // what the spare rows of all blocks come to
	total := 0
	for _, input := range inputs {
		total += len(input) + spareRows
	}
	return total
}

// split returns the bounds of consecutive runs of inputs that cost about the given amount each.
func split(inputs [][]int8, each int) []int {
	bounds, total := []int{0}, 0
	for i, input := range inputs {
		total += cost(input)
		if total >= each*len(bounds) || i == len(inputs)-1 {
			bounds = append(bounds, i+1)
		}
	}
	return bounds
}
