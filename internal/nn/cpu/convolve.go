package cpu

import (
	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/internal/nn/cpu/winograd"
)

// A convolution's 8 taps are two halves of 4. For a tile of 4 positions, the first half reads that
// tile's mixed inputs and the second half the next tile's. These lie one after the other, so at
// each of Winograd's points the whole convolution is one matrix product whose rows overlap.
const (
	tile   = winograd.Tile
	points = winograd.Points
	halves = nn.Taps / tile

	// strip is the most tiles that are mixed at a time, so that they stay in cache.
	// It is a multiple of the rows that any kernel takes at once.
	strip = 96
	// skew keeps the rows of different points from competing for one set of the cache.
	skew = 32
	// overrun is room for multiplyFactors to go past the last point's rows, in the widest layer.
	// What it writes past any other point's is overwritten by the next.
	overrun = 32 * 256
)

// eachStrip visits the tiles between a stage's margins.
func eachStrip(rows int, visit func(firstRow, tiles int)) {
	for row := nn.Margin; row < rows-nn.Margin; row += strip * tile {
		visit(row, min(strip, (rows-nn.Margin-row)/tile))
	}
}

// convolve runs one layer over all rows of a pack.
func (w *worker) convolve(index int, output, input []float32) {
	layer := nn.Layers[index]
	eachStrip(len(input)/layer.In, func(row, tiles int) {
		mixed := mixRows(w.mixInputs, &w.mixed, input[(row-nn.Lead)*layer.In:], tiles+1, layer.In)
		products := newPointRows(&w.products, tiles, layer.Out)
		w.multiplyPoints(products, mixed, w.forwardWeights[index], layer.Biases(w.state.Params))
		products.unmix(w.mixOutputs, output[row*layer.Out:])
	})
}

// convolveBack takes the gradient after a layer to the gradient before it, and to that of its parameters.
func (w *worker) convolveBack(index int, gradient, before, input, after []float32) {
	layer := nn.Layers[index]
	size := layer.In * layer.Out
	taps := newPointRows(&w.taps, halves, size)
	clear(taps.values)
	eachStrip(len(input)/layer.In, func(row, tiles int) {
		mixed := mixRows(w.mixInputs, &w.mixed, input[(row-nn.Lead)*layer.In:], tiles+1, layer.In)
		// A tile's inputs also reached the tile before it.
		products := mixRows(w.unmixOutputs, &w.products, after[(row-tile)*layer.Out:], tiles+1, layer.Out)
		for p := range points {
			w.multiplyWide(product{
				c: taps.at(p), cRow: layer.Out, start: taps.at(p), startRow: layer.Out, rows: halves * layer.In, depth: tiles,
				a: mixed.at(p), aRow: 1, aStep: layer.In,
				b: products.at(p)[layer.Out:], bStep: layer.Out,
			}, layer.Out)
		}
		w.addRows(layer.Biases(gradient), products.at(winograd.Sum)[layer.Out:])

		mixed = newPointRows(&w.mixed, tiles, layer.In)
		w.multiplyPoints(mixed, products, w.backwardWeights[index], zeros[:])
		mixed.unmix(w.unmixInputs, before[(row-nn.Lead)*layer.In:])
	})
	taps.unmix(w.unmixTaps, layer.Weights(gradient))
}

// multiplyPoints sets each row of dst, at each point, to two rows of src times the packed weights.
func (w *worker) multiplyPoints(dst, src pointRows, weights, biases []float32) {
	for p := range points {
		a, start := w.format(&w.formatted, src.at(p), halves*src.channels, src.channels), zeros[:]
		if p == winograd.Sum {
			start = biases
		}
		perColumn := len(weights) / points / dst.channels
		w.eachPanel(w.multiplyFactors, product{
			c: dst.at(p), cRow: dst.channels, rows: dst.tiles, depth: a.depth, start: start,
			a: a.elements, aRow: a.stride, aStep: 1,
			b: weights[p*dst.channels*perColumn:], bStep: w.panel,
		}, dst.channels, w.panel*perColumn)
	}
}

// pointRows holds, for each of Winograd's points, a row for each tile.
type pointRows struct {
	values                  []float32
	tiles, channels, stride int
}

func newPointRows(buffer *[]float32, tiles, channels int) pointRows {
	stride := tiles*channels + skew
	return pointRows{resize(buffer, points*stride+overrun), tiles, channels, stride}
}

func (r pointRows) at(point int) []float32 { return r.values[point*r.stride:][:r.tiles*r.channels] }

// mixRows takes the first tiles of rows to the points.
func mixRows(kernel func(mix), buffer *[]float32, rows []float32, tiles, channels int) pointRows {
	r := newPointRows(buffer, tiles, channels)
	kernel(mix{
		tiles: tiles, channels: channels,
		dst: r.values, dstTile: channels, dstRow: r.stride,
		src: rows, srcTile: tile * channels, srcRow: channels,
	})
	return r
}

// unmix takes the points back to rows.
func (r pointRows) unmix(kernel func(mix), rows []float32) {
	kernel(mix{
		tiles: r.tiles, channels: r.channels,
		dst: rows, dstTile: tile * r.channels, dstRow: r.channels,
		src: r.values, srcTile: r.channels, srcRow: r.stride,
	})
}
