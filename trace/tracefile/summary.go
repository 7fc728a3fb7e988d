package tracefile

import (
	"hash/maphash"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/trace"
)

// A summary is what the checks need of a trace, and all that Inspect keeps.
type summary struct {
	cells, outgoing int
	duration        time.Duration
	sequence        uint64 // a hash of the directions
	timed, padded   bool
}

var sequenceSeed = maphash.MakeSeed()

// outline returns the parts of a summary that every reading needs.
func outline(t trace.Trace) summary {
	return summary{cells: t.Len(), duration: t.Duration(), timed: t.Timed(), padded: t.Padding != nil}
}

func summarize(t trace.Trace) summary {
	s := outline(t)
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
	s.outgoing, s.sequence = (s.cells+sum)/2, hash.Sum64()
	return s
}
