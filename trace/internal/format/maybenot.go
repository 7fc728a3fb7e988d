package format

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/column"
	"github.com/telltale-privacy/telltale/trace/internal/record"
)

// maybenotFormat has a file for each visit, with lines of nanoseconds, event and an optional size.
// The event is s (sent) or r (received), followed in defended traces by n (normal) or p (padding).
type maybenotFormat struct{}

func (maybenotFormat) name() string { return "maybenot" }

func (maybenotFormat) recognize(_ string, head []byte) bool {
	return bytes.ContainsAny(head[:min(len(head), 1024)], "srSR") && startsWithCells(head, func(line []byte) bool {
		_, ok := parseMaybenot(line)
		return ok
	})
}

func (maybenotFormat) read(r *reading) error {
	r.file.Naming = record.ClassFolders
	return r.readVisit(maxTextSize, checkText, func(b *batch, data []byte) error {
		t, err := b.parseText(data, quickMaybenot, parseMaybenot)
		if err != nil {
			return err
		}
		if slices.Contains(t.Sizes, 1) { // a line without one
			t.Sizes = nil
		}
		column.SettleSizes(&t.Record, false)
		return b.keepText(t)
	})
}

// quickMaybenot is a quickParser.
func quickMaybenot(data []byte) (cell, int) {
	at, n := leadingDigits(data, 18)
	if n == 0 || len(data) < n+len(",sn,") || data[n] != ',' || data[n+1] != 's' && data[n+1] != 'r' {
		return cell{}, 0
	}
	c := cell{at: time.Duration(at), direction: trace.Incoming, padding: data[n+2] == 'p'}
	if data[n+1] == 's' {
		c.direction = trace.Outgoing
	}
	if n += 2; c.padding || data[n] == 'n' {
		n++
	}
	if data[n] == ',' {
		size, digits := leadingDigits(data[n+1:], 4)
		c.size, n = int32(size), n+1+digits
	}
	if n < len(data) && data[n] == '\n' {
		return c, n + 1
	}
	return cell{}, 0
}

func leadingDigits(data []byte, most int) (value int64, n int) {
	for ; n < min(len(data), most) && data[n]-'0' <= 9; n++ {
		value = 10*value + int64(data[n]-'0')
	}
	return value, n
}

func parseMaybenot(line []byte) (cell, bool) {
	when, event, _ := bytes.Cut(line, []byte(","))
	event, size, _ := bytes.Cut(event, []byte(","))
	if c, ok := maybenotCell(when, event, bytes.TrimSpace(size)); ok {
		return c, true
	}
	fields := firstFields(line)
	return maybenotCell(fields[0], bytes.ToLower(fields[1]), fields[2])
}

func maybenotCell(when, event, size []byte) (c cell, ok bool) {
	switch string(event) {
	case "s", "sn", "sp":
		c.direction = trace.Outgoing
	case "r", "rn", "rp":
		c.direction = trace.Incoming
	default:
		return c, false
	}
	c.padding = event[len(event)-1] == 'p'
	c.size, _, _ = parseSize(size) // it may be missing
	if c.at, ok = parseNanoseconds(when); ok {
		return c, true
	}
	at, err := strconv.ParseFloat(string(when), 64) // a data frame may have made a float of it
	c.at = time.Duration(at)
	return c, err == nil && at == math.Trunc(at) && at >= 0 && at < 1<<62
}
