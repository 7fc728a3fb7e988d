package filegen

import (
	"bufio"
	"encoding/binary"
	"net"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"

	"github.com/telltale-privacy/telltale/trace"
)

// writeCapture writes a TCP handshake, and then each cell as one TLS 1.3 record in one packet.
// Writing can fail only in w, which remembers that.
func writeCapture(w *bufio.Writer, t trace.Trace) {
	const recordLength = 514 + 17
	record := append(binary.BigEndian.AppendUint16([]byte{23, 3, 3}, recordLength), make([]byte, recordLength)...)
	file, packet := pcapgo.NewWriter(w), gopacket.NewSerializeBuffer()
	_ = file.WriteFileHeader(65535, layers.LinkTypeRaw)

	type end struct {
		address net.IP
		port    layers.TCPPort
		next    uint32
	}
	ends := map[int8]*end{
		trace.Outgoing: {address: net.IP{192, 0, 2, 1}, port: 50000},
		trace.Incoming: {address: net.IP{198, 51, 100, 1}, port: 9001},
	}
	send := func(direction int8, at time.Duration, payload []byte) {
		from, to, opening := ends[direction], ends[-direction], payload == nil
		_ = gopacket.SerializeLayers(packet, gopacket.SerializeOptions{FixLengths: true},
			&layers.IPv4{Version: 4, TTL: 64, Protocol: layers.IPProtocolTCP, SrcIP: from.address, DstIP: to.address},
			&layers.TCP{SrcPort: from.port, DstPort: to.port, Seq: from.next, Ack: to.next, SYN: opening, ACK: to.next > 0},
			gopacket.Payload(payload))
		from.next += uint32(max(len(payload), 1))
		size := len(packet.Bytes())
		_ = file.WritePacket(gopacket.CaptureInfo{Timestamp: time.Unix(1.7e9, 0).Add(at), CaptureLength: size, Length: size}, packet.Bytes())
	}
	send(trace.Outgoing, 0, nil)
	send(trace.Incoming, 0, nil)
	for i, direction := range t.Directions {
		send(direction, t.Times[i], record)
	}
}
