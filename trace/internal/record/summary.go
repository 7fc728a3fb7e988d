package record

import (
	"hash/maphash"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/trace"
)

// A Summary is what the checks need of a trace, and all that Inspect keeps.
type Summary struct {
	Cells, Outgoing      int
	Duration             time.Duration
	Sequence             uint64 // a hash of the directions
	Timed, Sized, Padded bool
}

var sequenceSeed = maphash.MakeSeed()

// Outline returns the parts of a summary that every reading needs.
func Outline(t trace.Trace) Summary {
	return Summary{Cells: t.Len(), Duration: t.Duration(), Timed: t.Timed(), Sized: t.Sizes != nil, Padded: t.Padding != nil}
}

// Summarize returns the whole summary of a trace that is not packed.
func Summarize(t trace.Trace) Summary {
	s := Outline(t)
	var hash maphash.Hash
	hash.SetSeed(sequenceSeed)
	var raw [512]byte
	sum := 0
	for part := range slices.Chunk(t.Directions, len(raw)) {
		for i, direction := range part {
			raw[i], sum = byte(direction), sum+int(direction)
		}
		_, _ = hash.Write(raw[:len(part)]) // never fails
	}
	s.Outgoing, s.Sequence = (s.Cells+sum)/2, hash.Sum64()
	return s
}
