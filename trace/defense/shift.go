package defense

import (
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/trace"
)

// ToEntry returns a trace from an exit relay as the entry relay of its circuit would have seen it.
// It is CellShift's TraceMove (Jansen, NDSS 2026): the entry is two of a round trip's six hops away,
// so incoming cells pass it a third of a round trip later, and outgoing ones a third earlier.
// A trace without times, or in which the client never answers, comes back as it is.
func ToEntry(t trace.Trace) trace.Trace {
	t = t.Unpack()
	trip := roundTrip(t)
	if trip <= 0 {
		return t
	}
	var outgoing, incoming []cell
	for _, c := range cellsOf(t) {
		if c.direction == trace.Outgoing {
			outgoing = append(outgoing, c)
		} else {
			c.at += 2 * trip / 3
			incoming = append(incoming, c)
		}
	}
	moved := withCells(t, merge(outgoing, incoming))
	if t.Padding == nil {
		moved.Padding = nil
	}
	moved.Rebase()
	return moved
}

// roundTrip estimates the time from the exit to the client and back. CellShift reads it off relay
// commands, which a trace lacks. But a visit opens with handshakes, in which the client answers at
// once, so this takes the median of its first three answers.
func roundTrip(t trace.Trace) time.Duration {
	var trips []time.Duration
	asked := -1 // the first cell that awaits an answer
	for i := 0; i < len(t.Times) && len(trips) < 3; i++ {
		switch {
		case t.Directions[i] == trace.Incoming && asked < 0:
			asked = i
		case t.Directions[i] == trace.Outgoing && asked >= 0:
			trips, asked = append(trips, t.Times[i]-t.Times[asked]), -1
		}
	}
	if len(trips) == 0 {
		return 0
	}
	slices.Sort(trips)
	return trips[len(trips)/2]
}
