package capture

import (
	"slices"

	"github.com/telltale-privacy/telltale/trace/internal/tlscell"
)

// Without payloads, the records of TLS cannot be seen. But TCP fills every packet of a write except the last,
// so a burst of packets up to a short one is whole records.

// useBursts puts a record for each burst in place of the stream's records.
func (s *stream) useBursts(packets []record) {
	full := fullSize(packets)
	s.records, s.bursts = nil, nil
	for len(packets) > 0 {
		n := slices.IndexFunc(packets, func(p record) bool { return p.length%full != 0 }) + 1
		if n == 0 {
			n = len(packets)
		}
		burst := record{length: -tlscell.HeaderSize}
		for _, p := range packets[:n] {
			burst.length += p.length
		}
		burst.length = max(burst.length, 0)
		s.records, s.bursts, packets = append(s.records, burst), append(s.bursts, packets[:n]), packets[n:]
	}
}

// fullSize returns the size of a full packet: the one that divides the most, since offloading joins several.
func fullSize(packets []record) int {
	const smallest, usual, largest, sample = 1200, 1448, 1460, 256
	best, most := usual, 0
	for size := largest; size >= smallest; size-- {
		n := 0
		for i := 0; i < len(packets); i += 1 + len(packets)/sample {
			if packets[i].length%size == 0 {
				n++
			}
		}
		if n > most {
			best, most = size, n
		}
	}
	return best
}

// estimated returns the stream's records. Of bursts, it spreads the bytes of their cells over their packets.
func (s *stream) estimated(overhead int) (records []record) {
	if s.bursts == nil {
		return s.records
	}
	const (
		handshakeBursts = 6                // at most; they hold no whole cells
		usualRecord     = 4096             // Tor writes from buffers of this size
		period          = tlscell.CellSize // after so many records, their remainders repeat
	)
	first := 0
	if opening := s.records[:min(len(s.records), handshakeBursts)]; s.syn != nil {
		first = max(slices.IndexFunc(opening, func(r record) bool { return recordsIn(r.length, overhead, period) > 0 }), 0)
	}
	for i, burst := range s.records[first:] {
		n := recordsIn(burst.length, overhead, period)
		if n == 0 {
			n = 1 + burst.length/usualRecord
		}
		sent := int64(burst.length + tlscell.HeaderSize)
		payload := max(sent-int64(n*(overhead+tlscell.HeaderSize)), 0)
		var seen, given int64
		for _, p := range s.bursts[first+i] {
			seen += int64(p.length)
			share := int64(float64(payload)*(float64(seen)/float64(sent))) - given
			records, given = append(records, record{int(share), p.at, p.number, true}), given+share
		}
	}
	return records
}
