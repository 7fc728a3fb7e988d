package capture

import (
	"bytes"
	"fmt"
	"net/netip"
	"time"

	"github.com/telltale-privacy/telltale/trace"
)

// A connection is a TCP connection, or the UDP packets between two ports.
type connection struct {
	flow     flow      // of its first packet
	streams  [2]stream // along flow, and against it
	bytes    int       // of payload
	last     int       // the number of its last packet
	client   int       // the stream that the client sends, or unknown
	overhead int       // what encryption adds to a TLS record
}

func findConnections(data []byte) (all []*connection, err error) {
	open := map[flow]*connection{}
	number, unknownLink := 0, -1
	var c *connection // of the last packet, which mostly saves a look in the map
	err = eachPacket(data, func(p packet) {
		offset, known := ipOffset(p.link, p.data)
		if !known {
			unknownLink = p.link
		}
		f, s, ok := parseSegment(p, offset)
		if !ok || f.udp && isBroadcast(f.to) {
			return
		}
		number++
		s.number = number
		if c == nil || f != c.flow && f != (flow{c.flow.to, c.flow.from, c.flow.udp}) {
			c = open[f]
		}
		if c == nil || s.flags&(flagSYN|flagACK) == flagSYN && c.stream(f).isAnother(s) {
			c = &connection{flow: f}
			open[f], open[flow{f.to, f.from, f.udp}], all = c, c, append(all, c)
		}
		if f.udp {
			s.fresh = p.link != linkCooked && p.link != linkCookedV2 || !c.stream(f).isCopy(s)
		}
		c.stream(f).add(s)
		c.bytes, c.last = c.bytes+s.size, number
	})
	if err == nil && len(all) == 0 && unknownLink >= 0 {
		err = fmt.Errorf("link type %d is not read; capture on Ethernet, loopback, raw IP or \"any\"", unknownLink)
	}
	return all, err
}

// isBroadcast recognizes the chatter of a local network.
func isBroadcast(to netip.AddrPort) bool {
	a := to.Addr()
	return a.IsMulticast() || a.Is4() && a.As4()[3] == 255 && (a.IsPrivate() || a.As4()[0] == 255)
}

func (c *connection) stream(f flow) *stream {
	if f == c.flow {
		return &c.streams[0]
	}
	return &c.streams[1]
}

// address returns the sender of a stream.
func (c *connection) address(side int) netip.Addr {
	if side == 0 {
		return c.flow.from.Addr()
	}
	return c.flow.to.Addr()
}

func (c *connection) direction(side int) int8 {
	if side == c.client {
		return trace.Outgoing
	}
	return trace.Incoming
}

func (c *connection) reassemble() {
	if !c.flow.udp {
		c.streams[0].reassemble()
		c.streams[1].reassemble()
		c.overhead = c.findOverhead()
	}
}

// isAnother reports whether a SYN opens a new connection on the same ports.
func (s *stream) isAnother(syn segment) bool {
	return s.syn != nil && s.syn.sequence != syn.sequence || s.syn == nil && len(s.segments) > 0
}

// isCopy reports whether a UDP packet was just captured on another interface of "any". Encrypted packets never repeat.
func (s *stream) isCopy(next segment) bool {
	if len(s.segments) == 0 {
		return false
	}
	const fewestBytes = 16 // of payload, to tell two packets apart
	last := &s.segments[len(s.segments)-1]
	return next.at-last.at < time.Millisecond && next.size == last.size && len(next.payload) >= fewestBytes &&
		bytes.Equal(next.payload, last.payload)
}

func (s *stream) add(seg segment) {
	if seg.flags&flagSYN != 0 {
		s.syn = new(seg)
		seg.sequence++
	}
	if seg.size > 0 {
		s.segments, s.truncated = append(s.segments, seg), s.truncated || len(seg.payload) < seg.size
	}
}
