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

// A run is consecutive tiles of a strip. They take one more tile of mixed inputs.
type run struct {
	tiles                int
	position, mixed, row int // where they begin in the stage, among the mixed tiles, and in the product
}

// convolve runs the layer that leads to a stage. It leaves out the tiles between the inputs' live
// rows, which are a tenth of the work on page loads, and more on short circuits.
func (w *worker) convolve(t *tape, stage nn.Stage, output []float32) {
	index := 2*stage.Block() + int(stage-nn.Middle(stage.Block()))
	layer, input := nn.Layers[index], t.rows[stage-1]
	mixed, products := newPointRows(&w.mixed, strip+1, layer.In), newPointRows(&w.products, strip, layer.Out)
	w.eachStrip(t, stage, func(runs []run) {
		for _, r := range runs {
			mixed.part(r.mixed, r.tiles+1).mix(w.mixInputs, input[(r.position-nn.Lead)*layer.In:])
		}
		w.multiplyPoints(products, mixed, runs, w.forwardWeights[index], layer.Biases(w.state.Params))
		for _, r := range runs {
			products.part(r.row, r.tiles).unmix(w.mixOutputs, output[r.position*layer.Out:])
		}
	})
}

// eachStrip visits the tiles that hold a stage's live rows.
func (w *worker) eachStrip(t *tape, stage nn.Stage, visit func([]run)) {
	runs, used := w.runs[:0], 0
	for _, span := range t.pack.Spans[stage.Block()] {
		live, _ := stage.Spare(span)
		for done := 0; done < live; {
			tiles := min((live-done+tile-1)/tile, strip-used)
			runs = append(runs, run{tiles: tiles, position: int(span.Start) + done, mixed: used})
			if done, used = done+tiles*tile, used+tiles+1; used >= strip {
				visit(runs)
				runs, used = runs[:0], 0
			}
		}
	}
	if len(runs) > 0 {
		visit(runs)
	}
}

// convolveBack takes the gradient after a layer to the gradient before it, and to that of its parameters.
func (w *worker) convolveBack(index int, gradient, before, input, after []float32) {
	layer := nn.Layers[index]
	size := layer.In * layer.Out
	taps := newPointRows(&w.taps, halves, size)
	clear(taps.values)
	for row, end := nn.Margin, len(input)/layer.In-nn.Margin; row < end; row += strip * tile {
		tiles := min(strip, (end-row)/tile)
		mixed, products := newPointRows(&w.mixed, tiles+1, layer.In), newPointRows(&w.products, tiles+1, layer.Out)
		mixed.mix(w.mixInputs, input[(row-nn.Lead)*layer.In:])
		// A tile's inputs also reached the tile before it.
		products.mix(w.unmixOutputs, after[(row-tile)*layer.Out:])
		for p := range points {
			w.multiplyWide(product{
				c: taps.at(p), cRow: layer.Out, start: taps.at(p), startRow: layer.Out, rows: halves * layer.In, depth: tiles,
				a: mixed.at(p), aRow: 1, aStep: layer.In,
				b: products.at(p)[layer.Out:], bStep: layer.Out,
			}, layer.Out)
		}
		w.addRows(layer.Biases(gradient), products.at(winograd.Sum)[layer.Out:])

		mixed = newPointRows(&w.mixed, tiles, layer.In)
		w.multiplyPoints(mixed, products, []run{{tiles: tiles}}, w.backwardWeights[index], zeros[:])
		mixed.unmix(w.unmixInputs, before[(row-nn.Lead)*layer.In:])
	}
	taps.unmix(w.unmixTaps, layer.Weights(gradient))
}

// multiplyPoints sets a row of dst, at each point, to two rows of src times the packed weights, for
// each tile of the runs. It notes in each run where its rows begin, which depends on the format.
func (w *worker) multiplyPoints(dst, src pointRows, runs []run, weights, biases []float32) {
	for p := range points {
		a, rows, start := w.factors.emptied(), 0, zeros[:]
		for i, r := range runs {
			runs[i].row = a.nextRow()
			rows = runs[i].row + r.tiles
			w.format(a, src.part(r.mixed, r.tiles+1).at(p), halves*src.channels, src.channels)
		}
		if p == winograd.Sum {
			start = biases
		}
		perColumn := len(weights) / points / dst.channels
		w.eachPanel(w.multiplyFactors, product{
			c: dst.at(p), cRow: dst.channels, rows: rows, depth: a.depth, start: start,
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

func (r pointRows) part(first, tiles int) pointRows {
	return pointRows{r.values[first*r.channels:], tiles, r.channels, r.stride}
}

// mix takes the first tiles of rows to the points.
func (r pointRows) mix(kernel func(mix), rows []float32) {
	kernel(mix{
		tiles: r.tiles, channels: r.channels,
		dst: r.values, dstTile: r.channels, dstRow: r.stride,
		src: rows, srcTile: tile * r.channels, srcRow: r.channels,
	})
}

// unmix takes the points back to rows.
func (r pointRows) unmix(kernel func(mix), rows []float32) {
	kernel(mix{
		tiles: r.tiles, channels: r.channels,
		dst: rows, dstTile: tile * r.channels, dstRow: r.channels,
		src: r.values, srcTile: r.channels, srcRow: r.stride,
	})
}
