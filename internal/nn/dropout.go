package nn

import (
	"math"

	"github.com/telltale-privacy/telltale/internal/splitmix"
)

// Dropout follows every pool but the last, in training.
const (
	// DropBelow is the 16-bit draw under which a value is dropped: a tenth of them.
	DropBelow = 6554
	// KeepScale makes up for the dropped values.
	KeepScale = 1 / 0.9
)

// Drop applies a batch's dropout to the first values that follow a block's pool, or to their
// gradient. The owner is 1 for the batch's first input. Rows that are not live have the owner 0:
// all tails share one mask, and so remain equal to the all-zero input's.
func Drop(values []float32, seed uint64, owner, block int) {
	counter := uint64(owner)<<22 | uint64(block)<<20
	for ; len(values) >= 4; values = values[4:] {
		draws := splitmix.Hash(seed).Mix(counter)
		counter++
		for i, v := range values[:4] {
			// Masking the bits spares a branch that no processor could predict.
			kept := uint32((DropBelow - 1 - int32(uint16(draws))) >> 31)
			values[i] = math.Float32frombits(math.Float32bits(v*KeepScale) & kept)
			draws >>= 16
		}
	}
}
