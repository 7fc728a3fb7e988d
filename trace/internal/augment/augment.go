// Package augment varies traces for training: it jitters and pads visits, and makes synthetic sites out of real ones.
package augment

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/view"
)

// Stronger jitter than this makes worse models.
const (
	swappedShare    = 0.04 // of cells: they swap places with one of the next few
	swapReach       = 3
	mostDropped     = 0.06 // the share of cells that a trace may lose
	mostShifted     = 2    // cells lost or added at the start
	mostTruncated   = 0.4  // the share that a third of the traces may lose at their end
	visitPaceSpread = 0.15
)

// A Visit is cells that are being varied. The zero value is empty.
type Visit struct {
	cells, spare []cell
	directions   []int8
	times        []time.Duration
}

// Reset empties the visit and keeps its memory.
func (v *Visit) Reset() { v.cells = v.cells[:0] }

// Add appends the cells of a trace.
func (v *Visit) Add(t trace.Trace) {
	t = t.Unpack()
	v.cells = appendCells(v.cells, &t, 0, len(t.Directions))
}

// A cell holds the time since the one before it, so that cells can be moved about freely.
type cell struct {
	gap       float32 // in seconds
	direction int8
}

// appendCells appends a range of a trace's cells.
func appendCells(cells []cell, t *trace.Trace, from, to int) []cell {
	start := len(cells)
	cells = slices.Grow(cells, to-from)[:start+to-from]
	added := cells[start:]
	for i, direction := range t.Directions[from:to] {
		added[i] = cell{direction: direction}
	}
	if len(t.Times) > 0 {
		last := t.Times[max(from-1, 0)]
		for i, at := range t.Times[from:to] {
			at = max(at, last)
			added[i].gap, last = float32(at-last)*1e-9, at
		}
	}
	return cells
}

// AppendInput appends what a view sees of the visit, at a pace that varies a little.
func (v *Visit) AppendInput(input []int8, seen view.View, rng *rand.Rand) []int8 {
	pace := spread(rng, visitPaceSpread)
	v.directions, v.times = v.directions[:0], v.times[:0]
	for _, c := range v.cells {
		v.directions = append(v.directions, c.direction)
	}
	if seen != view.Direction {
		v.times = append(v.times, 0)
		var at time.Duration
		for _, c := range v.cells[1:] {
			at += time.Duration(c.gap * pace * 1e9)
			v.times = append(v.times, at)
		}
	}
	return seen.Append(input, v.directions, v.times)
}

// spread returns a factor between exp(-s) and exp(s).
func spread(rng *rand.Rand, s float64) float32 {
	return float32(math.Exp(s * float64(2*rng.Float32()-1)))
}

// Jitter changes the visit as another to its site might differ. It leaves at least one cell.
func (v *Visit) Jitter(rng *rand.Rand) {
	cells := v.cells
	if rng.IntN(3) == 0 {
		cells = cells[:len(cells)-int(mostTruncated*rng.Float64()*float64(len(cells)))]
	}
	cells = dropCells(cells, mostDropped*rng.Float64(), rng)
	shift := rng.IntN(2*mostShifted+1) - mostShifted
	for ; shift > 0; shift-- {
		cells = slices.Insert(cells, 0, cell{direction: int8(2*rng.IntN(2) - 1)})
	}
	cells = slices.Delete(cells, 0, min(-shift, len(cells)-1))
	for range int(swappedShare * float64(len(cells))) {
		i := rng.IntN(len(cells))
		k := min(i+1+rng.IntN(swapReach), len(cells)-1)
		cells[i].direction, cells[k].direction = cells[k].direction, cells[i].direction
	}
	v.cells = cells
}

// dropCells removes about the given share of cells, but never the last.
func dropCells(cells []cell, share float64, rng *rand.Rand) []cell {
	kept := 0
	for from := 0; ; {
		run := int(min(rng.ExpFloat64()/max(share, 1e-9), float64(len(cells))))
		if from+run >= len(cells)-1 {
			return cells[:kept+copy(cells[kept:], cells[from:])]
		}
		kept += copy(cells[kept:], cells[from:from+run])
		from += run + 1
		cells[from].gap += cells[from-1].gap
	}
}

// Pad adds dummy cells, at a rate that rises and falls in each direction.
func (v *Visit) Pad(rng *rand.Rand) {
	out := v.spare[:0]
	type side struct{ left, window, level, next float64 }
	advance := func(s *side) {
		if s.next = math.Inf(1); s.left > 0 {
			s.level += rng.ExpFloat64() / s.left
			s.next = s.window * math.Sqrt(2*s.level)
			s.left--
		}
	}
	var sides [2]side
	for i := range sides {
		sides[i] = side{left: float64(rng.IntN(2000)), window: 1 + 13*rng.Float64()}
		advance(&sides[i])
	}
	var at, last float64
	for _, c := range v.cells {
		for at += float64(c.gap); min(sides[0].next, sides[1].next) < at; {
			s, direction := &sides[0], trace.Outgoing
			if sides[1].next < s.next {
				s, direction = &sides[1], trace.Incoming
			}
			out, last = append(out, cell{float32(s.next - last), direction}), s.next
			advance(s)
		}
		out, last = append(out, cell{float32(at - last), c.direction}), at
	}
	v.cells, v.spare = out, v.cells
}
