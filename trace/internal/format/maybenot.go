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
		t, err := b.parseText(data, nil, parseMaybenot)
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
