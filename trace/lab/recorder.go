package lab

import (
	"slices"
	"sync"
	"time"

	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/tlscell"
)

// Building a circuit takes one handshake for each hop, a cell and its answer. The exit sees only its own.
const (
	entryHandshakes = 3
	exitHandshakes  = 1
)

// A recorder keeps the cells of the current visit as the entry and the exit see them, each on its link
// toward the client: an outgoing cell when it arrives there, and an incoming one when it is sent from there.
//
// Taps cannot tell circuits apart. So a visit is cut out by the exchanges at its two ends, and then
// checked: both relays must have seen the same number of cells, each way, between those.
type recorder struct {
	mu          sync.Mutex // guards the vantages, and their counters
	entry, exit vantage
}

// A vantage is what one relay has seen.
type vantage struct {
	cells    []cell
	counters []*tlscell.Counter // two for each connection that the link has had
}

type cell struct {
	direction int8
	at        time.Time
}

// A flow is one direction of one connection. A nil flow is on a link that is not recorded.
type flow struct {
	*recorder
	seenAt    *vantage
	direction int8
	counter   tlscell.Counter
}

func (r *recorder) newFlow(from, to node) *flow {
	f := &flow{recorder: r, direction: int8(to - from)}
	switch [2]node{min(from, to), max(from, to)} {
	case [2]node{clientNode, entryNode}:
		f.seenAt = &r.entry
	case [2]node{middleNode, exitNode}:
		f.seenAt = &r.exit
	default:
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	f.seenAt.counters = append(f.seenAt.counters, &f.counter)
	return f
}

func (f *flow) sent(data []byte)    { f.recordIf(trace.Incoming, data) }
func (f *flow) arrived(data []byte) { f.recordIf(trace.Outgoing, data) }

func (f *flow) recordIf(direction int8, data []byte) {
	if f == nil || f.direction != direction {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	cells, _ := f.counter.Feed(data) // what is not TLS yields no cells, so the visit will not add up
	f.seenAt.cells = append(f.seenAt.cells, slices.Repeat([]cell{{direction, time.Now()}}, cells)...)
}

// begin forgets all but the handshakes of the circuit that has just been built.
// It reports false if the last cells do not look like those.
func (r *recorder) begin() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	entry, exit := r.entry.begin(entryHandshakes), r.exit.begin(exitHandshakes)
	return entry && exit
}

func (v *vantage) begin(handshakes int) bool {
	for _, counter := range v.counters {
		counter.Align() // the messages that open a connection are not the size of cells
	}
	v.cells = v.cells[max(len(v.cells)-2*handshakes, 0):]
	want := slices.Repeat([]int8{trace.Outgoing, trace.Incoming}, handshakes)
	return slices.EqualFunc(v.cells, want, func(c cell, direction int8) bool { return c.direction == direction })
}

// end returns the traces without the last cell each way, which are the exchange that marks the end.
// It reports false if they do not add up.
func (r *recorder) end() (exit, entry trace.Trace, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, direction := range []int8{trace.Outgoing, trace.Incoming} {
		atEntry, atExit := r.entry.count(direction)-entryHandshakes, r.exit.count(direction)-exitHandshakes
		if atEntry != atExit || atExit < 1 {
			return exit, entry, false
		}
	}
	if r.entry.insideCell() || r.exit.insideCell() {
		return exit, entry, false
	}
	return r.exit.trace(), r.entry.trace(), true
}

func (v *vantage) count(direction int8) (n int) {
	for _, c := range v.cells {
		if c.direction == direction {
			n++
		}
	}
	return n
}

func (v *vantage) insideCell() bool {
	return slices.ContainsFunc(v.counters, func(c *tlscell.Counter) bool { return c.Carry() != 0 })
}

func (v *vantage) trace() trace.Trace {
	last := map[int8]int{}
	for i, c := range v.cells {
		last[c.direction] = i
	}
	t := trace.Trace{Collected: v.cells[0].at}
	for i, c := range v.cells {
		if i != last[c.direction] {
			t.Directions, t.Times = append(t.Directions, c.direction), append(t.Times, c.at.Sub(t.Collected))
		}
	}
	return t
}
