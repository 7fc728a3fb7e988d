package fingerprint

import (
	"math"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/trace"
)

// A leadIn is a start that the attacker skips in every trace. Without that, a defense could win by
// pushing the page out of the model's sight. It counts either cells or time.
type leadIn struct {
	cells int
	time  time.Duration
}

// leadIns returns none, and then the least that a defense adds to any visit, if that is enough to
// matter. The attacker can learn this much by running the defense on its own visits.
func leadIns(originals, defended []trace.Trace) []leadIn {
	cells, delay := math.MaxInt, time.Duration(math.MaxInt64)
	for i, t := range defended {
		cells = min(cells, t.Len()-originals[i].Len())
		delay = min(delay, t.Duration()-originals[i].Duration())
	}
	leads := []leadIn{{}}
	if cells >= 250 {
		leads = append(leads, leadIn{cells: cells})
	}
	if delay >= 2*time.Second {
		leads = append(leads, leadIn{time: (delay - time.Microsecond).Truncate(time.Millisecond)})
	}
	return leads
}

// skip returns the traces without the lead-in. One that is no longer than it stays whole.
func (l leadIn) skip(traces []trace.Trace) []trace.Trace {
	if l == (leadIn{}) {
		return traces
	}
	traces = slices.Clone(traces)
	for i, t := range traces {
		t = t.Unpack()
		first := l.cells
		if l.time > 0 {
			first = slices.IndexFunc(t.Times, func(at time.Duration) bool { return at >= l.time })
		}
		if first <= 0 || first >= t.Len() {
			continue
		}
		rest := trace.Trace{Site: t.Site, Directions: t.Directions[first:]}
		if t.Timed() {
			rest.Times = slices.Clone(t.Times[first:])
			rest.Rebase()
		}
		traces[i] = rest.Pack()
	}
	return traces
}
