package cpu

import "github.com/telltale-privacy/telltale/internal/nn"

// A tape is a few inputs on their way through the network, with what the way back needs.
type tape struct {
	inputs  [][]int8
	pack    nn.Pack
	tail    *tape    // the all-zero input; nil if this is it
	dropout *dropout // nil in embedding

	rows   [nn.Stages][]float32
	pooled [nn.Blocks][]float32 // tagged, and not yet activated

	debts    [nn.Stages]debts
	gradient []float32
}

type dropout struct {
	seed       uint64
	firstOwner int
}

// debts are the gradients of borrowed rows. They wait here so that the all-zero input can add them
// up in a fixed order.
type debts struct {
	runs   [][2]int // where each run of values belongs: from, to
	values []float32
}

// record starts the tape over, for inputs that borrow from tail, or for the all-zero input.
func (t *tape) record(inputs [][]int8, tail *tape) {
	t.inputs, t.tail = inputs, tail
	t.pack.Reset()
	if tail == nil {
		t.pack.Add(nn.InputSize)
	}
	for _, input := range inputs {
		t.pack.Add(len(input))
	}
}

func (t *tape) size(stage nn.Stage) int { return t.pack.Rows(stage.Block()) * stage.Channels() }

// start returns where an input's position 0 lies among a stage's values.
func (t *tape) start(stage nn.Stage, input int) int {
	return int(t.pack.Spans[stage.Block()][input].Start) * stage.Channels()
}

// mend fills a stage's spare rows.
func (t *tape) mend(stage nn.Stage, values []float32) {
	_, padding := stage.Padding()
	t.eachSpare(stage, values,
		func(borrowed []float32, from int) { copy(borrowed, t.tail.rows[stage][from:]) },
		func(outside []float32) {
			for i := range outside {
				outside[i] = padding
			}
		})
}

// repay moves the gradient of a stage's spare rows to its debts.
func (t *tape) repay(stage nn.Stage, gradient []float32) {
	d := &t.debts[stage]
	d.runs, d.values = d.runs[:0], d.values[:0]
	t.eachSpare(stage, gradient,
		func(borrowed []float32, from int) {
			d.runs = append(d.runs, [2]int{from, from + len(borrowed)})
			d.values = append(d.values, borrowed...)
			clear(borrowed)
		},
		func(outside []float32) { clear(outside) })
}

// eachSpare visits a stage's borrowed rows, with their place in the tail, and its padding.
func (t *tape) eachSpare(stage nn.Stage, values []float32, borrow func([]float32, int), pad func([]float32)) {
	channels, end := stage.Channels(), 0
	for i, span := range t.pack.Spans[stage.Block()] {
		start := t.start(stage, i)
		live, borrowed := stage.Spare(span)
		pad(values[end:start])
		end = start + borrowed*channels
		if live < borrowed {
			borrow(values[start+live*channels:end], t.tail.start(stage, 0)+live*channels)
		}
	}
	pad(values[end:])
}

// eachPool visits each input's part in a block's pool: where its first window begins,
// and where its live results begin and end.
func (t *tape) eachPool(block int, visit func(input, window, from, to int)) {
	before, after := nn.Output(block), nn.Input(block+1)
	for i, span := range t.pack.Spans[block+1] {
		window, from := t.start(before, i)-nn.PoolLeads[block]*before.Channels(), t.start(after, i)
		visit(i, window, from, from+int(span.Live)*after.Channels())
	}
}

// drop applies dropout to an input's live values after a block's pool, or to their gradient.
func (t *tape) drop(values []float32, input, block int) {
	if t.dropout != nil && block < nn.Blocks-1 {
		nn.Drop(values, t.dropout.seed, t.dropout.firstOwner+input, block)
	}
}
