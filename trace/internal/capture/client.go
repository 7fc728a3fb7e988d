package capture

import (
	"errors"
	"net/netip"
	"slices"

	"github.com/telltale-privacy/telltale/trace/internal/tlscell"
)

// ErrNoClient says that Options.Clients is needed.
var ErrNoClient = errors.New("neither a handshake nor a private address tells which end of the capture is the client")

const unknown = -1

// TLS handshake messages.
const (
	handshakeRecord = 22
	clientHello     = 1
	serverHello     = 2
)

// findClients goes by the user's word, then by a connection's handshake, then by those of the others, and last by a private address.
func findClients(connections []*connection, named []netip.Prefix) {
	openers := map[netip.Addr]bool{}
	for _, c := range connections {
		if c.client = c.onlyEnd(func(a netip.Addr) bool { return isNamed(a, named) }); c.client == unknown {
			c.client = c.opener()
		}
		if c.client != unknown {
			openers[c.address(c.client)] = true
		}
	}
	for _, sign := range []func(netip.Addr) bool{func(a netip.Addr) bool { return openers[a] }, isPrivate} {
		for _, c := range connections {
			if c.client == unknown {
				c.client = c.onlyEnd(sign)
			}
		}
	}
}

func isNamed(a netip.Addr, named []netip.Prefix) bool {
	return slices.ContainsFunc(named, func(p netip.Prefix) bool { return p.Contains(a) })
}

// isPrivate includes the addresses behind a carrier's NAT (RFC 6598).
func isPrivate(a netip.Addr) bool {
	return a.IsPrivate() || a.IsLinkLocalUnicast() || netip.PrefixFrom(netip.AddrFrom4([4]byte{100, 64}), 10).Contains(a)
}

// onlyEnd returns the side whose address has a sign that the other lacks.
func (c *connection) onlyEnd(has func(netip.Addr) bool) int {
	switch first, second := has(c.address(0)), has(c.address(1)); {
	case first == second:
		return unknown
	case first:
		return 0
	}
	return 1
}

// opener returns the side that began the handshake of TCP, TLS, QUIC or WireGuard.
func (c *connection) opener() int {
	if c.flow.udp {
		if first := c.streams[0].segments; len(first) > 0 && opensTunnel(first[0]) {
			return 0
		}
		return unknown
	}
	for i := range c.streams {
		switch s := &c.streams[i]; {
		case s.syn != nil && s.syn.flags&flagACK == 0, s.beginsWith(clientHello):
			return i
		case s.syn != nil, s.beginsWith(serverHello):
			return 1 - i
		}
	}
	return unknown
}

// opensTunnel recognizes the Initial packet of QUIC 1 (RFC 9000, sections 14.1 and 17.2.2), and WireGuard's initiation.
func opensTunnel(s segment) bool {
	p := s.payload
	return len(p) >= 5 &&
		(s.size >= 1200 && p[0]&0xb0 == 0x80 && string(p[1:5]) == "\x00\x00\x00\x01" || s.size == 148 && string(p[:4]) == "\x01\x00\x00\x00")
}

func (s *stream) beginsWith(message byte) bool {
	return len(s.hello) > tlscell.HeaderSize && s.hello[0] == handshakeRecord && s.hello[tlscell.HeaderSize] == message
}

// namedOnly returns the connections of the named clients, or all if none is theirs.
func namedOnly(connections []*connection, named []netip.Prefix) []*connection {
	isOther := func(c *connection) bool { return !isNamed(c.address(0), named) && !isNamed(c.address(1), named) }
	if own := slices.DeleteFunc(slices.Clone(connections), isOther); len(own) > 0 {
		return own
	}
	return connections
}

// ofOneClient keeps the connections of the busiest client, which may have an address in both IPv4 and IPv6,
// and those of each address that was named by itself.
func ofOneClient(connections []*connection, named []netip.Prefix) ([]*connection, error) {
	var (
		weights       = map[netip.Addr]int{}
		busiest       = map[int]netip.Addr{} // by the length of the address
		known, others int
	)
	for _, c := range connections {
		weight := c.bytes
		if c.address(0).IsLoopback() { // a local proxy carries the visit a second time
			weight /= 4
		}
		if c.client == unknown {
			others += weight
			continue
		}
		a := c.address(c.client)
		if weights[a], known = weights[a]+weight, known+weight; weights[a] >= weights[busiest[a.BitLen()]] {
			busiest[a.BitLen()] = a
		}
	}
	if others > known {
		return nil, ErrNoClient
	}
	return slices.DeleteFunc(connections, func(c *connection) bool {
		if c.client == unknown {
			return true
		}
		a := c.address(c.client)
		local := a.IsLoopback() && 2*weights[a] < known
		return (a != busiest[a.BitLen()] || local) && !slices.Contains(named, netip.PrefixFrom(a, a.BitLen()))
	}), nil
}
