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

// A run is consecutive tiles: where their positions begin, and where their rows of factors do.
type run struct{ position, row, tiles int }

// convolve runs the layer that leads to a stage. It leaves out the tiles between the inputs' live
// rows, which are a tenth of the work on page loads and a third on short circuits.
func (w *worker) convolve(t *tape, stage nn.Stage, output []float32) {
	index := 2*stage.Block() + int(stage-nn.Middle(stage.Block()))
	layer, input := nn.Layers[index], t.rows[stage-1]
	runs := w.runs[:0]
	finishStrip := func() {
		last := runs[len(runs)-1]
		products := newPointRows(&w.products, last.row+last.tiles, layer.Out)
		w.multiplyPoints(products, w.forwardWeights[index], layer.Biases(w.state.Params))
		for _, r := range runs {
			products.part(r.row, r.tiles).unmix(w.mixOutputs, output[r.position*layer.Out:])
		}
		w.runs, runs = runs, runs[:0]
	}
	for _, span := range t.pack.Spans[stage.Block()] {
		live, _ := stage.Spare(span)
		for done := 0; done < live; {
			r := run{position: int(span.Start) + done, row: w.factors[0].nextRow()}
			r.tiles = min((live-done+tile-1)/tile, strip-r.row)
			w.addFactors(mixRows(w.mixInputs, &w.mixed, input[(r.position-nn.Lead)*layer.In:], r.tiles+1, layer.In))
			runs, done = append(runs, r), done+r.tiles*tile
			if w.factors[0].nextRow() >= strip {
				finishStrip()
			}
		}
	}
	if len(runs) > 0 {
		finishStrip()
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

		w.addFactors(products)
		mixed = newPointRows(&w.mixed, tiles, layer.In)
		w.multiplyPoints(mixed, w.backwardWeights[index], zeros[:])
		mixed.unmix(w.unmixInputs, before[(row-nn.Lead)*layer.In:])
	}
	taps.unmix(w.unmixTaps, layer.Weights(gradient))
}

// addFactors adds a row to each point's factors for every two neighboring tiles.
func (w *worker) addFactors(src pointRows) {
	for p := range points {
		w.format(&w.factors[p], src.at(p), halves*src.channels, src.channels)
	}
}

// multiplyPoints sets dst, at each point, to the factors times the packed weights. It uses them up.
func (w *worker) multiplyPoints(dst pointRows, weights, biases []float32) {
	for p := range points {
		a, start := &w.factors[p], zeros[:]
		if p == winograd.Sum {
			start = biases
		}
		perColumn := len(weights) / points / dst.channels
		w.eachPanel(w.multiplyFactors, product{
			c: dst.at(p), cRow: dst.channels, rows: dst.tiles, depth: a.depth, start: start,
			a: a.elements, aRow: a.stride, aStep: 1,
			b: weights[p*dst.channels*perColumn:], bStep: w.panel,
		}, dst.channels, w.panel*perColumn)
		a.reset()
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
