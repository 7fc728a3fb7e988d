// Package cells keeps the directions and times of a trace in few bits. Package pack applies it to traces.
package cells

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"time"
)

// A Slot is where a trace keeps its packed cells. It has no exported method, so only this module can fill it.
type Slot struct{ packed *Packed }

func (s *Slot) self() *Slot { return s }

// In returns the cells in a slot, or nil.
func In(s Slot) *Packed { return s.packed }

// Fill puts cells in a slot, or in a struct that embeds one.
func Fill(holder interface{ self() *Slot }, p *Packed) { holder.self().packed = p }

// Packed cells never change, so copies of a Trace share them. Cells come in bursts, so only the changes of time are kept.
type Packed struct {
	n        int
	duration time.Duration
	outgoing []uint64 // a bit for each cell, the lowest first
	moved    []uint64 // likewise: the cell has another time than the one before it; nil without times
	steps    []uint32 // for each such cell, the nanoseconds since the one before it, or leap
	leaps    []time.Duration
}

// leap stands for the next of the steps that go back in time, or are too long for 32 bits.
const leap = 0

// Pack packs directions, which are 1 or -1, and their times if there is one for each.
func Pack(directions []int8, times []time.Duration) *Packed {
	p := &Packed{n: len(directions), outgoing: make([]uint64, (len(directions)+63)/64)}
	for word := range p.outgoing {
		var incoming uint64
		for _, direction := range slices.Backward(directions[64*word : min(64*word+64, p.n)]) {
			incoming = incoming<<1 | uint64(uint8(direction)>>7)
		}
		p.outgoing[word] = ^incoming
	}
	if len(times) == p.n {
		p.packTimes(times)
	}
	return p
}

func (p *Packed) packTimes(times []time.Duration) {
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
func (p *Packed) moves(yield func(cell int) bool) {
	for word, moved := range p.moved {
		for ; moved != 0; moved &= moved - 1 {
			if !yield(64*word + bits.TrailingZeros64(moved)) {
				return
			}
		}
	}
}

// Len returns the number of cells.
func (p *Packed) Len() int { return p.n }

// Timed reports whether the cells have times.
func (p *Packed) Timed() bool { return p.moved != nil }

// Duration returns the latest time.
func (p *Packed) Duration() time.Duration { return p.duration }

// Directions returns those of the first n cells.
func (p *Packed) Directions(n int) []int8 {
	directions := make([]int8, n)
	for from := 0; from < n; from += 64 {
		part, outgoing := directions[from:min(from+64, n)], p.outgoing[from/64]
		for i := range part {
			part[i], outgoing = int8(outgoing&1)*2-1, outgoing>>1
		}
	}
	return directions
}

// Times returns nil if the cells have none.
func (p *Packed) Times() []time.Duration {
	if !p.Timed() {
		return nil
	}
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

// CompareDirections compares as slices.Compare would.
func (p *Packed) CompareDirections(q *Packed) int {
	for word := range min(len(p.outgoing), len(q.outgoing)) {
		if bit := bits.TrailingZeros64(p.outgoing[word] ^ q.outgoing[word]); bit < 64 && 64*word+bit < min(p.n, q.n) {
			return int(p.outgoing[word]>>bit&1)*2 - 1
		}
	}
	return cmp.Compare(p.n, q.n)
}

// SameTimes reports whether equally many cells have equal times.
func (p *Packed) SameTimes(q *Packed) bool {
	return slices.Equal(p.moved, q.moved) && slices.Equal(p.steps, q.steps) && slices.Equal(p.leaps, q.leaps)
}
