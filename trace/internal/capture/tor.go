package capture

import (
	"cmp"
	"slices"

	"github.com/telltale-privacy/telltale/trace/internal/tlscell"
)

// overheadChaCha is what ChaCha20-Poly1305 adds to a record in TLS 1.2: a tag, and no explicit nonce.
const overheadChaCha = 16

// findOverhead goes by the cipher suite in the server's hello. Without one, the overhead that leaves the most
// records with whole cells wins.
func (c *connection) findOverhead() int {
	const sessionID = tlscell.HeaderSize + 4 + 2 + 32 // past the message's header, version and random
	var votes [tlscell.CellSize]int
	for i := range c.streams {
		s := &c.streams[i]
		if h := s.hello; s.beginsWith(serverHello) && len(h) > sessionID && len(h) > sessionID+2+int(h[sessionID]) {
			switch h[sessionID+1+int(h[sessionID])] { // the first byte of the cipher suite
			case 0x13:
				return tlscell.OverheadTLS13
			case 0xcc:
				return overheadChaCha
			case 0xc0, 0x00:
				return tlscell.OverheadTLS12
			}
		}
		for _, r := range s.records {
			votes[r.length%tlscell.CellSize]++
		}
	}
	candidates := []int{tlscell.OverheadTLS13, tlscell.OverheadTLS12, overheadChaCha}
	return slices.MaxFunc(candidates, func(a, b int) int { return cmp.Compare(votes[a], votes[b]) })
}

// torConnections returns all connections that carry cells, since Conflux spreads a visit over two guards.
// One record in 514 has the length of whole cells by chance, so a few of them count only beside a connection
// that is surely Tor's, or if they are most of the capture.
func torConnections(connections []*connection) (tor []*connection) {
	anySure, balance := false, 0
	for _, c := range connections {
		if likely, sure := c.carriesCells(); likely || sure {
			tor, anySure, balance = append(tor, c), anySure || sure, balance+c.bytes
		} else {
			balance -= c.bytes
		}
	}
	if !anySure && balance < 0 {
		return nil
	}
	return tor
}

// A fit says how well the records of a stream fit cells.
type fit struct {
	records, whole int
	rest           int // bytes of an unfinished cell at the end
}

// has reports whether at least so many records hold whole cells, and at least one in every few.
func (f fit) has(least, every int) bool { return f.whole >= least && f.whole*every >= f.records }

func (c *connection) carriesCells() (likely, sure bool) {
	if c.flow.udp || !c.streams[0].mayBeTLS() && !c.streams[1].mayBeTLS() {
		return false, false
	}
	a, b := c.streams[0].fit(c.overhead), c.streams[1].fit(c.overhead)
	both := fit{a.records + b.records, a.whole + b.whole, a.rest + b.rest}
	sure = a.has(8, 2) || b.has(8, 2) || both.whole >= 4 && (a.has(1, 4) && b.whole > 0 || b.has(1, 4) && a.whole > 0)
	return both.has(1, 2) || a.has(2, 3) || b.has(2, 3) || both.records > 0 && both.rest == 0, sure
}

func (s *stream) fit(overhead int) (f fit) {
	mostRecords := 1
	if s.bursts != nil {
		mostRecords = 3 // with more, any burst would fit
	}
	for _, r := range s.records {
		if r.bare {
			f.rest += r.length
			continue
		}
		f.records, f.rest = f.records+1, f.rest+r.length-overhead
		if recordsIn(r.length, overhead, mostRecords) > 0 {
			f.whole++
		}
	}
	if f.rest %= tlscell.CellSize; f.rest < 0 || s.bursts != nil && f.records > 0 {
		f.rest = 1 // the bursts do not tell
	}
	return f
}

// recordsIn returns the fewest records, up to most, with which a length is whole cells, or 0.
// The length leaves out the first record's header.
func recordsIn(length, overhead, most int) int {
	for n, cells := 1, length-overhead; n <= most && cells >= n*tlscell.CellSize; n, cells = n+1, cells-overhead-tlscell.HeaderSize {
		if cells%tlscell.CellSize == 0 {
			return n
		}
	}
	return 0
}
