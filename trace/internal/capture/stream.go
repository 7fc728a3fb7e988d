package capture

import (
	"bytes"
	"cmp"
	"container/heap"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/trace/internal/tlscell"
)

// longestGap bounds the bytes that are taken for lost. A longer jump is a stray packet.
const longestGap = 16 << 20

// helloSize is enough of a stream to hold the cipher suite in a server's hello.
const helloSize = 128

// A stream is one direction of a connection.
type stream struct {
	segments []segment // those with a payload, as captured
	// syn is the segment that opened it, if that was captured.
	syn       *segment
	truncated bool // of some segment, only the start was captured

	// What reassemble finds:
	records       []record
	framed, stray int        // captured bytes inside known records, and outside
	hello         []byte     // the first bytes, if they are a TLS handshake
	bursts        [][]record // the packets of each of records, if those are bursts: see useBursts
	gaps          int
}

// A record is a TLS record of application data, or a stretch of bytes in which headers were lost.
type record struct {
	length int
	at     time.Duration // when it was complete
	number int           // the packet that completed it
	bare   bool          // it continues such a stretch, and so has no overhead of its own
}

// A piece is a segment with its place in the stream.
type piece struct {
	*segment
	offset int64
}

// inOrder returns the segments by offset, and those at one offset as they were captured.
func (s *stream) inOrder() []piece {
	if len(s.segments) == 0 {
		return nil
	}
	pieces := make([]piece, len(s.segments))
	sequence, offset := s.segments[0].sequence, int64(0)
	if s.syn != nil {
		sequence = s.syn.sequence + 1
	}
	for i := range s.segments { // sequence numbers wrap around, so each is taken relative to the last
		offset += int64(int32(s.segments[i].sequence - sequence))
		pieces[i], sequence = piece{&s.segments[i], offset}, s.segments[i].sequence
	}
	slices.SortStableFunc(pieces, func(a, b piece) int { return cmp.Compare(a.offset, b.offset) })
	return pieces
}

func (p piece) end() int64 { return p.offset + int64(p.size) }

// reassemble finds the stream's records, counting each byte once.
func (s *stream) reassemble() {
	pieces := s.inOrder()
	if len(pieces) == 0 {
		return
	}
	a := assembler{stream: s, next: pieces[0].offset}
	if s.syn != nil {
		a.next = 0
	}
	// Retransmissions overlap in any way. Each byte is taken from the first captured piece that has it.
	var begun byNumber
	for len(pieces)+len(begun) > 0 {
		for len(pieces) > 0 && (len(begun) == 0 || pieces[0].offset <= a.next) {
			heap.Push(&begun, &pieces[0])
			pieces = pieces[1:]
		}
		first := begun[0]
		if len(pieces) > 0 && pieces[0].offset < first.end() {
			a.take(first, pieces[0].offset)
		} else {
			a.take(first, first.end())
			heap.Pop(&begun)
		}
	}
	if a.lostHeader && s.truncated {
		s.useBursts(a.packets)
	}
}

// byNumber is a heap of pieces, with the one captured first on top.
type byNumber []*piece

func (h byNumber) Len() int           { return len(h) }
func (h byNumber) Less(i, j int) bool { return h[i].number < h[j].number }
func (h byNumber) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *byNumber) Push(p any)        { *h = append(*h, p.(*piece)) }

func (h *byNumber) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil // reassemble has no use for it
}

func (s *stream) mayBeTLS() bool {
	return s.framed > s.stray || s.bursts != nil && (s.framed > 0 || s.stray == 0) || s.beginsWith(clientHello) || s.beginsWith(serverHello)
}

// An assembler walks through a stream.
type assembler struct {
	*stream
	next                   int64 // the offset of the first byte not yet taken
	splitter               tlscell.Splitter
	adrift                 bool     // a header was lost, so the splitter is idle until the next is found
	now                    *segment // the latest packet so far
	lostHeader, helloEnded bool
	packets                []record // the new bytes of each packet, if some are truncated
}

// take consumes the new bytes of p up to the offset end.
func (a *assembler) take(p *piece, end int64) {
	if end <= a.next {
		return
	}
	if p.fresh = true; a.now == nil || p.number >= a.now.number {
		a.now = p.segment
	}
	if gap := p.offset - a.next; gap > 0 {
		if a.gaps++; gap > longestGap {
			gap = 1
		}
		a.skip(int(gap))
		a.arrive(int(gap))
		a.next = p.offset
	}
	from, to := int(a.next-p.offset), int(end-p.offset)
	captured := p.payload[min(from, len(p.payload)):min(to, len(p.payload))]
	if len(a.hello) < helloSize && len(a.records) == 0 && !a.helloEnded {
		a.hello, a.helloEnded = append(a.hello, captured[:min(len(captured), helloSize)]...), len(captured) < to-from
	}
	a.feed(captured)
	if missing := to - from - len(captured); missing > 0 {
		a.skip(missing)
	}
	a.arrive(to - from)
	a.next = end
}

func (a *assembler) arrive(n int) {
	if a.truncated {
		a.packets = append(a.packets, record{n, a.now.at, a.now.number, true})
	}
}

func (a *assembler) feed(data []byte) {
	if a.adrift {
		start := findHeader(data)
		a.lose(start)
		if a.stray += start; start == len(data) {
			return
		}
		data, a.adrift, a.splitter = data[start:], false, tlscell.Splitter{}
	}
	before := len(a.records)
	if a.splitter.Feed(data, a.done) == nil {
		a.framed += len(data)
		return
	}
	a.records, a.stray, a.gaps = a.records[:before], a.stray+len(data), a.gaps+1
	a.lose(len(data))
}

// findHeader returns where a record seems to begin, or the length of data. Away from the start of a
// packet it asks for the three bytes that every record of cells begins with.
func findHeader(data []byte) int {
	if tlscell.IsHeader(data) {
		return 0
	}
	if i := bytes.Index(data, []byte{23, 3, 3}); i >= 0 && tlscell.IsHeader(data[i:]) {
		return i
	}
	return len(data)
}

// skip passes over n bytes that were sent but not captured.
func (a *assembler) skip(n int) {
	if !a.adrift {
		n -= a.splitter.Skip(n, a.done)
	}
	a.lose(n)
}

// lose takes n bytes outside any known record. A stretch of them counts as one record.
func (a *assembler) lose(n int) {
	if n == 0 {
		return
	}
	if !a.adrift {
		n = max(n-tlscell.HeaderSize, 0)
	}
	a.records = append(a.records, record{n, a.now.at, a.now.number, a.adrift})
	a.adrift, a.lostHeader = true, true
}

func (a *assembler) done(length int) {
	a.records = append(a.records, record{length: length, at: a.now.at, number: a.now.number})
}
