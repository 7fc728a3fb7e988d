package cpu

import (
	"math/bits"

	"github.com/telltale-privacy/telltale/internal/nn"
)

// With signs for input, a row of the first convolution depends only on the pattern under its taps:
// up to Lead zeros, a run of signs, and zeros again. There are so few of these that a table can
// hold what each adds to the second convolution, from under each tap of that.
const (
	tableWidth = 32 // the first block's channels
	// outside is the pattern of the padding around the first convolution's output.
	outside      = 0
	patternCount = 1<<(nn.Taps+2) - 1<<(nn.Taps+1-nn.Lead)
)

// pattern numbers a run of signs, given as bits behind a leading 1, that follows some zeros.
func pattern(zeros int, run uint) int32 {
	return int32(1<<(nn.Taps+2) - 1<<(nn.Taps+2-zeros) + run)
}

func (e *engine) fillTable() {
	first, second := nn.Layers[0], nn.Layers[1]
	windows := make([]float32, patternCount*nn.Taps)
	for zeros := range nn.Lead + 1 {
		for run := uint(1); run < 2<<(nn.Taps-zeros); run++ {
			window, length := windows[int(pattern(zeros, run))*nn.Taps+zeros:], bits.Len(run)-1
			for i := range length {
				window[i] = 1 - 2*float32(run>>(length-1-i)&1)
			}
		}
	}
	middle := make([]float32, patternCount*tableWidth)
	e.multiplyWide(product{
		c: middle, cRow: tableWidth, rows: patternCount, depth: nn.Taps, start: first.Biases(e.state.Params),
		a: windows, aRow: nn.Taps, aStep: 1,
		b: first.Weights(e.state.Params), bStep: tableWidth,
	}, tableWidth)
	e.elu(middle, middle)
	clear(middle[outside*tableWidth:][:tableWidth])

	resize(&e.table, patternCount*nn.Taps*tableWidth)
	start := second.Biases(e.state.Params) // the first tap brings the bias along
	for tap := range nn.Taps {
		e.multiplyWide(product{
			c: e.table[tap*tableWidth:], cRow: nn.Taps * tableWidth, rows: patternCount, depth: tableWidth, start: start,
			a: middle, aRow: tableWidth, aStep: 1,
			b: second.Weights(e.state.Params)[tap*tableWidth*tableWidth:], bStep: tableWidth,
		}, tableWidth)
		start = zeros[:]
	}
}

// lookUpBlock stands in for both convolutions of the first block.
func (w *worker) lookUpBlock(t *tape, output []float32) {
	stage := nn.Output(0)
	for i, input := range t.inputs {
		live, _ := stage.Spare(t.pack.Spans[0][i])
		patterns := resize(&w.patterns, live+nn.Taps-1)
		findPatterns(patterns, input)
		w.lookUp(output[t.start(stage, i):][:live*tableWidth], w.table, patterns)
	}
}

// findPatterns writes the pattern at each position, beginning at -Lead.
func findPatterns(patterns []int32, signs []int8) {
	var recent uint // a bit for each sign read so far, set for -1
	read := 0
	for i := range patterns {
		position := i - nn.Lead
		if position < 0 || position >= nn.InputSize {
			patterns[i] = outside
			continue
		}
		for end := min(position+nn.Taps-nn.Lead, len(signs)); read < end; read++ {
			recent = recent<<1 | uint(uint8(signs[read])>>7)
		}
		length := max(read-max(position-nn.Lead, 0), 0)
		patterns[i] = pattern(max(nn.Lead-position, 0), 1<<length|recent&(1<<length-1))
	}
}
