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
		w.packWeights(&e.forwardWeights[index], layer, layer.In, func(dst, weights []float32, half int) {
			transpose(dst[half*layer.In:], halves*layer.In, weights, layer.Out)
		})
	})
	e.canForward = true
}

func (e *engine) prepareBackward() {
	e.parallel(lastConvolution+1, func(w *worker, i int) {
		index := lastConvolution + 1 - i
		layer := nn.Layers[index]
		if layer == nn.Dense {
			weights := layer.Weights(e.state.Params)
			transpose(resize(&e.backwardWeights[index], len(weights)), layer.Taps*layer.In, weights, layer.Out)
			return
		}
		// Going back, the halves meet their tiles in the other order.
		w.packWeights(&e.backwardWeights[index], layer, layer.Out, func(dst, weights []float32, half int) {
			for in := range layer.In {
				copy(dst[((in+1)*halves-1-half)*layer.Out:][:layer.Out], weights[in*layer.Out:])
			}
		})
	})
}

// packWeights mixes a layer's taps, and stores them as multiplyPoints reads them: by point, panel,
// depth and column. place writes one tap's weights into its half of each column of the product.
func (w *worker) packWeights(packed *[]float32, layer nn.Layer, channels int, place func(dst, weights []float32, half int)) {
	weights, size := layer.Weights(w.state.Params), layer.In*layer.Out
	columns := resize(&w.taps, len(weights))
	for tap := range nn.Taps {
		place(columns[tap%tile*halves*size:], weights[tap*size:][:size], tap/tile)
	}
	mixed := resize(&w.mixed, points*halves*size)
	w.mixTaps(mix{tiles: 1, channels: halves * size, dst: mixed, dstRow: halves * size, src: columns, srcRow: halves * size})

	b := w.factors.emptied()
	w.format(b, mixed, halves*channels, halves*channels)
	panels, panelSize := resize(packed, points*size/channels*b.stride), w.panel*b.stride
	for at := 0; at < len(panels); at += panelSize {
		transpose(panels[at:], w.panel, b.elements[at:][:panelSize], b.stride)
	}
}

// transpose writes each column of src to a row of dst. It moves four rows at a time, to spare the cache.
func transpose(dst []float32, dstRow int, src []float32, cols int) {
	for ; len(src) > 0; dst, src = dst[4:], src[4*cols:] {
		a, b, c, d := src[:cols], src[cols:][:cols], src[2*cols:][:cols], src[3*cols:][:cols]
		for col := range a {
			row := dst[col*dstRow:][:4]
			row[0], row[1], row[2], row[3] = a[col], b[col], c[col], d[col]
		}
	}
}
