package benchmark

import (
	"math"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/internal/pack"
	"github.com/telltale-privacy/telltale/trace"
)

// A LeadIn is a start that the attacker skips in every trace. Without that, a defense could win by
// pushing the page out of an attack's sight. It counts either cells or time.
type LeadIn struct {
	Cells int
	Time  time.Duration
}

// leadIns returns the least that a defense adds to any visit, if that is enough to matter.
// The attacker can learn this much by running the defense on its own visits.
func leadIns(originals, defended []trace.Trace) (leads []LeadIn) {
	cells, delay := math.MaxInt, time.Duration(math.MaxInt64)
	for i, t := range defended {
		cells = min(cells, t.Len()-originals[i].Len())
		delay = min(delay, t.Duration()-originals[i].Duration())
	}
	if cells >= 1000 {
		leads = append(leads, LeadIn{Cells: cells})
	}
	if delay >= 10*time.Second {
		leads = append(leads, LeadIn{Time: (delay - time.Microsecond).Truncate(time.Millisecond)})
	}
	return leads
}

// skip returns t without the lead-in, and with its times counted from what is then its first cell.
// A trace that is no longer than the lead-in stays whole.
func (l LeadIn) skip(t trace.Trace) trace.Trace {
	if l == (LeadIn{}) {
		return t
	}
	t = t.Unpack()
	first := l.Cells
	if l.Time > 0 {
		first = slices.IndexFunc(t.Times, func(at time.Duration) bool { return at >= l.Time })
	}
	if first <= 0 || first >= t.Len() {
		return t
	}
	rest := trace.Trace{Directions: t.Directions[first:]}
	if t.Timed() {
		rest.Times = slices.Clone(t.Times[first:])
		rest.Rebase()
	}
	if t.Sizes != nil {
		rest.Sizes = t.Sizes[first:]
	}
	return pack.Trace(rest)
}
