package capture

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"time"
)

// The files are parsed in place, so that no length in them is trusted with an allocation.

const (
	pcapMicroseconds = 0xa1b2c3d4
	pcapNanoseconds  = 0xa1b23c4d

	sectionBlock   = 0x0a0d0d0a
	interfaceBlock = 1
	obsoleteBlock  = 2
	simpleBlock    = 3
	packetBlock    = 6
	byteOrderMagic = 0x1a2b3c4d

	resolutionOption = 9
	offsetOption     = 14
)

var (
	errCutOff  = errors.New("the capture breaks off before its first packet; capture or copy it again")
	errDamaged = errors.New("the capture is damaged; capture or copy it again")
)

// A packet is one captured frame.
type packet struct {
	at   time.Duration // since 1970
	link int
	data []byte
	sent int // the frame's length on the wire
}

// Recognize reports whether a file begins as pcap or pcapng does.
func Recognize(head []byte) bool {
	return orderOf(head, pcapMicroseconds, pcapNanoseconds) != nil ||
		len(head) >= 12 && orderOf(head, sectionBlock) != nil && orderOf(head[8:], byteOrderMagic) != nil
}

// orderOf returns the byte order in which b begins with one of the numbers, or nil.
func orderOf(b []byte, magics ...uint32) binary.ByteOrder {
	for _, magic := range magics {
		for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
			if len(b) >= 4 && order.Uint32(b) == magic {
				return order
			}
		}
	}
	return nil
}

func eachPacket(data []byte, visit func(packet)) error {
	if order := orderOf(data, pcapMicroseconds, pcapNanoseconds); order != nil {
		return eachInPcap(data, order, visit)
	}
	return eachInPcapng(data, visit)
}

func eachInPcap(data []byte, order binary.ByteOrder, visit func(packet)) error {
	const fileHeader, packetHeader = 24, 16
	if len(data) < fileHeader {
		return errCutOff
	}
	tick, link := time.Microsecond, int(order.Uint32(data[20:])&0xffff)
	if order.Uint32(data) == pcapNanoseconds {
		tick = time.Nanosecond
	}
	for data = data[fileHeader:]; len(data) > 0; {
		if len(data) < packetHeader || int(order.Uint32(data[8:])) > len(data)-packetHeader {
			return errCutOff
		}
		at := time.Duration(order.Uint32(data))*time.Second + time.Duration(order.Uint32(data[4:]))*tick
		end := packetHeader + int(order.Uint32(data[8:]))
		visit(packet{at, link, data[packetHeader:end], int(order.Uint32(data[12:]))})
		data = data[end:]
	}
	return nil
}

// An ngInterface says how to read the packets that one network interface captured.
type ngInterface struct {
	link           int
	ticksPerSecond uint64
	offset         time.Duration
}

func eachInPcapng(data []byte, visit func(packet)) error {
	const frame = 12 // a block's type, and its length before and after
	var (
		order      binary.ByteOrder
		interfaces []ngInterface
	)
	for len(data) > 0 {
		if len(data) < frame {
			return errCutOff
		}
		if binary.LittleEndian.Uint32(data) == sectionBlock { // which reads alike in either order
			order, interfaces = orderOf(data[8:], byteOrderMagic), nil
		}
		if order == nil || order.Uint32(data[4:]) < frame {
			return errDamaged
		}
		kind, size := order.Uint32(data), int(order.Uint32(data[4:]))
		if size > len(data) {
			return errCutOff
		}
		body := data[8 : size-4]
		switch data = data[size:]; kind {
		case interfaceBlock:
			interfaces = append(interfaces, parseInterface(body, order))
		case simpleBlock:
			return errors.New("the capture's packets have no times; capture it with tcpdump or Wireshark")
		case packetBlock, obsoleteBlock:
			p, ok := parsePacketBlock(kind, body, order, interfaces)
			if !ok {
				return errDamaged
			}
			visit(p)
		}
	}
	return nil
}

// parseInterface leaves ticksPerSecond 0 if the block is damaged.
func parseInterface(body []byte, order binary.ByteOrder) ngInterface {
	if len(body) < 8 {
		return ngInterface{}
	}
	in := ngInterface{link: int(order.Uint16(body)), ticksPerSecond: 1e6}
	for options := body[8:]; len(options) >= 4; {
		code, size := order.Uint16(options), int(order.Uint16(options[2:]))
		value := options[4:min(4+size, len(options))]
		options = options[min(4+(size+3)&^3, len(options)):]
		switch {
		case code == resolutionOption && len(value) == 1 && value[0] >= 0x80:
			in.ticksPerSecond = 1 << (value[0] - 0x80)
		case code == resolutionOption && len(value) == 1:
			in.ticksPerSecond = 1
			for range value[0] {
				in.ticksPerSecond *= 10
			}
		case code == offsetOption && len(value) == 8:
			in.offset = time.Duration(order.Uint64(value)) * time.Second
		}
	}
	return in
}

func parsePacketBlock(kind uint32, body []byte, order binary.ByteOrder, interfaces []ngInterface) (packet, bool) {
	const header = 20
	if len(body) < header {
		return packet{}, false
	}
	id, captured := int(order.Uint32(body)), int(order.Uint32(body[12:]))
	if kind == obsoleteBlock {
		id = int(order.Uint16(body))
	}
	if id >= len(interfaces) || interfaces[id].ticksPerSecond == 0 || captured > len(body)-header {
		return packet{}, false
	}
	in, ticks := interfaces[id], uint64(order.Uint32(body[4:]))<<32|uint64(order.Uint32(body[8:]))
	high, low := bits.Mul64(ticks%in.ticksPerSecond, 1e9)
	nanoseconds, _ := bits.Div64(high, low, in.ticksPerSecond)
	at := in.offset + time.Duration(ticks/in.ticksPerSecond*1e9+nanoseconds)
	return packet{at, in.link, body[header:][:captured], int(order.Uint32(body[16:]))}, at >= 0
}
