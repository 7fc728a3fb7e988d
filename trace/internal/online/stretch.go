package online

import (
	"strconv"
	"time"

	"github.com/telltale-privacy/telltale/internal/prose"
)

// A Stretch is a part of a stream: a number of traces, or else a length of collection time.
type Stretch struct {
	Traces int
	Time   time.Duration
}

// String returns the number or the duration.
func (s Stretch) String() string {
	if s.Time > 0 {
		return prose.Duration(s.Time)
	}
	return strconv.Itoa(s.Traces)
}

// A countdown follows a Stretch from its first trace.
type countdown struct {
	Stretch
	start time.Time
	seen  int
}

// takes reports whether a further trace is still within the stretch.
func (c *countdown) takes(collected time.Time) bool {
	if c.start.IsZero() {
		c.start = collected
	}
	within := c.seen < c.Traces || c.Time > 0 && collected.Sub(c.start) < c.Time
	if within {
		c.seen++
	}
	return within
}
