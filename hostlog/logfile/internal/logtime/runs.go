package logtime

import "time"

// Year-less stamps lie in a leap year, so that every date has one.
const (
	leapYear       = 2000
	leapYearStart  = 946684800
	leapYearLength = 366 * day
	leapDayStart   = 951782400 // of February 29
)

// A run is a stretch of a file's year-less times with no long step in it, and so within one year.
type run struct {
	first, last       int64 // in the file's order
	earliest, latest  int64
	requests          int
	year              int // counts from the file's first line, until the file ends
	hasLeapDay, stray bool
}

// runOf returns the index of the run of the file's next year-less time.
func (c *Calendar) runOf(t int64) int32 {
	if len(c.runs) == c.firstRun || c.runs[len(c.runs)-1].endsBefore(t) {
		c.runs = append(c.runs, run{first: t, earliest: t, latest: t})
	}
	r := &c.runs[len(c.runs)-1]
	r.last, r.earliest, r.latest, r.requests = t, min(r.earliest, t), max(r.latest, t), r.requests+1
	r.hasLeapDay = r.hasLeapDay || t >= leapDayStart && t < leapDayStart+day
	return int32(len(c.runs) - 1)
}

func (r *run) endsBefore(t int64) bool {
	step := max(t-r.last, r.last-t)
	return step > 31*day || step > 2*day && (atEpoch(t) || atEpoch(r.last))
}

// atEpoch reports whether a clock in some zone shows t soon after it starts from zero, at New Year in UTC.
func atEpoch(t int64) bool {
	d := distance(leapYearStart, t)
	return d >= -12*60*60 && d < 15*60*60
}

// distance returns the shorter way around the year from one year-less time to another.
func distance(from, to int64) int64 {
	return (to-from+3*leapYearLength/2)%leapYearLength - leapYearLength/2
}

// isStray reports whether r was logged by a router that had booted without a clock. Such a run is short, and far from
// the runs before and after it, either of which may be nil. changed is when the file was last changed.
func (r *run) isStray(before, after *run, changed time.Time) bool {
	away := func(t int64, days int64) bool { return max(distance(t, r.first), distance(r.first, t)) > days*day }
	switch {
	case r.latest-r.earliest > day:
		return false
	case before != nil && after != nil: // the log goes on where it left off
		pause := distance(before.last, after.first)
		return away(before.last, 2) && pause > -60*60 && pause < 31*day && r.requests <= before.requests+after.requests &&
			(away(before.last, 31) || distance(before.last, r.first) < 0 || distance(r.last, after.first) < 0)
	case !atEpoch(r.first):
		return false
	case before != nil:
		fresh := changed.YearDay() <= 7 || changed.YearDay() >= 365 // the file does end at New Year
		return away(before.last, 2) && r.requests <= before.requests && (!fresh || distance(before.last, r.first) < 0)
	}
	return after != nil && away(after.first, 31) && r.requests <= after.requests
}

// countYears numbers the years of the runs from a file's first on, and returns the indexes of those that are not stray.
// A stray one takes the time at which the clock was set, or else the last before the boot.
func (c *Calendar) countYears(from int, changed time.Time) (sound []int) {
	runs := c.runs[from:]
	var before *run
	for i := range runs {
		r := &runs[i]
		var after *run
		if i+1 < len(runs) {
			after = &runs[i+1]
		}
		if r.stray = r.isStray(before, after, changed); r.stray {
			continue
		}
		if before != nil { // lines may be a little out of order, even at New Year
			if r.year = before.year; r.first-before.last < -183*day {
				r.year++
			} else if r.first-before.last > 335*day {
				r.year--
			}
		}
		before, sound = r, append(sound, from+i)
	}
	t, year := before.last, before.year
	for i := len(runs) - 1; i >= 0; i-- {
		if r := &runs[i]; r.stray {
			r.first, r.year, r.hasLeapDay = t, year, false
			c.clockless += r.requests
		} else {
			t, year = r.first, r.year
		}
	}
	return sound
}
