// Package capture turns a pcap or pcapng capture of one visit into a trace. Connections to Tor guards become cells:
// it reassembles TCP, finds the TLS records, and divides their payload. Any other traffic becomes packets with sizes.
package capture

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/tlscell"
)

// maxEstimated bounds the cells that a capture may claim in packets that it does not hold.
const maxEstimated = 10_000_000

// Options settle what a capture cannot say.
type Options struct {
	// Clients holds the client's address. It is needed only if there is no handshake, and both ends or neither are private.
	Clients []netip.Prefix
	// Packets reads Tor's connections as packets too.
	Packets bool
}

// A Visit is what one client sent and received, and what was amiss with the capture.
type Visit struct {
	Trace        trace.Trace // of cells if the traffic is Tor's, and otherwise of packets
	Tor          bool
	CutOff       bool // the file ends within a packet
	OtherClients int  // connections that were left out as somebody else's
	NotTor       int  // connections that were left out beside Tor's
	Gaps         int  // stretches of Tor's connections that were not captured
	HeadersOnly  bool // cells were counted from the sizes of packets, for lack of their payload
}

// An event is what one packet adds to a trace.
type event struct {
	at        time.Duration
	amount    int32 // of cells, or of the packet's bytes
	direction int8
}

// newEvents returns an event for each packet of the capture, up to the connections' last.
func newEvents(connections []*connection) []event {
	last := 0
	for _, c := range connections {
		last = max(last, c.last)
	}
	return make([]event, last+1)
}

// Read reads a whole capture.
func Read(data []byte, o Options) (Visit, error) {
	connections, err := findConnections(data)
	v := Visit{CutOff: errors.Is(err, errCutOff)}
	if err != nil && (!v.CutOff || len(connections) == 0) {
		return v, err
	}
	connections = slices.DeleteFunc(connections, func(c *connection) bool { return c.bytes == 0 })
	for _, c := range connections {
		c.reassemble()
	}
	findClients(connections, o.Clients)
	all := len(connections)
	connections = namedOnly(connections, o.Clients)
	tor := torConnections(connections)
	if v.Tor = len(tor) > 0 && !o.Packets; v.Tor {
		v.NotTor, connections = len(connections)-len(tor), tor
	}
	if connections, err = ofOneClient(connections, o.Clients); err != nil {
		return v, err
	}
	if v.OtherClients = all - v.NotTor - len(connections); v.Tor {
		return v, v.addCells(connections)
	}
	v.addPackets(connections)
	return v, nil
}

func (v *Visit) addCells(connections []*connection) error {
	events, cells := newEvents(connections), 0
	for _, c := range connections {
		for side := range c.streams {
			s, counter := &c.streams[side], tlscell.Counter{Overhead: c.overhead}
			v.Gaps, v.HeadersOnly = v.Gaps+s.gaps, v.HeadersOnly || s.bursts != nil
			for _, r := range s.estimated(c.overhead) {
				if r.bare {
					r.length += c.overhead
				}
				n := counter.Add(r.length)
				events[r.number], cells = event{r.at, events[r.number].amount + int32(n), c.direction(side)}, cells+n
			}
		}
	}
	if cells > maxEstimated {
		return fmt.Errorf("the capture claims more than the limit of %d cells; check the file, or split it", maxEstimated)
	}
	t := trace.Trace{Directions: make([]int8, 0, cells), Times: make([]time.Duration, 0, cells)}
	for _, e := range events {
		for range e.amount {
			t.Directions, t.Times = append(t.Directions, e.direction), append(t.Times, e.at)
		}
	}
	v.Trace = dated(t)
	return nil
}

// addPackets takes each packet that carries new bytes, with the size of its TCP or UDP payload.
func (v *Visit) addPackets(connections []*connection) {
	events := newEvents(connections)
	for _, c := range connections {
		for side := range c.streams {
			for _, s := range c.streams[side].segments {
				if s.fresh {
					events[s.number] = event{s.at, int32(s.size), c.direction(side)}
				}
			}
		}
	}
	var t trace.Trace
	for _, e := range slices.DeleteFunc(events, func(e event) bool { return e.amount == 0 }) {
		t.Directions, t.Times, t.Sizes = append(t.Directions, e.direction), append(t.Times, e.at), append(t.Sizes, e.amount)
	}
	v.Trace = dated(t)
}

func dated(t trace.Trace) trace.Trace {
	if len(t.Times) > 0 {
		t.Collected = time.Unix(0, int64(slices.Min(t.Times))).UTC()
	}
	return t
}
