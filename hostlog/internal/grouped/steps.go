package grouped

import (
	"iter"
	"maps"
	"math"
	"slices"
)

// Steps yields the rows of each time that s has. It is an iterator itself, which spares each session an allocation.
func (s *Session) Steps(yield func([]Row) bool) {
	eachRun(s.Rows, func(a, b *Row) bool { return a.Seconds == b.Seconds }, yield)
}

// Periods yields the sessions of each period that has any.
func (l *Log) Periods() iter.Seq[[]Session] {
	return func(yield func([]Session) bool) {
		eachRun(l.Sessions, func(a, b *Session) bool { return a.Period == b.Period }, yield)
	}
}

// Stretches yields the sessions of each period, together with those of any later period that they reach into.
// So no time is in two lists. Each is sorted by user, and valid until the next.
func (l *Log) Stretches(yield func([]*Session) bool) {
	var stretch []*Session
	clock, latest := l.Cut.Clock(), int64(math.MinInt64)
	for i := range l.Sessions {
		s := &l.Sessions[i]
		stretch, latest = append(stretch, s), max(latest, s.end())
		if i+1 < len(l.Sessions) && (l.Sessions[i+1].Period == s.Period || l.Sessions[i+1].Period <= clock.Period(latest)) {
			continue
		}
		if slices.SortStableFunc(stretch, func(a, b *Session) int { return int(a.User) - int(b.User) }); !yield(stretch) {
			return
		}
		stretch = stretch[:0]
	}
}

func eachRun[T any](items []T, same func(a, b *T) bool, yield func([]T) bool) {
	for from, to := 0, 1; to <= len(items); to++ {
		if to == len(items) || !same(&items[from], &items[to]) {
			if !yield(items[from:to]) {
				return
			}
			from = to
		}
	}
}

// A Part is the rows that one session has in one time step.
type Part struct {
	Session int // its place in Log.Sessions
	Rows    []Row
}

// Steps yields each time of the copy, in order, with the parts that have it.
func (l *Log) Steps() iter.Seq2[int64, []Part] {
	return func(yield func(int64, []Part) bool) {
		clock, open, first := l.Cut.Clock(), map[int64][]Part{}, 0
		for period := range l.Periods() {
			for i := range period {
				s := &period[i]
				for rows := range s.Steps {
					at := s.Time(rows[0])
					open[at] = append(open[at], Part{first + i, rows})
				}
			}
			first += len(period)
			for _, at := range slices.Sorted(maps.Keys(open)) {
				// With an idle gap, a session may reach into periods whose own sessions are still to come.
				if first < len(l.Sessions) && clock.Period(at) >= l.Sessions[first].Period {
					break
				}
				parts := open[at]
				delete(open, at)
				if !yield(at, parts) {
					return
				}
			}
		}
	}
}
