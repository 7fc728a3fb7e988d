// Package tlscell counts the Tor cells in one direction of a TLS connection, from the lengths of its
// records alone. It decrypts nothing.
package tlscell

import (
	"cmp"
	"encoding/binary"
	"errors"
)

// CellSize is the length of a cell since Tor's link protocol 4.
const CellSize = 514

// HeaderSize is the length of a record's header: its type, version and length.
const HeaderSize = 5

// What encryption adds to the length of a record.
const (
	OverheadTLS13 = 17 // also the inner record type
	OverheadTLS12 = 24 // with AES-GCM: an explicit nonce and a tag
)

const (
	firstRecordType = 20 // change_cipher_spec
	applicationData = 23
	lastRecordType  = 24 // heartbeat
	maxRecordLength = 1<<14 + 2048
)

// errNotTLS says that a stream does not consist of TLS records.
var errNotTLS = errors.New("not a stream of TLS records")

// A Counter follows one direction of a connection, from the start of a record. Records split cells,
// so it carries the bytes of an unfinished cell over to the next record.
// The zero value counts for TLS 1.3. A Counter is not safe for concurrent use.
type Counter struct {
	// Overhead is subtracted from the length of each record. Zero means OverheadTLS13.
	Overhead int

	records Splitter
	carry   int
}

// Feed takes the next bytes of the stream, cut anywhere, and returns how many cells they complete.
// A cell is complete when the record that holds its last byte is. After errNotTLS, Feed keeps failing.
func (c *Counter) Feed(p []byte) (cells int, err error) {
	err = c.records.Feed(p, func(length int) { cells += c.Add(length) })
	return cells, err
}

// Add takes a record of application data by its length, and returns how many cells it completes.
func (c *Counter) Add(length int) (cells int) {
	c.carry += max(length-cmp.Or(c.Overhead, OverheadTLS13), 0)
	cells, c.carry = c.carry/CellSize, c.carry%CellSize
	return cells
}

// Carry returns how many bytes of an unfinished cell have been seen. On a quiet link it is 0.
func (c *Counter) Carry() int { return c.carry }

// Align declares that the next record begins with a new cell. Call it on a quiet link after the
// handshakes, whose messages are not the size of cells.
func (c *Counter) Align() { c.carry = 0 }

// A Splitter finds the records in one direction of a connection. The zero value expects a header.
type Splitter struct {
	header [HeaderSize]byte
	have   int // bytes of header so far
	left   int // bytes of the record's body still to come
}

// Feed takes the next bytes, and calls done with the length of each record of application data that
// they complete.
func (s *Splitter) Feed(p []byte, done func(length int)) error {
	for len(p) > 0 {
		if s.have < HeaderSize {
			n := copy(s.header[s.have:], p)
			if s.have, p = s.have+n, p[n:]; s.have < HeaderSize {
				break
			}
			s.left = s.length()
		}
		if !IsHeader(s.header[:]) {
			return errNotTLS
		}
		p = p[s.Skip(len(p), done):]
	}
	return nil
}

// Skip passes over up to n bytes of the current record's body, and returns how many that was.
func (s *Splitter) Skip(n int, done func(length int)) int {
	if s.have < HeaderSize {
		return 0
	}
	n = min(n, s.left)
	if s.left -= n; s.left == 0 {
		if s.have = 0; s.header[0] == applicationData {
			done(s.length())
		}
	}
	return n
}

func (s *Splitter) length() int { return int(binary.BigEndian.Uint16(s.header[3:])) }

// IsHeader reports whether p begins with a plausible record header.
func IsHeader(p []byte) bool {
	return len(p) >= HeaderSize && p[0] >= firstRecordType && p[0] <= lastRecordType &&
		p[1] == 3 && p[2] <= 4 && binary.BigEndian.Uint16(p[3:]) <= maxRecordLength
}
