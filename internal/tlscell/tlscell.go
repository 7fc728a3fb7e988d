// Package tlscell counts the Tor cells in one direction of a TLS connection, from the lengths of its
// records alone. It decrypts nothing.
package tlscell

import (
	"encoding/binary"
	"errors"
)

// CellSize is the length of a cell since Tor's link protocol 4.
const CellSize = 514

// What encryption adds to the length of a record.
const (
	OverheadTLS13 = 17 // also the inner record type
	OverheadTLS12 = 24 // with AES-GCM: an explicit nonce and a tag
)

const (
	headerSize      = 5
	firstRecordType = 20 // change_cipher_spec
	applicationData = 23
	lastRecordType  = 24 // heartbeat
	maxRecordLength = 1<<14 + 2048
)

// ErrNotTLS says that a stream does not consist of TLS records.
var ErrNotTLS = errors.New("not a stream of TLS records")

// A Counter follows one direction of a connection, from the start of a record. Records split cells,
// so it carries the bytes of an unfinished cell over to the next record.
// The zero value counts for TLS 1.3. A Counter is not safe for concurrent use.
type Counter struct {
	// Overhead is subtracted from the length of each record. Zero means OverheadTLS13.
	Overhead int

	header [headerSize]byte
	have   int // bytes of header so far
	left   int // bytes of the record's body still to come
	carry  int
}

// Feed takes the next bytes of the stream, cut anywhere, and returns how many cells they complete.
// A cell is complete when the record that holds its last byte is. After ErrNotTLS, Feed keeps failing.
func (c *Counter) Feed(p []byte) (cells int, err error) {
	for len(p) > 0 {
		if c.have < headerSize {
			n := copy(c.header[c.have:], p)
			if c.have, p = c.have+n, p[n:]; c.have < headerSize {
				break
			}
			c.left = c.length()
		}
		if !IsHeader(c.header[:]) {
			return cells, ErrNotTLS
		}
		n := min(c.left, len(p))
		cells += c.consume(n)
		p = p[n:]
	}
	return cells, nil
}

// Skip passes over n bytes that were not captured. It fails if they reach past the current record,
// because the next header is then lost.
func (c *Counter) Skip(n int) (cells int, ok bool) {
	if c.have < headerSize || n > c.left {
		return 0, n == 0
	}
	return c.consume(n), true
}

// Carry returns how many bytes of an unfinished cell have been seen. On a quiet link it is 0.
func (c *Counter) Carry() int { return c.carry }

// Align declares that the next record begins with a new cell. Call it on a quiet link after the
// handshakes, whose messages are not the size of cells.
func (c *Counter) Align() { c.carry = 0 }

// IsHeader reports whether p begins with a plausible record header.
func IsHeader(p []byte) bool {
	return len(p) >= headerSize && p[0] >= firstRecordType && p[0] <= lastRecordType &&
		p[1] == 3 && p[2] <= 4 && binary.BigEndian.Uint16(p[3:]) <= maxRecordLength
}

func (c *Counter) length() int { return int(binary.BigEndian.Uint16(c.header[3:])) }

func (c *Counter) consume(n int) (cells int) {
	if c.left -= n; c.left > 0 {
		return 0
	}
	c.have = 0
	if c.header[0] != applicationData {
		return 0
	}
	overhead := c.Overhead
	if overhead == 0 {
		overhead = OverheadTLS13
	}
	c.carry += max(c.length()-overhead, 0)
	cells, c.carry = c.carry/CellSize, c.carry%CellSize
	return cells
}
