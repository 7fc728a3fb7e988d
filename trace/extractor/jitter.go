package extractor

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/trace"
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

// add appends what a view sees of b.cells, with their gaps scaled by a factor.
func (b *batch) add(view View, class int, pace float32) {
	start := len(b.storage)
	if view == Direction {
		b.storage = appendDirections(b.storage, b.cells[:min(len(b.cells), nn.InputSize)])
	} else {
		b.directions, b.times = appendDirections(b.directions[:0], b.cells), append(b.times[:0], 0)
		var at time.Duration
		for _, c := range b.cells[1:] {
			at += time.Duration(c.gap * pace * 1e9)
			b.times = append(b.times, at)
		}
		b.storage = b.counter.appendInput(b.storage, b.directions, b.times)
	}
	b.inputs, b.classes = append(b.inputs, b.storage[start:]), append(b.classes, class)
}

func appendDirections(directions []int8, cells []cell) []int8 {
	for _, c := range cells {
		directions = append(directions, c.direction)
	}
	return directions
}

// spread returns a factor between exp(-s) and exp(s).
func spread(rng *rand.Rand, s float64) float32 {
	return exp(float32(s) * (2*rng.Float32() - 1))
}

// jitter changes cells as another visit to their site might differ. It leaves at least one.
func jitter(cells []cell, rng *rand.Rand) []cell {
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
	return cells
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

// appendPadded appends the cells with dummies among them, at a rate that rises and falls in each direction.
func appendPadded(out, cells []cell, rng *rand.Rand) []cell {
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
	for _, c := range cells {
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
	return out
}
