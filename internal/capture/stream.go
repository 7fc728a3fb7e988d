package capture

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/internal/tlscell"
)

// longestGap bounds the bytes that are taken for lost. A longer jump is a stray packet.
const longestGap = 16 << 20

// A stream is one direction of a TCP connection.
type stream struct {
	segments []segment // those with a payload, as captured
	// syn is the segment that opened it, if that was captured.
	syn *segment

	// What reassemble finds:
	records         []record
	seenTLS         bool
	hello           []byte // the first bytes, if they are a TLS handshake
	gaps, truncated int
}

// A record is a TLS record of application data, or a stretch of bytes in which headers were lost.
type record struct {
	length int
	at     time.Duration // when it was complete
	number int           // the packet that completed it
}

// A piece is a segment with its place in the stream.
type piece struct {
	*segment
	offset int64
}

// inOrder returns the pieces that bring new bytes, by offset. Of several copies, the first captured counts.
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

	// A retransmission may be cut differently and begin earlier, so it gives way to what came before it.
	var kept []piece
	for _, p := range pieces {
		if n := len(kept); n == 0 || p.end() > kept[n-1].end() || p.number < kept[n-1].number {
			kept = append(kept, p)
		}
	}
	return kept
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
	var waiting []piece // pieces that reach past an earlier-captured one, the latest last
	for i, p := range pieces {
		waiting = append(waiting, p)
		for len(waiting) > 0 {
			top := waiting[len(waiting)-1]
			if i+1 < len(pieces) && pieces[i+1].offset < top.end() && pieces[i+1].number < top.number {
				a.take(top, pieces[i+1].offset)
				break
			}
			a.take(top, top.end())
			waiting = waiting[:len(waiting)-1]
		}
	}
	a.flushLost()
}

// An assembler walks through a stream.
type assembler struct {
	*stream
	next     int64 // the offset of the first byte not yet taken
	splitter tlscell.Splitter
	lost     int    // bytes since the last known header; while there are any, the splitter is idle
	now      record // the latest packet so far
}

// take consumes the new bytes of p up to the offset end.
func (a *assembler) take(p piece, end int64) {
	if end <= a.next {
		return
	}
	if p.number >= a.now.number {
		a.now = record{at: p.at, number: p.number}
	}
	if gap := p.offset - a.next; gap > 0 {
		if a.gaps++; gap > longestGap {
			gap = 1
		}
		a.skip(int(gap))
		a.next = p.offset
	}
	from, to := int(a.next-p.offset), int(end-p.offset)
	captured := p.payload[min(from, len(p.payload)):min(to, len(p.payload))]
	if len(a.hello) < 1<<10 && len(a.records) == 0 && a.lost == 0 {
		a.hello = append(a.hello, captured...)
	}
	a.feed(captured)
	if missing := to - from - len(captured); missing > 0 {
		a.truncated++
		a.skip(missing)
	}
	a.next = end
}

func (a *assembler) feed(data []byte) {
	if a.lost > 0 {
		start := findHeader(data)
		if a.lost += start; start == len(data) {
			return
		}
		a.flushLost()
		data = data[start:]
	}
	before := len(a.records)
	if a.splitter.Feed(data, a.done) != nil {
		a.records, a.lost = a.records[:before], a.lost+len(data)
		return
	}
	a.seenTLS = a.seenTLS || tlscell.IsHeader(data) || len(a.records) > before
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

func (a *assembler) skip(n int) {
	if a.lost == 0 {
		n -= a.splitter.Skip(n, a.done)
	}
	if a.lost += n; a.lost >= tlscell.CellSize { // at once, so that the cells keep their time
		a.done(a.lost - tlscell.HeaderSize)
		a.lost = 1
	}
}

// flushLost counts the bytes without a known header as one record.
func (a *assembler) flushLost() {
	if a.lost > tlscell.HeaderSize {
		a.done(a.lost - tlscell.HeaderSize)
	}
	a.lost, a.splitter = 0, tlscell.Splitter{}
}

func (a *assembler) done(length int) {
	a.now.length = length
	a.records = append(a.records, a.now)
}
