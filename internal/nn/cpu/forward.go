package cpu

import "github.com/telltale-privacy/telltale/internal/nn"

// forward takes a tape through the four blocks.
func (w *worker) forward(t *tape) {
	for block := range nn.Blocks {
		// Only the tail's output is needed later, to be borrowed from.
		stage, buffer := nn.Output(block), &w.output
		if t.tail == nil {
			buffer = &t.rows[stage]
		}
		output := resize(buffer, t.size(stage))
		if block == 0 && w.coding == nn.Signs && t.tail != nil && t.dropout == nil {
			w.lookUpBlock(t, output)
		} else {
			w.convolveBlock(t, block, output)
		}
		t.mend(stage, output)
		w.poolBlock(t, block, output)
	}
}

func (w *worker) convolveBlock(t *tape, block int, output []float32) {
	stage := nn.Middle(block)
	middle := resize(&t.rows[stage], t.size(stage))
	if block == 0 {
		w.convolveInputs(t, middle)
	} else {
		w.convolve(t, stage, middle)
	}
	activate, _ := w.activation(block)
	activate(middle, middle)
	t.mend(stage, middle)
	w.convolve(t, nn.Output(block), output)
}

// convolveInputs is the first layer. With one channel, it is a product whose rows overlap.
func (w *worker) convolveInputs(t *tape, output []float32) {
	stage, layer, unit := nn.Input(0), nn.Layers[0], w.coding.Unit()
	values := resize(&t.rows[stage], t.size(stage))
	clear(values)
	for i, input := range t.inputs {
		own := values[t.start(stage, i):][:len(input)]
		for j, x := range input {
			own[j] = float32(x) * unit
		}
	}
	w.multiplyWide(product{
		c: output[nn.Margin*layer.Out:], cRow: layer.Out, rows: len(values) - 2*nn.Margin, depth: nn.Taps,
		start: layer.Biases(w.state.Params),
		a:     values[nn.Margin-nn.Lead:], aRow: 1, aStep: 1,
		b: layer.Weights(w.state.Params), bStep: layer.Out,
	}, layer.Out)
}

func (w *worker) poolBlock(t *tape, block int, output []float32) {
	stage := nn.Input(block + 1)
	pooled, next := resize(&t.pooled[block], t.size(stage)), resize(&t.rows[stage], t.size(stage))
	if t.dropout == nil {
		pooled = next // there is no way back to keep it for
	}
	activate, _ := w.activation(block)
	t.eachPool(block, func(input, window, from, to int) {
		w.pool(pooled[from:to], output[window:], stage.Channels())
		activate(next[from:to], pooled[from:to])
		t.drop(next[from:to], input, block)
	})
	t.mend(stage, next)
}

func (w *worker) dense(t *tape, vectors []float32) {
	layer := nn.Dense
	w.multiplyWide(product{
		c: vectors, cRow: layer.Out, rows: len(t.inputs), depth: layer.Taps * layer.In,
		start: layer.Biases(w.state.Params),
		a:     t.rows[nn.Input(nn.Blocks)], aRow: layer.Taps * layer.In, aStep: 1,
		b: layer.Weights(w.state.Params), bStep: layer.Out,
	}, layer.Out)
}

// activation returns a block's activation, and the kernel that takes gradients back through it.
func (k *kernels) activation(block int) (activate, gate func(dst, src []float32)) {
	if block == 0 {
		return k.elu, k.gateELU
	}
	return k.relu, k.gateReLU
}
