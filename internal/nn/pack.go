package nn

// The extractor's network, as the GPU's kernels take it.
var (
	// Lengths holds the number of positions in each block, and then in the dense layer's input.
	Lengths = [Blocks + 1]int{InputSize, 1250, 313, 79, 20}
	// PoolLeads holds how far before position 0 the first window of each block's pool begins.
	PoolLeads = [Blocks]int{2, 3, 3, 2}
)

// DropBelow and KeepScale are those of a block's [Mask].
const (
	DropBelow = 6554
	KeepScale = 1 / (1 - blockDropout)
)

// A Pack is how a GPU holds the extractor's inputs: end to end without their zero tails, so that a layer can treat them as one.
//
// Past an input's live rows, its activations equal those of the all-zero input, which are worked
// out once. Each input keeps a few spare rows after its live ones. After every layer a device
// mends these: it borrows the all-zero input's rows for them, and pads the last few, which lead
// the next input. Going backward it repays: the gradient of borrowed rows is added to the all-zero
// input's, and the spare rows are cleared.
type Pack struct {
	// Spans holds each input's place in each block, and then in the dense layer's input.
	Spans [Blocks + 1][]Span
}

// A Span is one input's rows in one block of a Pack. In a block, Start and Rows are multiples of Stride.
type Span struct {
	Start, Rows int32
	Live        int32 // how many rows of the block's input differ from the all-zero input's
}

// Margin is the number of padding rows at each end of a block of a Pack.
const Margin = Stride

// Reset empties the pack and keeps its memory.
func (p *Pack) Reset() {
	for block := range p.Spans {
		p.Spans[block] = p.Spans[block][:0]
	}
}

// Add appends an input of the given length. The all-zero input itself has the length InputSize.
func (p *Pack) Add(length int) {
	live := length
	for block := range Blocks {
		reach := min(live+2*Lead, Lengths[block])
		windows := (reach + Lead + Stride - 1) / Stride
		p.Spans[block] = append(p.Spans[block], Span{
			Start: int32(p.Rows(block) - Margin),
			Rows:  int32(windows*Stride + Taps - Stride),
			Live:  int32(live),
		})
		live = min((reach+PoolLeads[block]+Stride-1)/Stride, Lengths[block+1])
	}
	last := Span{Start: int32(p.Rows(Blocks)), Rows: int32(Lengths[Blocks]), Live: int32(live)}
	p.Spans[Blocks] = append(p.Spans[Blocks], last)
}

// Rows returns the number of rows in a block, margins included. The dense layer's input has none.
func (p *Pack) Rows(block int) int {
	spans := p.Spans[block]
	switch {
	case block == Blocks:
		return len(spans) * Lengths[Blocks]
	case len(spans) == 0:
		return 2 * Margin
	}
	last := spans[len(spans)-1]
	return int(last.Start+last.Rows) + Margin
}

// A Stage is a place between two layers.
type Stage int

// Stages is the number of stages. The last is Input(Blocks), the dense layer's input.
const Stages = 3*Blocks + 1

// Input returns the stage before a block.
func Input(block int) Stage { return Stage(3 * block) }

// Middle returns the stage between a block's convolutions.
func Middle(block int) Stage { return Input(block) + 1 }

// Output returns the stage before a block's pool. The activation comes after the pool,
// which gives the same result for a quarter of the work.
func Output(block int) Stage { return Input(block) + 2 }

// Block returns the block that the stage belongs to.
func (s Stage) Block() int { return int(s) / 3 }

// Channels returns the size of a row.
func (s Stage) Channels() int {
	if s == Input(s.Block()) {
		return Layers[2*s.Block()].In
	}
	return Layers[2*s.Block()].Out
}

// Spread returns how far the block's convolutions have carried the live rows by this stage.
func (s Stage) Spread() int { return Lead * int(s-Input(s.Block())) }

// Padding returns how many rows the next layer reads before position 0, and the value that it
// must find outside the input.
func (s Stage) Padding() (lead int, value float32) {
	switch s {
	case Input(Blocks):
		return 0, 0
	case Output(s.Block()):
		return PoolLeads[s.Block()], -1e30 // never the largest
	}
	return Lead, 0
}

// Spare returns where a span's live rows end at this stage, and where the borrowed rows after them
// end. The rest of the span is padding.
func (s Stage) Spare(span Span) (live, borrowed int) {
	lead, _ := s.Padding()
	length := Lengths[s.Block()]
	return min(int(span.Live)+s.Spread(), length), min(int(span.Rows)-lead, length)
}
