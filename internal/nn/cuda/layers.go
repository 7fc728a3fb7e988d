//go:build cuda && linux

package cuda

import "github.com/telltale-privacy/telltale/internal/nn"

// The kernels' activations.
const (
	none = iota
	relu
	elu
)

func activation(block int) int {
	if block == 0 {
		return elu
	}
	return relu
}

const (
	// gradientBlocks is how many blocks share the work on one layer's gradient.
	gradientBlocks = 384
	sharesBytes    = gradientBlocks * (nn.Taps*tileWidth + 1) * tileWidth * paramBytes
)

// at returns a layer's place in memory that is laid out as the parameters are.
func at(start address, layer nn.Layer) address { return start.plus(layer.Offset * paramBytes) }

func weightCount(layer nn.Layer) int { return layer.Size() - layer.Out }

func (l *lane) arrange() {
	for _, layer := range nn.Layers[1 : 2*nn.Blocks] {
		l.launch("arrange", blocks(weightCount(layer)/2/threads, 2), at(l.arranged, layer), at(l.params, layer), layer.In, layer.Out)
	}
}

func (l *lane) forward(p piece) {
	l.send(p)
	for block := range nn.Blocks {
		input, middle, output := nn.Input(block), nn.Middle(block), nn.Output(block)
		if block == 0 {
			l.launch("first", blocks(parts(l.size(input), threads), 1),
				l.values[middle], l.values[input], l.params, l.size(input), l.coding.Unit())
		} else {
			l.convolve(nn.Layers[2*block], input, activation(block))
		}
		l.mend(middle)
		l.convolve(nn.Layers[2*block+1], middle, none)
		l.mend(output)
		l.pool(block)
		l.mend(output + 1)
	}
	l.launch("dense", blocks(parts(l.count(), 4), 1), l.vectors, l.values[nn.Input(nn.Blocks)], at(l.params, nn.Dense), l.count())
}

// backward adds the piece's part to the gradient.
func (l *lane) backward(vectorGradients []float32) {
	l.zero(l.vectors, vectorBytes) // the all-zero input is not in the loss
	l.upload(l.vectors.plus(vectorBytes), l.ownVectors(vectorGradients))
	last := nn.Input(nn.Blocks)
	l.aside(l.side(), func() {
		l.launch("denseGradient", blocks(parts(nn.Dense.Size()/4, threads), 1), at(l.gradient, nn.Dense), l.values[last], l.vectors, l.count())
	})
	l.launch("denseBack", blocks(nn.Dense.Taps*nn.Dense.In/threads, parts(l.count(), 8)),
		l.gradients[last], l.vectors, at(l.params, nn.Dense), l.count())

	for block := nn.Blocks - 1; block >= 0; block-- {
		input, middle, output := nn.Input(block), nn.Middle(block), nn.Output(block)
		l.repay(output + 1)
		l.unpool(block)
		l.repay(output)
		l.convolveBack(nn.Layers[2*block+1], middle, l.values[middle], activation(block))
		l.repay(middle)
		if block > 0 {
			l.convolveBack(nn.Layers[2*block], input, 0, none)
		}
	}
	l.order(l.side().handle, l.handle)
	l.launch("firstGradient", blocks(gradientBlocks, 1), l.shares, l.values[0], l.gradients[nn.Middle(0)], l.size(0), l.coding.Unit())
	l.addShares(nn.Layers[0], gradientBlocks)
}

// side returns the stream for the parameters' gradients, which nothing waits for until the end.
// A batch's kernels are too small to fill the GPU one at a time.
func (l *lane) side() *stream { return &l.lanes[1].stream }

// convolve runs the layer that follows a stage.
func (l *lane) convolve(layer nn.Layer, stage nn.Stage, activation int) {
	rows := l.pack.Rows(stage.Block())
	l.launch("convolve", grid{parts(rows, tileRows) * layer.Out / tileWidth, 1, tileThreads},
		l.values[stage+1], l.values[stage], at(l.arranged, layer), at(l.params, layer).plus(weightCount(layer)*paramBytes), nil,
		rows, layer.In, layer.Out, activation)
}

// convolveBack takes the gradient back to a stage, through the layer that follows it.
func (l *lane) convolveBack(layer nn.Layer, stage nn.Stage, gate address, activation int) {
	rows, after := l.pack.Rows(stage.Block()), l.gradients[stage+1]
	tiles, squares := parts(rows, tileRows), layer.In*layer.Out/(tileWidth*tileWidth)
	shares := parts(tiles, parts(tiles, gradientBlocks/squares))
	l.aside(l.side(), func() {
		l.launch("convolveGradient", grid{squares, shares, tileThreads}, l.shares, l.values[stage], after, rows, layer.In, layer.Out)
		l.addShares(layer, shares)
	})
	l.launch("convolve", grid{tiles * layer.In / tileWidth, 1, tileThreads},
		l.gradients[stage], after, at(l.arranged, layer).plus(weightCount(layer)*valueBytes), nil, gate,
		rows, layer.Out, layer.In, activation)
}

func (l *lane) addShares(layer nn.Layer, shares int) {
	quads := layer.Size() / 4
	l.launch("addShares", blocks(parts(quads, 32), 1), at(l.gradient, layer), l.shares, quads, shares)
}

// dropout returns the settings of the dropout after a block.
func (l *lane) dropout(block int) (dropBelow int, keepScale float32) {
	if !l.training || block == nn.Blocks-1 {
		return 0, 1
	}
	return nn.DropBelow, nn.KeepScale
}

func (l *lane) pool(block int) {
	stage := nn.Output(block)
	dropBelow, keepScale := l.dropout(block)
	l.launch("pool", blocks(l.count(), parts(nn.Lengths[block+1]*stage.Channels()/octet, threads)),
		l.values[stage+1], l.tags[block], l.values[stage], l.spans[block], l.spans[block+1], stage.Channels(), nn.PoolLeads[block],
		activation(block), dropBelow, keepScale, l.seed, l.first+1, block)
}

func (l *lane) unpool(block int) {
	stage, longest := nn.Output(block), int(l.pack.Spans[block][0].Rows)
	_, keepScale := l.dropout(block)
	l.launch("unpool", blocks(l.count(), parts(longest/nn.Stride*stage.Channels()/octet, threads)),
		l.gradients[stage], l.gradients[stage+1], l.values[stage+1], l.tags[block], l.spans[block], l.spans[block+1],
		stage.Channels(), nn.PoolLeads[block], activation(block), keepScale)
}

func (l *lane) mend(stage nn.Stage) {
	_, padding := stage.Padding()
	l.fillSpare(stage, l.values[stage], padding, true)
}

func (l *lane) repay(stage nn.Stage) {
	lead, _ := stage.Padding()
	l.launch("repay", blocks(nn.Lengths[stage.Block()], 1),
		l.gradients[stage], l.spans[stage.Block()], l.count(), stage.Channels(), lead, stage.Spread())
	l.fillSpare(stage, l.gradients[stage], 0, false)
}

func (l *lane) fillSpare(stage nn.Stage, values address, padding float32, borrowing bool) {
	block := stage.Block()
	lead, _ := stage.Padding()
	margin := int(l.pack.Spans[block][0].Start)
	l.launch("mend", blocks(l.count(), 1),
		values, l.spans[block], stage.Channels(), nn.Lengths[block], lead, stage.Spread(), margin, padding, borrowing)
}
