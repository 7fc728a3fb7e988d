package cpu

import (
	"math/bits"

	"github.com/telltale-privacy/telltale/internal/nn"
)

// With signs for input, a row of the first convolution depends only on the pattern under its taps:
// up to Lead zeros, a run of signs, and zeros again. There are so few of these that a table can
// hold what each adds to the second convolution, from under each tap of that.
const (
	tableLayers = 2  // how many the table stands in for
	tableWidth  = 32 // their channels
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

// lookUpRows stands in for the first two layers: it writes their output for some signs, from a position on.
func (w *worker) lookUpRows(dst []float32, signs []int8, position int) {
	patterns := resize(&w.patterns, len(dst)/tableWidth+nn.Taps-1)
	for i := 0; i < len(patterns); {
		at := position + i - nn.Lead
		first := patternAt(signs, at)
		patterns[i], i = first, i+1
		// Between the ends, each pattern is the last one with one more sign.
		if next := at + nn.Taps - nn.Lead; at >= nn.Lead && next < len(signs) {
			run, following := uint8(first), signs[next:min(len(signs), next+len(patterns)-i)]
			inner := patterns[i:][:len(following)]
			for j, sign := range following {
				run = run<<1 | uint8(sign)>>7
				inner[j] = pattern(0, 1<<nn.Taps|uint(run))
			}
			i += len(inner)
		}
	}
	w.lookUp(dst, w.table, patterns)
}

func patternAt(signs []int8, position int) int32 {
	if position < 0 || position >= nn.InputSize {
		return outside
	}
	run := uint(1)
	for i := max(position-nn.Lead, 0); i < min(position+nn.Taps-nn.Lead, len(signs)); i++ {
		run = run<<1 | uint(uint8(signs[i])>>7) // set for -1
	}
	return pattern(max(nn.Lead-position, 0), run)
}
