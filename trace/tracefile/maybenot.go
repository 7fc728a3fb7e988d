package tracefile

import (
	"bytes"
	"math"
	"strconv"
	"time"

	"github.com/telltale-privacy/telltale/trace"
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

func (maybenotFormat) read(r *reading) error { return r.readText(parseMaybenot) }

func parseMaybenot(line []byte) (cell, bool) {
	when, event, _ := bytes.Cut(line, []byte(","))
	event, _, _ = bytes.Cut(event, []byte(","))
	if c, ok := maybenotCell(when, event); ok {
		return c, true
	}
	when, event = firstFields(line)
	return maybenotCell(when, bytes.ToLower(event))
}

func maybenotCell(when, event []byte) (c cell, ok bool) {
	switch string(event) {
	case "s", "sn", "sp":
		c.direction = trace.Outgoing
	case "r", "rn", "rp":
		c.direction = trace.Incoming
	default:
		return c, false
	}
	c.padding = event[len(event)-1] == 'p'
	if c.at, ok = parseNanoseconds(when); ok {
		return c, true
	}
	at, err := strconv.ParseFloat(string(when), 64) // a data frame may have made a float of it
	c.at = time.Duration(at)
	return c, err == nil && at == math.Trunc(at) && at >= 0 && at < 1<<62
}
