package gwf

import (
	"bytes"
	"time"

	"github.com/telltale-privacy/telltale/internal/seconds"
	"github.com/telltale-privacy/telltale/trace"
)

const (
	relayBeginDir = 13 // the relay command that opens a directory fetch
	shortestCell  = len("[0,1,0,3,0]")
)

// A cell is one [time, side, op, cell_cmd, relay_cmd] of an event.
type cell struct {
	at        time.Duration
	direction int8
	directory bool
}

// parseCells fills in t's cells from a JSON array of them.
func parseCells(array []byte, t *trace.Trace) error {
	rest, ok := expect(array, '[')
	if !ok {
		return ErrMalformed
	}
	if string(rest) == "]" {
		return ErrEmpty
	}
	n := bytes.Count(rest, []byte("["))
	if n == 0 || n > len(rest)/shortestCell {
		return ErrMalformed
	}
	directions, times := make([]int8, n), make([]time.Duration, n)
	var (
		c         cell
		previous  []byte // c as it was written, with its comma
		directory bool
	)
	for i := range n {
		// Cells come in bursts, so most repeat the one before them to the letter.
		if i > 0 && bytes.HasPrefix(rest, previous) {
			rest = rest[len(previous):]
		} else {
			before := rest
			if c, rest, ok = parseCell(rest); ok && i < n-1 {
				rest, ok = expect(rest, ',')
			}
			if !ok {
				return ErrMalformed
			}
			previous, directory = before[:len(before)-len(rest)], directory || c.directory
		}
		directions[i], times[i] = c.direction, c.at
	}
	switch {
	case string(rest) != "]":
		return ErrMalformed
	case directory:
		return ErrDirectory
	}
	t.Directions, t.Times = directions, times
	return nil
}

func parseCell(b []byte) (c cell, rest []byte, ok bool) {
	if b, ok = expect(b, '['); !ok {
		return c, nil, false
	}
	var n int
	if c.at, n = seconds.ParsePrefix(b); n == 0 || n == len(b) || b[n] != ',' {
		n = max(bytes.IndexByte(b, ','), 0) // a sign, an exponent or a space
		if c.at, ok = seconds.Parse(bytes.TrimSpace(b[:n])); !ok {
			return c, nil, false
		}
	}
	b = b[n:]
	var fields [4]int
	for i := range fields {
		if b, ok = expect(b, ','); !ok {
			return c, nil, false
		}
		for n = 0; n < min(len(b), 3) && b[n]-'0' <= 9; n++ {
			fields[i] = fields[i]*10 + int(b[n]-'0')
		}
		if b = b[n:]; n == 0 {
			return c, nil, false
		}
	}
	// The first field is the relay's side, not a direction. Op 0 is from the client, and 1 toward it.
	op, relayCommand := fields[1], fields[3]
	c.direction, c.directory = trace.Outgoing, relayCommand == relayBeginDir
	if op == 1 {
		c.direction = trace.Incoming
	}
	rest, ok = expect(b, ']')
	return c, rest, ok && op <= 1
}

// expect consumes the given byte and any space around it.
func expect(b []byte, want byte) ([]byte, bool) {
	if b = skipSpace(b); len(b) == 0 || b[0] != want {
		return nil, false
	}
	return skipSpace(b[1:]), true
}

func skipSpace(b []byte) []byte {
	for len(b) > 0 && b[0] <= ' ' {
		b = b[1:]
	}
	return b
}
