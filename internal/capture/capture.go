// Package capture estimates the Tor cells in a pcap or pcapng capture of a client's connection to its
// guard. It reassembles TCP, finds the TLS records, and divides their payload into cells.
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

// The reasons why a well-formed capture yields no trace.
var (
	ErrNoTLS    = errors.New("the capture has no TLS records; capture a connection to a guard, without a pluggable transport such as obfs4")
	ErrNoClient = errors.New("the capture has neither a SYN nor a TLS hello to tell which side is the client")
)

// A Visit is the cells of a capture's busiest TLS connection, and what was amiss with it.
type Visit struct {
	Trace            trace.Trace
	CutOff           bool // the file ends within a packet
	OtherConnections int  // with TLS, which were left out
	Gaps             int  // stretches of the connection that were not captured
	Truncated        int  // packets of which only the start was captured
}

type connection struct {
	flow    flow      // of its first packet
	streams [2]stream // along flow, and against it
}

// Read reads a whole capture. The client's address is needed only if the handshakes are missing.
func Read(data []byte, client netip.Addr) (Visit, error) {
	connections, err := findConnections(data)
	v := Visit{CutOff: errors.Is(err, errCutOff)}
	if err != nil && (!v.CutOff || len(connections) == 0) {
		return v, err
	}
	if !slices.ContainsFunc(connections, (*connection).hasPayload) {
		return v, nil
	}
	connections = slices.DeleteFunc(connections, func(c *connection) bool {
		c.streams[0].reassemble()
		c.streams[1].reassemble()
		return !c.streams[0].isTLS() && !c.streams[1].isTLS()
	})
	if len(connections) == 0 {
		return v, ErrNoTLS
	}
	c := slices.MaxFunc(connections, func(a, b *connection) int { return cmp.Compare(a.size(), b.size()) })
	if c.size() > maxEstimated*tlscell.CellSize {
		return v, fmt.Errorf("the capture claims more than the limit of %d cells; check the file, or split it", maxEstimated)
	}
	side, ok := c.clientSide(client)
	if !ok {
		return v, ErrNoClient
	}
	up, down := &c.streams[side], &c.streams[1-side]
	v.Trace = cells(up.records, down.records, overhead(down))
	v.OtherConnections, v.Gaps, v.Truncated = len(connections)-1, up.gaps+down.gaps, up.truncated+down.truncated
	return v, nil
}

func findConnections(data []byte) (all []*connection, err error) {
	open := map[flow]*connection{}
	number, unknownLink := 0, -1
	err = eachPacket(data, func(p packet) {
		offset, known := ipOffset(p.link, p.data)
		if !known {
			unknownLink = p.link
		}
		f, s, ok := parseSegment(p, offset)
		if !ok {
			return
		}
		number++
		s.number = number
		c := open[f]
		if c == nil || s.flags&(flagSYN|flagACK) == flagSYN && c.stream(f).isAnother(s) {
			c = &connection{flow: f}
			open[f], open[flow{f.to, f.from}], all = c, c, append(all, c)
		}
		c.stream(f).add(s)
	})
	if err == nil && len(all) == 0 && unknownLink >= 0 {
		err = fmt.Errorf("link type %d is not read; capture on Ethernet, loopback, raw IP or \"any\"", unknownLink)
	}
	return all, err
}

func (c *connection) stream(f flow) *stream {
	if f == c.flow {
		return &c.streams[0]
	}
	return &c.streams[1]
}

// isAnother reports whether a SYN opens a new connection on the same ports.
func (s *stream) isAnother(syn segment) bool {
	return s.syn != nil && s.syn.sequence != syn.sequence || s.syn == nil && len(s.segments) > 0
}

func (s *stream) add(seg segment) {
	if seg.flags&flagSYN != 0 {
		s.syn = new(seg)
		seg.sequence++
	}
	if seg.size > 0 {
		s.segments = append(s.segments, seg)
	}
}

func (c *connection) hasPayload() bool {
	return len(c.streams[0].segments)+len(c.streams[1].segments) > 0
}

func (c *connection) size() (n int) {
	for _, s := range c.streams {
		for _, r := range s.records {
			n += r.length
		}
	}
	return n
}

// TLS handshake messages.
const (
	handshakeRecord = 22
	clientHello     = 1
	serverHello     = 2
)

func (s *stream) beginsWith(message byte) bool {
	return len(s.hello) > tlscell.HeaderSize && s.hello[0] == handshakeRecord && s.hello[tlscell.HeaderSize] == message
}

// clientSide returns the index of the stream that the client sends.
func (c *connection) clientSide(address netip.Addr) (int, bool) {
	for i, s := range c.streams {
		switch {
		case s.syn != nil && s.syn.flags&flagACK == 0, s.beginsWith(clientHello):
			return i, true
		case s.syn != nil, s.beginsWith(serverHello):
			return 1 - i, true
		}
	}
	side := slices.Index([]netip.Addr{c.flow.from.Addr(), c.flow.to.Addr()}, address)
	return side, side >= 0 && c.flow.from.Addr() != c.flow.to.Addr()
}

// overheadChaCha is what ChaCha20-Poly1305 adds to a record in TLS 1.2: a tag, and no explicit nonce.
const overheadChaCha = 16

// overhead returns what encryption adds to each record. The server's hello names the cipher suite.
// Without it, the overhead that leaves the most records with whole cells wins.
func overhead(server *stream) int {
	const sessionID = tlscell.HeaderSize + 4 + 2 + 32 // past the message's header, version and random
	if h := server.hello; server.beginsWith(serverHello) && len(h) > sessionID && len(h) > sessionID+2+int(h[sessionID]) {
		switch h[sessionID+1+int(h[sessionID])] { // the first byte of the cipher suite
		case 0x13:
			return tlscell.OverheadTLS13
		case 0xcc:
			return overheadChaCha
		case 0xc0, 0x00:
			return tlscell.OverheadTLS12
		}
	}
	var votes [tlscell.CellSize]int
	for _, r := range server.records {
		votes[r.length%tlscell.CellSize]++
	}
	candidates := []int{tlscell.OverheadTLS13, tlscell.OverheadTLS12, overheadChaCha}
	return slices.MaxFunc(candidates, func(a, b int) int { return cmp.Compare(votes[a], votes[b]) })
}

// cells merges both directions, in the order of the packets that completed their records.
func cells(up, down []record, overhead int) trace.Trace {
	var t trace.Trace
	sent, received := tlscell.Counter{Overhead: overhead}, tlscell.Counter{Overhead: overhead}
	for len(up)+len(down) > 0 {
		next, counter, direction := &down, &received, trace.Incoming
		if len(down) == 0 || len(up) > 0 && up[0].number < down[0].number {
			next, counter, direction = &up, &sent, trace.Outgoing
		}
		r := (*next)[0]
		*next = (*next)[1:]
		if r.bare {
			r.length += overhead
		}
		for range counter.Add(r.length) {
			t.Directions, t.Times = append(t.Directions, direction), append(t.Times, r.at)
		}
	}
	if len(t.Times) > 0 {
		t.Collected = time.Unix(0, int64(slices.Min(t.Times))).UTC()
	}
	return t
}
