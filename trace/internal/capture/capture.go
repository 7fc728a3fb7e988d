// Package capture turns a pcap or pcapng capture of one visit into a trace. Connections to Tor guards become cells:
// it reassembles TCP, finds the TLS records, and divides their payload. Any other traffic becomes packets with sizes.
package capture

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/internal/tlscell"
	"github.com/telltale-privacy/telltale/trace"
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
	Trace        trace.Trace // of cells, or of packets if it has Sizes
	CutOff       bool        // the file ends within a packet
	OtherClients int         // connections that were left out as somebody else's
	NotTor       int         // connections that were left out beside Tor's
	Gaps         int         // stretches of Tor's connections that were not captured
	HeadersOnly  bool        // cells were counted from the sizes of packets, for lack of their payload
}

// An event is some cells, or a packet, at its place in the capture.
type event struct {
	at        time.Duration
	number    int
	direction int8
	amount    int // of cells, or of the packet's bytes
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
	isTor := len(tor) > 0 && !o.Packets
	if isTor {
		v.NotTor, connections = len(connections)-len(tor), tor
	}
	if connections, err = ofOneClient(connections, o.Clients); err != nil {
		return v, err
	}
	if v.OtherClients = all - v.NotTor - len(connections); isTor {
		return v, v.addCells(connections)
	}
	v.addPackets(connections)
	return v, nil
}

func (v *Visit) addCells(connections []*connection) error {
	var events []event
	cells := 0
	for _, c := range connections {
		for side := range c.streams {
			s, counter := &c.streams[side], tlscell.Counter{Overhead: c.overhead}
			v.Gaps, v.HeadersOnly = v.Gaps+s.gaps, v.HeadersOnly || s.bursts != nil
			events = slices.Grow(events, len(s.records))
			for _, r := range s.estimated(c.overhead) {
				if r.bare {
					r.length += c.overhead
				}
				n := counter.Add(r.length)
				events, cells = append(events, event{r.at, r.number, c.direction(side), n}), cells+n
			}
		}
	}
	if cells > maxEstimated {
		return fmt.Errorf("the capture claims more than the limit of %d cells; check the file, or split it", maxEstimated)
	}
	t := trace.Trace{Directions: make([]int8, 0, cells), Times: make([]time.Duration, 0, cells)}
	for _, e := range inCaptureOrder(events) {
		for range e.amount {
			t.Directions, t.Times = append(t.Directions, e.direction), append(t.Times, e.at)
		}
	}
	v.Trace = dated(t)
	return nil
}

// addPackets takes each packet that carries new bytes, with the size of its TCP or UDP payload.
func (v *Visit) addPackets(connections []*connection) {
	var events []event
	for _, c := range connections {
		for side := range c.streams {
			for _, s := range c.streams[side].segments {
				if s.fresh {
					events = append(events, event{s.at, s.number, c.direction(side), s.size})
				}
			}
		}
	}
	var t trace.Trace
	for _, e := range inCaptureOrder(events) {
		t.Directions, t.Times, t.Sizes = append(t.Directions, e.direction), append(t.Times, e.at), append(t.Sizes, int32(e.amount))
	}
	v.Trace = dated(t)
}

func inCaptureOrder(events []event) []event {
	slices.SortFunc(events, func(a, b event) int { return cmp.Compare(a.number, b.number) }) // those of one packet are alike
	return events
}

func dated(t trace.Trace) trace.Trace {
	if len(t.Times) > 0 {
		t.Collected = time.Unix(0, int64(slices.Min(t.Times))).UTC()
	}
	return t
}
