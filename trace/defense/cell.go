package defense

import (
	"math/rand/v2"
	"time"

	"github.com/telltale-privacy/telltale/trace"
)

// A cell is one that a defense sends.
type cell struct {
	at        time.Duration
	size      int32
	direction int8
	dummy     bool
}

// cellsOf returns the cells of a trace, with their sizes and marks if it has them.
func cellsOf(t trace.Trace) []cell {
	cells := make([]cell, len(t.Directions))
	for i, direction := range t.Directions {
		if cells[i] = (cell{at: t.Times[i], direction: direction, dummy: t.Padding != nil && t.Padding[i]}); t.Sizes != nil {
			cells[i].size = t.Sizes[i]
		}
	}
	return cells
}

// withCells returns the same visit with other cells. It has sizes if t has.
func withCells(t trace.Trace, cells []cell) trace.Trace {
	t.Directions, t.Times, t.Padding = make([]int8, len(cells)), make([]time.Duration, len(cells)), make([]bool, len(cells))
	if t.Sizes != nil {
		t.Sizes = make([]int32, len(cells))
	}
	for i, c := range cells {
		if t.Directions[i], t.Times[i], t.Padding[i] = c.direction, c.at, c.dummy; t.Sizes != nil {
			t.Sizes[i] = c.size
		}
	}
	return t
}

// withDummies adds dummies to a visit. All its own cells count as real, and stay where they are.
func withDummies(t trace.Trace, dummies []cell) trace.Trace {
	t.Padding = nil
	return withCells(t, merge(cellsOf(t), dummies))
}

// merge interleaves two series of cells by time. Each keeps its order, and the first wins a tie.
func merge(first, second []cell) []cell {
	merged := make([]cell, 0, len(first)+len(second))
	for _, c := range first {
		for len(second) > 0 && second[0].at < c.at {
			merged, second = append(merged, second[0]), second[1:]
		}
		merged = append(merged, c)
	}
	return append(merged, second...)
}

// side returns 0 for an outgoing cell, and 1 for an incoming one.
func side(direction int8) int { return int(uint8(direction) >> 7) }

// withSizes gives the real packets of a defended trace the sizes of the original's, in their order within each direction.
// A dummy gets the size of a random real packet of its direction, so that no size marks it.
func withSizes(defended, original trace.Trace, rng *rand.Rand) trace.Trace {
	if defended.Sizes = nil; original.Sizes == nil {
		return defended
	}
	var sizes [2][]int32
	for i, direction := range original.Directions {
		sizes[side(direction)] = append(sizes[side(direction)], original.Sizes[i])
	}
	unsent := sizes
	defended.Sizes = make([]int32, len(defended.Directions))
	for i, direction := range defended.Directions {
		switch s := side(direction); {
		case len(unsent[s]) > 0 && (defended.Padding == nil || !defended.Padding[i]):
			defended.Sizes[i], unsent[s] = unsent[s][0], unsent[s][1:]
		case len(sizes[s]) > 0:
			defended.Sizes[i] = sizes[s][rng.IntN(len(sizes[s]))]
		default:
			defended.Sizes[i] = original.Sizes[rng.IntN(len(original.Sizes))]
		}
	}
	return defended
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
