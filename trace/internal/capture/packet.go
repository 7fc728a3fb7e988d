package capture

import (
	"encoding/binary"
	"net/netip"
	"time"
)

// Link types, as tcpdump.org numbers them.
const (
	linkLoopback        = 0
	linkEthernet        = 1
	linkRawBSD          = 12
	linkRaw             = 101
	linkOpenBSDLoopback = 108
	linkCooked          = 113
	linkIPv4            = 228
	linkIPv6            = 229
	linkCookedV2        = 276
)

const (
	protocolTCP = 6
	protocolUDP = 17
	flagSYN     = 0x02
	flagACK     = 0x10
)

// A segment is one TCP or UDP packet.
type segment struct {
	at       time.Duration
	number   int // of the packet in the capture
	sequence uint32
	flags    byte
	fresh    bool   // it is no copy or retransmission
	payload  []byte // as far as it was captured
	size     int    // of the payload on the wire
}

type flow struct {
	from, to netip.AddrPort
	udp      bool
}

func be16(b []byte) int { return int(binary.BigEndian.Uint16(b)) }

// ipOffset returns where a frame's IP header begins, or -1 if it has none.
func ipOffset(link int, frame []byte) (offset int, knownLink bool) {
	var typeAt int
	switch link {
	case linkRaw, linkRawBSD, linkIPv4, linkIPv6:
		return 0, true
	case linkLoopback, linkOpenBSDLoopback:
		return 4, true
	case linkEthernet:
		typeAt, offset = 12, 14
	case linkCooked:
		typeAt, offset = 14, 16
	case linkCookedV2:
		typeAt, offset = 0, 20
	default:
		return -1, false
	}
	for offset <= len(frame) {
		switch be16(frame[typeAt:]) {
		case 0x0800, 0x86dd: // IPv4, IPv6
			return offset, true
		case 0x8100, 0x88a8, 0x9100: // a VLAN tag
			typeAt, offset = offset+2, offset+4
		default:
			return -1, true
		}
	}
	return -1, true
}

// parseIP returns the addresses of a packet, and where its TCP or UDP part begins and ends on the wire.
// The end comes from the IP header, since Ethernet pads short frames. Offloading can leave it 0.
func parseIP(ip []byte) (from, to netip.Addr, start, end int, protocol byte) {
	switch {
	case len(ip) >= 20 && ip[0]>>4 == 4 && be16(ip[6:])&0x1fff == 0: // not a later fragment
		from, to = netip.AddrFrom4([4]byte(ip[12:])), netip.AddrFrom4([4]byte(ip[16:]))
		return from, to, int(ip[0]&15) * 4, be16(ip[2:]), ip[9]
	case len(ip) >= 40 && ip[0]>>4 == 6:
		const hopByHop, routing, destinationOptions = 0, 43, 60
		next := ip[6]
		for start = 40; (next == hopByHop || next == routing || next == destinationOptions) && start+2 <= len(ip); {
			next, start = ip[start], start+8+8*int(ip[start+1])
		}
		if end = be16(ip[4:]); end > 0 {
			end += 40
		}
		return netip.AddrFrom16([16]byte(ip[8:])), netip.AddrFrom16([16]byte(ip[24:])), start, end, next
	}
	return from, to, 0, 0, 0
}

// parseSegment reads the packet whose IP header begins at offset.
func parseSegment(p packet, offset int) (flow, segment, bool) {
	if offset < 0 || offset > len(p.data) {
		return flow{}, segment{}, false
	}
	ip := p.data[offset:]
	from, to, start, end, protocol := parseIP(ip)
	if end == 0 {
		end = p.sent - offset
	}
	const udpHeader, throughFlags, longestOffloaded = 8, 14, 1 << 20
	s, header := segment{at: p.at}, ip[min(start, len(ip)):]
	switch {
	case protocol == protocolTCP && len(header) >= throughFlags:
		s.sequence, s.flags, start = binary.BigEndian.Uint32(header[4:]), header[13], start+int(header[12]>>4)*4
	case protocol == protocolUDP && len(header) >= udpHeader:
		start += udpHeader
	default:
		return flow{}, segment{}, false
	}
	if start > end || end > longestOffloaded {
		return flow{}, segment{}, false
	}
	s.payload, s.size = ip[min(start, len(ip)):min(end, len(ip))], end-start
	f := flow{netip.AddrPortFrom(from, uint16(be16(header))), netip.AddrPortFrom(to, uint16(be16(header[2:]))), protocol == protocolUDP}
	return f, s, true
}
