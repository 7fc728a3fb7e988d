package extractor

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/trace"
)

// A cell holds the time since the one before it, so that cells can be moved about freely.
type cell struct {
	gap       float32 // in seconds
	direction int8
}

func appendCells(cells []cell, t *trace.Trace) []cell {
	start := len(cells)
	cells = slices.Grow(cells, len(t.Directions))[:start+len(t.Directions)]
	added := cells[start:]
	var last time.Duration
	for i, direction := range t.Directions {
		added[i] = cell{direction: direction}
		if i < len(t.Times) && t.Times[i] > last {
			added[i].gap, last = float32(t.Times[i]-last)*1e-9, t.Times[i]
		}
	}
	return cells
}

// addCells appends what a view sees of b.cells.
func (b *batch) addCells(view View, class int) {
	cells := b.cells
	if view == Direction {
		cells = cells[:min(len(cells), nn.InputSize)]
	}
	directions := slices.Grow(b.trace.directions[:0], len(cells))[:len(cells)]
	times := slices.Grow(b.trace.times[:0], len(cells))[:len(cells)]
	var at time.Duration
	for i, c := range cells {
		if i > 0 {
			at += time.Duration(c.gap * 1e9)
		}
		directions[i], times[i] = c.direction, at
	}
	b.trace.directions, b.trace.times = directions, times
	b.add(view, class, directions, times)
}

// A jitter changes a trace as another visit to its site might differ.
// A spread s stands for a factor between exp(-s) and exp(s).
type jitter struct {
	swaps    float64 // the share of cells that swap places with a later one
	reach    int     // how much later
	drop     float64 // up to this share of cells is lost
	shift    int     // up to this many cells are lost or added at the start
	bursts   float64 // the spread of each incoming burst's length
	size     float64 // the spread of all incoming bursts' lengths together
	truncate float64 // up to this share is lost at the end, in a third of the traces
	cutOut   float64 // up to this share is lost somewhere, in half of the traces
	padding  float64 // the share of batches whose traces all get dummy cells

	stretch   float64 // the spread of all gaps together
	bandwidth float64 // the spread of all gaps inside bursts together
	pauses    float64 // the spread of each long gap
	stall     float64 // the mean length of a pause that half of the traces get, in seconds
}

func spread(rng *rand.Rand, s float64) float32 {
	return exp(float32(s) * (2*rng.Float32() - 1))
}

func (j *jitter) apply(b *batch, view View, rng *rand.Rand) {
	if j.cutOut > 0 && rng.IntN(2) == 0 {
		n := int(j.cutOut * rng.Float64() * float64(len(b.cells)))
		from := rng.IntN(len(b.cells) - n + 1)
		b.cells = slices.Delete(b.cells, from, from+n)
	}
	if j.truncate > 0 && rng.IntN(3) == 0 {
		b.cells = b.cells[:len(b.cells)-int(j.truncate*rng.Float64()*float64(len(b.cells)))]
	}
	if j.bursts > 0 || j.size > 0 {
		b.cells, b.spare = resizeBursts(b.spare[:0], b.cells, spread(rng, j.size), j.bursts, rng), b.cells
	}
	b.cells = dropCells(b.cells, j.drop*rng.Float64(), rng)
	if shift := rng.IntN(2*j.shift+1) - j.shift; shift > 0 {
		b.cells = slices.Insert(b.cells, 0, make([]cell, shift)...)
		for i := range shift {
			b.cells[i].direction = int8(2*rng.IntN(2) - 1)
		}
	} else {
		b.cells = slices.Delete(b.cells, 0, min(-shift, len(b.cells)-1))
	}
	cells := b.cells
	for range int(j.swaps * float64(len(cells))) {
		i := rng.IntN(len(cells))
		k := min(i+1+rng.IntN(j.reach), len(cells)-1)
		cells[i].direction, cells[k].direction = cells[k].direction, cells[i].direction
	}
	if view == Timing {
		j.retime(cells, rng)
	}
	if b.padded {
		b.cells, b.spare = pad(b.spare[:0], b.cells, rng), b.cells
	}
}

func (j *jitter) retime(cells []cell, rng *rand.Rand) {
	const longGap = 0.05
	stretch := spread(rng, j.stretch)
	inBurst := stretch * spread(rng, j.bandwidth)
	for i := range cells {
		if c := &cells[i]; c.gap < longGap {
			c.gap *= inBurst
		} else {
			c.gap *= stretch * spread(rng, j.pauses)
		}
	}
	if j.stall > 0 && rng.IntN(2) == 0 {
		// Most stalls come early, while the circuit is set up.
		at := rng.Float64()
		cells[int(at*at*at*float64(len(cells)))].gap += float32(j.stall * rng.ExpFloat64())
	}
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

// resizeBursts appends the cells with each incoming burst longer by a factor, give or take a
// spread. A burst keeps its duration, and at least its first cell.
func resizeBursts(out, cells []cell, factor float32, noise float64, rng *rand.Rand) []cell {
	var scale, owed, gap float32
	previous := trace.Outgoing
	for _, c := range cells {
		if c.direction == trace.Outgoing {
			owed = 1
		} else if previous == trace.Outgoing {
			scale, owed = factor*spread(rng, noise), 1+rng.Float32()
		} else {
			owed += scale
		}
		previous, gap = c.direction, gap+c.gap
		for ; owed >= 1; owed-- {
			out, gap = append(out, cell{gap, c.direction}), 0
		}
	}
	return out
}

// pad appends the cells with dummies among them, at a rate that rises and falls in each direction.
func pad(out, cells []cell, rng *rand.Rand) []cell {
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
