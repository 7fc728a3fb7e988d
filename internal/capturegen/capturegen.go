// Package capturegen makes packet captures for tests and benchmarks.
package capturegen

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/trace"
)

// A Packet is one TCP segment or UDP datagram.
type Packet struct {
	At       time.Duration
	From, To netip.AddrPort
	Sequence uint32
	Flags    byte
	Payload  []byte
	UDP      bool
}

// A Connection records packets between a client and a guard.
type Connection struct {
	Client, Guard netip.AddrPort
	Packets       []Packet
	next          map[int8]uint32
}

// Open returns a connection after its TCP handshake. Its sequence numbers are about to wrap around.
func Open(client, guard string) *Connection {
	const syn, synAck, first = 0x02, 0x12, 1<<32 - 2000
	c := &Connection{Client: netip.MustParseAddrPort(client), Guard: netip.MustParseAddrPort(guard)}
	c.Packets = []Packet{{0, c.Client, c.Guard, first - 1, syn, nil, false}, {0, c.Guard, c.Client, first - 1, synAck, nil, false}}
	c.next = map[int8]uint32{trace.Outgoing: first, trace.Incoming: first}
	return c
}

// Send adds data in segments of the usual size.
func (c *Connection) Send(at time.Duration, direction int8, data []byte) {
	const ack, segmentSize = 0x10, 1448
	from, to := c.Client, c.Guard
	if direction == trace.Incoming {
		from, to = to, from
	}
	for payload := range slices.Chunk(data, segmentSize) {
		c.Packets = append(c.Packets, Packet{at, from, to, c.next[direction], ack, payload, false})
		c.next[direction] += uint32(len(payload))
	}
}

// SendTrace adds a TLS 1.3 record for each cell.
func (c *Connection) SendTrace(t trace.Trace) *Connection {
	const cell, overhead = 514, 17
	for i, direction := range t.Directions {
		c.Send(t.Times[i], direction, Record(cell+overhead))
	}
	return c
}

// Record returns a record of application data.
func Record(length int) []byte {
	return append([]byte{23, 3, 3, byte(length >> 8), byte(length)}, make([]byte, length)...)
}

// IP returns the packet from its IP header on.
func (p Packet) IP() []byte {
	be := binary.BigEndian
	body, protocol := be.AppendUint16(be.AppendUint16(nil, p.From.Port()), p.To.Port()), byte(6)
	if p.UDP {
		body, protocol = append(be.AppendUint16(body, uint16(8+len(p.Payload))), 0, 0), 17
	} else {
		body = append(be.AppendUint32(body, p.Sequence), 0, 0, 0, 0, 0x50, p.Flags, 0xff, 0xff, 0, 0, 0, 0)
	}
	size := uint16(len(body) + len(p.Payload))
	header := append(be.AppendUint16([]byte{0x60, 0, 0, 0}, size), protocol, 64)
	if p.From.Addr().Is4() {
		header = append(be.AppendUint16([]byte{0x45, 0}, 20+size), 0, 0, 0x40, 0, 64, protocol, 0, 0)
	}
	return slices.Concat(header, p.From.Addr().AsSlice(), p.To.Addr().AsSlice(), body, p.Payload)
}

// Datagrams returns a UDP packet for each packet of a trace with sizes.
func Datagrams(client, server string, t trace.Trace) (packets []Packet) {
	ends := map[int8]netip.AddrPort{trace.Outgoing: netip.MustParseAddrPort(client), trace.Incoming: netip.MustParseAddrPort(server)}
	for i, direction := range t.Directions {
		payload := make([]byte, t.Sizes[i])
		copy(payload, binary.BigEndian.AppendUint64(nil, uint64(i)))
		packets = append(packets, Packet{At: t.Times[i], From: ends[direction], To: ends[-direction], Payload: payload, UDP: true})
	}
	return packets
}

// A File says how packets are stored. The zero value is not valid: start from RawIP.
type File struct {
	Link    uint16
	Header  string // comes before each IP header
	Order   binary.AppendByteOrder
	Snaplen int
}

// RawIP stores whole packets without a link header.
var RawIP = File{Link: 101, Order: binary.LittleEndian, Snaplen: 1 << 18}

func (f File) words(b []byte, words ...int) []byte {
	for _, w := range words {
		b = f.Order.AppendUint32(b, uint32(w))
	}
	return b
}

// frame pads short frames, as Ethernet does.
func (f File) frame(p Packet) (captured []byte, sent int) {
	frame := append([]byte(f.Header), p.IP()...)
	frame = append(frame, make([]byte, max(60-len(frame), 0))...)
	return frame[:min(len(frame), f.Snaplen)], len(frame)
}

// Pcap returns a pcap file with times in nanoseconds.
func (f File) Pcap(packets []Packet) []byte {
	b := f.Order.AppendUint16(f.Order.AppendUint16(f.words(nil, 0xa1b23c4d), 2), 4)
	b = f.words(b, 0, 0, f.Snaplen, int(f.Link))
	for _, p := range packets {
		frame, sent := f.frame(p)
		b = append(f.words(b, int(p.At/time.Second), int(p.At%time.Second), len(frame), sent), frame...)
	}
	return b
}

// Pcapng returns a pcapng file with times in nanoseconds, on the second of two interfaces.
func (f File) Pcapng(packets []Packet) []byte {
	var b []byte
	block := func(kind int, body []byte) {
		body = append(body, make([]byte, -len(body)&3)...)
		b = f.words(append(f.words(b, kind, len(body)+12), body...), len(body)+12)
	}
	pair := func(b []byte, x, y uint16) []byte { return f.Order.AppendUint16(f.Order.AppendUint16(b, x), y) }
	block(0x0a0d0d0a, f.words(pair(f.words(nil, 0x1a2b3c4d), 1, 0), -1, -1))
	block(1, f.words(pair(nil, 105, 0), f.Snaplen))
	block(1, append(pair(f.words(pair(nil, f.Link, 0), f.Snaplen), 9, 1), 9))
	for _, p := range packets {
		frame, sent := f.frame(p)
		block(6, append(f.words(nil, 1, int(p.At>>32), int(p.At), len(frame), sent), frame...))
	}
	return b
}
