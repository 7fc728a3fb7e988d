package nn

import (
	"math"

	"github.com/telltale-privacy/telltale/internal/splitmix"
)

// A Mask selects the values that dropout keeps. Each hash of the seed and a rising counter gives four draws of 16 bits.
type Mask = struct {
	Seed, Counter uint64
	Below         int32   // the draw under which a value is dropped
	Scale         float32 // makes up for the dropped values
}

// Mask returns a batch's dropout for the layer's output, from a position on. The owner is 1 for the batch's first input.
// Rows that are not live have the owner 0: all tails share one mask, and so remain equal to the all-zero input's.
func (l *Layer) Mask(seed uint64, owner, position int) Mask {
	// The GPU's kernels have two bits for the layer, so the rest of its number goes to the top.
	stream := uint64(l.masks/4)<<56 | uint64(owner)<<22 | uint64(l.masks%4)<<20
	return Mask{seed, stream + uint64(position*l.Output.Width()/4), int32(math.Round(l.Dropout * (1 << 16))), float32(1 / (1 - l.Dropout))}
}

// Drop applies dropout to values, or to their gradient.
func Drop(values []float32, m Mask) {
	for ; len(values) >= 4; values = values[4:] {
		draws := splitmix.Hash(m.Seed).Mix(m.Counter)
		m.Counter++
		for i, v := range values[:4] {
			// Masking the bits spares a branch that no processor could predict.
			kept := uint32((m.Below - 1 - int32(uint16(draws))) >> 31)
			values[i] = math.Float32frombits(math.Float32bits(v*m.Scale) & kept)
			draws >>= 16
		}
	}
}
