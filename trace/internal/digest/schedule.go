package digest

import (
	"time"

	"github.com/telltale-privacy/telltale/trace"
)

// A defense that sends on a fixed schedule gives many visits the same cells, or the same opening.
const (
	tellingBreaks = 8 // in all, or one in so many bursts
	evenGaps      = 4
	shortSchedule = 300 // a visit with fewer cells may end before its schedule reacts to it
)

// Scheduled reports whether an unpacked trace was sent at two fixed rates, and so equals any other of its length.
func Scheduled(t trace.Trace) bool {
	const leastCells = 100 // a short page is regular by itself
	if t.Len() < leastCells || irregular(t.Directions) {
		return false
	}
	if t.Times == nil {
		return true
	}
	scheduled, _ := clocked(t, t.Len())
	return scheduled
}

// irregular reports whether the directions could not come from two fixed rates. Those give bursts that differ
// from the last one in their direction by a cell at most, but for a few breaks where the schedule starts and ends.
func irregular(directions []int8) bool {
	var last [2]int
	bursts, breaks := 0, 0
	for start, i := 0, 1; i < len(directions) && breaks < tellingBreaks; i++ {
		if directions[i] == directions[start] {
			continue
		}
		burst, previous := i-start, &last[uint8(directions[start])>>7]
		if bursts++; *previous > 0 && max(burst-*previous, *previous-burst) > 1 {
			breaks++
		}
		start, *previous = i, burst
	}
	return breaks == tellingBreaks || breaks*tellingBreaks > bursts
}

// clocked reports whether, for most of the time of the first n cells, those of one direction come at about the same gap as the one before.
// steady says that each direction keeps its first gap throughout, so that the cells tell nothing but their number.
func clocked(t trace.Trace, n int) (clocked, steady bool) {
	var sides [2]struct {
		cells, even                 int
		at, gap, firstGap, evenTime time.Duration
	}
	steady = true
	for i, direction := range t.Directions[:n] {
		s := &sides[uint8(direction)>>7]
		gap := t.Times[i] - s.at
		if s.cells++; s.cells == 2 {
			s.firstGap = gap
		}
		if gap > 0 && alike(gap, s.gap) {
			s.even, s.evenTime = s.even+1, s.evenTime+gap
		}
		s.at, s.gap, steady = t.Times[i], gap, steady && (s.cells < 2 || alike(gap, s.firstGap))
	}
	for _, s := range sides {
		clocked = clocked || s.even >= evenGaps && 2*s.evenTime > t.Times[n-1]
	}
	return clocked, steady
}

// alike allows for a rate that drifts, and for times that were rounded.
func alike(a, b time.Duration) bool { return (a - b).Abs() <= a/100+timeStep }
