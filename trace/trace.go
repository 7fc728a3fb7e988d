// Package trace defines traces of Tor cells or of packets, and sets of them.
package trace

import (
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/internal/pack/cells"
	"github.com/telltale-privacy/telltale/result"
)

// The directions of a cell, seen from the client.
const (
	Outgoing int8 = 1
	Incoming int8 = -1
)

// A Trace is the cells of one visit, in the order in which they were seen.
type Trace struct {
	// Site is the ground truth. It is empty for a visit known to be to no monitored site.
	Site string
	// Page tells the pages of one site apart, in datasets that have several.
	Page string
	// Name identifies the visit within its dataset. It pairs the exit and entry sides of a visit.
	Name string
	// Collected is when the visit began, or zero if the source does not say.
	Collected time.Time
	// Private marks somebody else's circuit, which did not opt in. Its Site is a pseudonym.
	Private bool

	// Directions holds Outgoing or Incoming for each cell.
	Directions []int8
	// Times holds each cell's time since the earliest one, or is nil if the source has no times.
	Times []time.Duration
	// Sizes holds each packet's size in bytes, for traffic that is not Tor's. It is nil for cells, which all have one size.
	Sizes []int32
	// Padding marks dummy cells, or is nil. It serves to measure overhead, and never reaches an attacker.
	Padding []bool

	slot
}

// Len returns the number of cells.
func (t Trace) Len() int {
	if t.packed() != nil {
		return t.packed().Len()
	}
	return len(t.Directions)
}

// Timed reports whether each cell has a time.
func (t Trace) Timed() bool {
	if t.packed() != nil {
		return t.packed().Timed()
	}
	return len(t.Times) == len(t.Directions)
}

// Duration returns the time from the earliest cell to the latest, or 0 for a trace without times.
func (t Trace) Duration() time.Duration {
	if t.packed() != nil {
		return t.packed().Duration()
	}
	if len(t.Times) == 0 {
		return 0
	}
	return slices.Max(t.Times)
}

// Rebase shifts Times in place, so that the earliest is 0.
func (t Trace) Rebase() {
	if len(t.Times) == 0 {
		return
	}
	if first := slices.Min(t.Times); first != 0 {
		for i := range t.Times {
			t.Times[i] -= first
		}
	}
}

// Cut returns t without the cells that came later than limit. It leaves t's own cells as they are.
func (t Trace) Cut(limit time.Duration) Trace {
	if t.Duration() <= limit {
		return t
	}
	if t.packed() != nil {
		t = t.Unpack().Cut(limit)
		cells.Fill(&t.slot, cells.Pack(t.Directions, t.Times))
		t.Directions, t.Times = nil, nil
		return t
	}
	cut := t
	cut.Directions, cut.Times, cut.Sizes, cut.Padding = make([]int8, 0, len(t.Times)), make([]time.Duration, 0, len(t.Times)), nil, nil
	for i, at := range t.Times {
		if at > limit {
			continue
		}
		cut.Directions, cut.Times = append(cut.Directions, t.Directions[i]), append(cut.Times, at)
		if t.Sizes != nil {
			cut.Sizes = append(cut.Sizes, t.Sizes[i])
		}
		if t.Padding != nil {
			cut.Padding = append(cut.Padding, t.Padding[i])
		}
	}
	return cut
}

// A Dataset is traces in the order of their source. None of them is empty.
type Dataset struct {
	Traces []Trace
	// Logged says that Traces is in the order in which a relay reported the circuits as they closed.
	Logged bool
	// Gaps holds, for each visit that was left out as empty or unlabeled, how many of Traces came before it.
	// With them, two datasets can still be paired by row.
	Gaps []int
	// CutCells is how many cells a cut dropped in reading.
	CutCells int
	// Labeling says in a sentence how the sites were found in reading.
	Labeling string
	// Doubt, if set, says why the sites are probably wrong. A written copy keeps it.
	Doubt error
	// Warnings say what was left out or looked wrong in reading. Hints complete them, as in a result.
	Warnings []string
	Hints    []result.Hint
}
