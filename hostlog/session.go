package hostlog

import (
	"errors"
	"iter"
	"math"
	"time"
)

// Sessions is a log cut into sessions.
type Sessions struct {
	Cut   Cut
	Users []string // sorted as in a Log
	// Hosts names the hosts of all periods so far. It may grow while Periods runs.
	Hosts []string
	// Periods yields, in time order, each period that has a session. It stops after an error, and then the earlier
	// periods are not the whole log. A caller may keep periods but must not change them. Ranging again gives the same
	// periods; on a cluster that costs another query.
	Periods iter.Seq2[*Period, error]
	// Population is set if the users are a sample of so many. Draws then says, for each, how many were drawn before.
	Population int
	Draws      []uint32
}

// A Period holds the sessions that begin in one stretch of Cut.Length, such as a day.
type Period struct {
	// Index counts periods since 1970 on the clock of Cut.Zone, so that the next period has Index+1.
	Index int64
	// Sessions is sorted by user, then by start. A user has several only if Cut.Gap is set.
	Sessions []Session
}

// A Session is what one user asked for in one period, or between two idle gaps.
type Session struct {
	User       uint32
	Start, End int64   // Unix seconds of the first and the last request
	Visits     []Visit // sorted by host
}

// A Visit sums up a session's requests for one host.
type Visit struct {
	Host        uint32
	Count       uint32
	First, Last uint32 // seconds from the session's start
	Slots       uint32 // bit i is set if one came in the i-th 24th of a period: for days, in hour i
}

// Requests returns the number of requests in s.
func (s *Session) Requests() int {
	n := 0
	for _, v := range s.Visits {
		n += int(v.Count)
	}
	return n
}

// A Cut says where sessions end. The zero Cut gives one session for each user and UTC day.
type Cut struct {
	// Length is that of a period, in whole seconds. Zero means 24 hours.
	Length time.Duration
	// Zone is the clock that periods follow, so that a day runs from midnight to midnight even where it has 23 or 25
	// hours. Nil means UTC.
	Zone *time.Location
	// Gap, if set, ends a session when its user is idle for longer than this, and no longer at the end of a period.
	Gap time.Duration
}

// maxSpan bounds a Cut's durations, so that a Counter can pack times.
const maxSpan = 3 * 366 * 24 * time.Hour

// Validate reports whether c can be used.
func (c Cut) Validate() error {
	switch {
	case c.Length < 0 || c.Length > maxSpan || c.Length%time.Second != 0:
		return errors.New("the session length must be whole seconds, from 1s to three years")
	case c.Gap < 0 || c.Gap > maxSpan || c.Gap%time.Second != 0:
		return errors.New("the idle gap must be whole seconds, from 1s to three years")
	}
	return nil
}

// WithDefaults returns c with its Length and Zone filled in.
func (c Cut) WithDefaults() Cut {
	if c.Length == 0 {
		c.Length = 24 * time.Hour
	}
	if c.Zone == nil {
		c.Zone = time.UTC
	}
	return c
}

// A Clock places Unix times in the periods of a Cut. It remembers the zone's latest offset, which makes it fast on
// nearby times and unsafe for concurrent use.
type Clock struct {
	zone        *time.Location
	length      int64
	from, until int64 // the times for which offset holds
	offset      int64
}

// Clock returns a new clock for c.
func (c Cut) Clock() *Clock {
	c = c.WithDefaults()
	return &Clock{zone: c.Zone, length: int64(c.Length / time.Second)}
}

// Period returns the Index of the period that holds t.
func (c *Clock) Period(t int64) int64 { return floorDiv(c.Local(t), c.length) }

// Local returns what the zone's clocks show at t, as seconds since they showed 1970.
func (c *Clock) Local(t int64) int64 {
	if t < c.from || t >= c.until {
		c.lookUp(t)
	}
	return t + c.offset
}

func (c *Clock) lookUp(t int64) {
	local := time.Unix(t, 0).In(c.zone)
	_, offset := local.Zone()
	c.from, c.until, c.offset = math.MinInt64, math.MaxInt64, int64(offset)
	from, until := local.ZoneBounds()
	if !from.IsZero() {
		c.from = from.Unix()
	}
	if !until.IsZero() {
		c.until = max(until.Unix(), t+1) // Go ends a leap year's last stretch a day early
	}
}

func floorDiv(a, b int64) int64 {
	q := a / b
	if a%b < 0 {
		q--
	}
	return q
}
