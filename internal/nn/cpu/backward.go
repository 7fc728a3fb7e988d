package cpu

import "github.com/telltale-privacy/telltale/internal/nn"

// backward takes a tape back through the network, and leaves the parameters' gradient in it.
// The tail goes last, when all debts are known.
func (w *worker) backward(t *tape, vectorGradients []float32) {
	clear(resize(&t.gradient, nn.ParamCount))
	// Each layer reads the gradient of the stage after it, and writes that of the stage before it.
	var gradient []float32
	turn := func(stage nn.Stage) (after []float32) {
		after, gradient = gradient, resize(&w.gradients[stage%2], t.size(stage))
		return after
	}

	turn(nn.Input(nn.Blocks))
	w.denseBack(t, gradient, vectorGradients)
	for block := nn.Blocks - 1; block >= 0; block-- {
		w.settle(t, nn.Input(block+1), gradient)
		after := turn(nn.Output(block))
		w.poolBack(t, block, gradient, after)

		w.settle(t, nn.Output(block), gradient)
		after = turn(nn.Middle(block))
		w.convolveBack(2*block+1, t.gradient, gradient, t.rows[nn.Middle(block)], after)

		w.settle(t, nn.Middle(block), gradient)
		_, gate := w.activation(block)
		gate(gradient, t.rows[nn.Middle(block)])
		if block > 0 {
			after = turn(nn.Input(block))
			w.convolveBack(2*block, t.gradient, gradient, t.rows[nn.Input(block)], after)
		}
	}
	w.convolveInputsBack(t, gradient)
}

// settle clears the gradient of a stage's spare rows. The tail then gains what the shards owe it.
func (w *worker) settle(t *tape, stage nn.Stage, gradient []float32) {
	t.repay(stage, gradient)
	if t.tail != nil {
		return
	}
	for i := range w.shards {
		d := w.shards[i].debts[stage]
		for _, run := range d.runs {
			w.add(gradient[run[0]:run[1]], d.values)
			d.values = d.values[run[1]-run[0]:]
		}
	}
}

func (w *worker) denseBack(t *tape, before, after []float32) {
	layer := nn.Dense
	rows, width := len(after)/layer.Out, layer.Taps*layer.In
	w.multiplyWide(product{
		c: layer.Weights(t.gradient), cRow: layer.Out, rows: width, depth: rows, start: zeros[:],
		a: t.rows[nn.Input(nn.Blocks)], aRow: 1, aStep: width,
		b: after, bStep: layer.Out,
	}, layer.Out)
	w.addRows(layer.Biases(t.gradient), after)
	w.multiplyWide(product{
		c: before, cRow: width, rows: rows, depth: layer.Out, start: zeros[:],
		a: after, aRow: layer.Out, aStep: 1,
		b: w.backwardWeights[len(nn.Layers)-1], bStep: width,
	}, width)
}

func (w *worker) poolBack(t *tape, block int, before, after []float32) {
	channels, end := nn.Output(block).Channels(), 0
	activate, gate := w.activation(block)
	t.eachPool(block, func(input, window, from, to int) {
		gradient, pooled := after[from:to], t.pooled[block][from:to]
		t.drop(gradient, input, block)
		activate(resize(&w.activated, len(pooled)), pooled)
		gate(gradient, w.activated)

		half := window + nn.Stride*channels
		clear(before[end:half])
		w.unpool(before[window:], gradient, pooled, channels)
		end = half + nn.Stride*len(gradient)
	})
	clear(before[end:])
}

func (w *worker) convolveInputsBack(t *tape, after []float32) {
	layer, values := nn.Layers[0], t.rows[nn.Input(0)]
	w.multiplyWide(product{
		c: layer.Weights(t.gradient), cRow: layer.Out, rows: nn.Taps, depth: len(values) - 2*nn.Margin, start: zeros[:],
		a: values[nn.Margin-nn.Lead:], aRow: 1, aStep: 1,
		b: after[nn.Margin*layer.Out:], bStep: layer.Out,
	}, layer.Out)
	w.addRows(layer.Biases(t.gradient), after)
}

var one = []float32{1}

// addRows adds every row of values to sum.
func (k *kernels) addRows(sum, values []float32) {
	k.multiplyWide(product{c: sum, start: sum, rows: 1, depth: len(values) / len(sum), a: one, b: values, bStep: len(sum)}, len(sum))
}
