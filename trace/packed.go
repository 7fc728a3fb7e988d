package trace

import (
	"cmp"
	"slices"

	"github.com/telltale-privacy/telltale/internal/pack/cells"
)

// slot has the cells of a trace that Telltale's commands have packed to save memory. No other program gets such a trace.
type slot = cells.Slot

func (t Trace) packed() *cells.Packed { return cells.In(t.slot) }

// Unpack returns t with its Directions and Times. Only Telltale's own commands need it: they pack traces to save memory.
func (t Trace) Unpack() Trace {
	if p := t.packed(); p != nil {
		t.Directions, t.Times, t.slot = p.Directions(p.Len()), p.Times(), slot{}
	}
	return t
}

// FirstDirections returns the directions of the first n cells, or of all if there are fewer.
func (t Trace) FirstDirections(n int) []int8 {
	if n = min(n, t.Len()); t.packed() == nil {
		return t.Directions[:n]
	}
	return t.packed().Directions(n)
}

// CompareCells orders traces by their directions, then their times, then their sizes. It returns 0 if they have the same cells.
func CompareCells(a, b Trace) int {
	if p, q := a.packed(), b.packed(); p != nil && q != nil {
		if order := p.CompareDirections(q); order != 0 || p.SameTimes(q) {
			return cmp.Or(order, slices.Compare(a.Sizes, b.Sizes))
		}
	}
	a, b = a.Unpack(), b.Unpack()
	return cmp.Or(slices.Compare(a.Directions, b.Directions), slices.Compare(a.Times, b.Times), slices.Compare(a.Sizes, b.Sizes))
}
