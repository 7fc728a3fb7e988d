package trace

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/internal/parallel"
)

// packedCells never change, so copies of a Trace share them. Cells come in bursts, so only the changes of time are kept.
type packedCells struct {
	n        int
	duration time.Duration
	outgoing []uint64 // a bit for each cell, the lowest first
	moved    []uint64 // likewise: the cell has another time than the one before it; nil without times
	steps    []uint32 // for each such cell, the nanoseconds since the one before it, or leap
	leaps    []time.Duration
}

// leap stands for the next of the steps that go back in time, or are too long for 32 bits.
const leap = 0

// Pack returns t with its cells in half of the memory, or a seventh where they come in bursts. Its Directions and Times
// are then nil: call [Trace.Unpack] to get at them. The packages below this one take packed traces as they do others.
func (t Trace) Pack() Trace {
	if t.packed != nil {
		return t
	}
	p := &packedCells{n: len(t.Directions), outgoing: make([]uint64, (len(t.Directions)+63)/64)}
	for word := range p.outgoing {
		var incoming uint64
		for _, direction := range slices.Backward(t.Directions[64*word : min(64*word+64, p.n)]) {
			incoming = incoming<<1 | uint64(uint8(direction)>>7)
		}
		p.outgoing[word] = ^incoming
	}
	if t.Timed() {
		p.packTimes(t.Times)
	}
	t.Directions, t.Times, t.packed = nil, nil, p
	return t
}

func (p *packedCells) packTimes(times []time.Duration) {
	p.moved = make([]uint64, len(p.outgoing))
	var before time.Duration
	moves := 0
	for word := range p.moved {
		var moved uint64
		part := times[64*word : min(64*word+64, p.n)]
		for _, at := range part {
			step := uint64(at - before)
			moved, before = moved>>1|(step|-step)&(1<<63), at // the top bit says that step is not 0
		}
		p.moved[word], moves = moved>>(64-len(part)), moves+bits.OnesCount64(moved)
	}
	steps := make([]uint32, 0, moves)
	before = 0
	for i := range p.moves {
		step := times[i] - before
		if uint64(step) > math.MaxUint32 {
			p.leaps, step = append(p.leaps, step), leap
		}
		steps, before, p.duration = append(steps, uint32(step)), times[i], max(p.duration, times[i])
	}
	p.steps = steps
}

// moves yields the cells that have another time than the one before them.
func (p *packedCells) moves(yield func(cell int) bool) {
	for word, moved := range p.moved {
		for ; moved != 0; moved &= moved - 1 {
			if !yield(64*word + bits.TrailingZeros64(moved)) {
				return
			}
		}
	}
}

// Packed reports whether t came from [Trace.Pack].
func (t Trace) Packed() bool { return t.packed != nil }

// Unpack returns t with its Directions and Times. A trace that is not packed comes back as it is.
func (t Trace) Unpack() Trace {
	p := t.packed
	if p == nil {
		return t
	}
	t.Directions, t.packed = t.FirstDirections(p.n), nil
	if p.moved != nil {
		t.Times = p.unpackTimes()
	}
	return t
}

// FirstDirections returns the directions of the first n cells, or of all if there are fewer.
// It unpacks no more than these.
func (t Trace) FirstDirections(n int) []int8 {
	if n = min(n, t.Len()); t.packed == nil {
		return t.Directions[:n]
	}
	directions := make([]int8, n)
	for from := 0; from < n; from += 64 {
		part, outgoing := directions[from:min(from+64, n)], t.packed.outgoing[from/64]
		for i := range part {
			part[i], outgoing = int8(outgoing&1)*2-1, outgoing>>1
		}
	}
	return directions
}

func (p *packedCells) unpackTimes() []time.Duration {
	times, steps, leaps := make([]time.Duration, p.n), p.steps, p.leaps
	for i := range p.moves {
		if times[i], steps = time.Duration(steps[0]), steps[1:]; times[i] == leap {
			times[i], leaps = leaps[0], leaps[1:]
		}
	}
	var at time.Duration
	for i, step := range times {
		at += step
		times[i] = at
	}
	return times
}

// UnpackAll unpacks the traces on all cores, and leaves its argument as it is.
func UnpackAll(traces []Trace) []Trace {
	if !slices.ContainsFunc(traces, Trace.Packed) {
		return traces
	}
	unpacked := make([]Trace, len(traces))
	_ = parallel.Chunks(context.Background(), len(traces), 64, func(from, to int) { // it fails only with its context
		for i := from; i < to; i++ {
			unpacked[i] = traces[i].Unpack()
		}
	})
	return unpacked
}

// CompareCells orders traces by their directions, then their times, then their sizes. It returns 0 if they have the same cells.
func CompareCells(a, b Trace) int {
	if a.packed != nil && b.packed != nil {
		if order := a.packed.compareDirections(b.packed); order != 0 || a.packed.sameTimes(b.packed) {
			return cmp.Or(order, slices.Compare(a.Sizes, b.Sizes))
		}
	}
	a, b = a.Unpack(), b.Unpack()
	if order := slices.Compare(a.Directions, b.Directions); order != 0 {
		return order
	}
	return cmp.Or(slices.Compare(a.Times, b.Times), slices.Compare(a.Sizes, b.Sizes))
}

func (p *packedCells) compareDirections(q *packedCells) int {
	for word := range min(len(p.outgoing), len(q.outgoing)) {
		if bit := bits.TrailingZeros64(p.outgoing[word] ^ q.outgoing[word]); bit < 64 && 64*word+bit < min(p.n, q.n) {
			return int(p.outgoing[word]>>bit&1)*2 - 1
		}
	}
	return cmp.Compare(p.n, q.n)
}

func (p *packedCells) sameTimes(q *packedCells) bool {
	return slices.Equal(p.moved, q.moved) && slices.Equal(p.steps, q.steps) && slices.Equal(p.leaps, q.leaps)
}
