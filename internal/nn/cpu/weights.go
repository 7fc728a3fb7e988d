package cpu

import "github.com/telltale-privacy/telltale/internal/nn"

// lastConvolution is the index of the largest layer. The first convolution needs no packing.
const lastConvolution = 2*nn.Blocks - 1

func (e *engine) prepareForward() {
	if e.canForward {
		return
	}
	e.parallel(lastConvolution, func(w *worker, i int) {
		index := lastConvolution - i
		layer := nn.Layers[index]
		w.packWeights(&e.forwardWeights[index], layer, weightOrder{depth: layer.In, step: layer.Out, cols: layer.Out, colStep: 1})
	})
	e.canForward = true
}

func (e *engine) prepareBackward() {
	e.parallel(lastConvolution+1, func(w *worker, i int) {
		index := lastConvolution + 1 - i
		layer := nn.Layers[index]
		if layer == nn.Dense {
			transpose(resize(&e.backwardWeights[index], layer.Size()-layer.Out), layer.Weights(e.state.Params), layer.Out)
			return
		}
		w.packWeights(&e.backwardWeights[index], layer, weightOrder{depth: layer.Out, step: 1, cols: layer.In, colStep: layer.Out, swapHalves: true})
	})
}

// A weightOrder says how to read one tap's weights as a matrix.
type weightOrder struct {
	depth, step   int
	cols, colStep int
	swapHalves    bool
}

// packWeights mixes a layer's taps, and orders them as multiplyPoints reads them:
// by point, panel, half, depth and column. With bfloat16, two steps of depth share an element.
func (w *worker) packWeights(packed *[]float32, layer nn.Layer, order weightOrder) {
	together := 1
	if w.multiplyPairs != nil {
		together = 2
	}
	size, weights := layer.In*layer.Out, layer.Weights(w.state.Params)
	ordered := resize(&w.taps, len(weights))
	for tap := range nn.Taps {
		half := tap / tile
		if order.swapHalves {
			half = halves - 1 - half
		}
		for col := 0; col < order.cols; col += w.panel {
			panel := ordered[tap%tile*halves*size+(col*halves+half*w.panel)*order.depth:]
			for k := range order.depth {
				dst, src := panel[(k-k%together)*w.panel+k%together:], weights[tap*size+k*order.step+col*order.colStep:]
				for c := range w.panel {
					dst[c*together] = src[c*order.colStep]
				}
			}
		}
	}
	mixed := resize(packed, points*halves*size)
	w.mixTaps(mix{tiles: 1, channels: halves * size, dst: mixed, dstRow: halves * size, src: ordered, srcRow: halves * size})
	if w.multiplyPairs != nil {
		w.narrow(mixed[:len(mixed)/2], mixed)
	}
}

func transpose(dst, src []float32, cols int) {
	rows := len(src) / cols
	for col := range cols {
		for row := range rows {
			dst[col*rows+row] = src[row*cols+col]
		}
	}
}
