package grouped

import (
	"iter"
	"maps"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog/internal/scratch"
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

// A calendar lists parts by their time, in lists that it uses over again.
type calendar struct {
	open   map[int64][]Part
	spares [][]Part
}

var calendars scratch.Pool[calendar]

func (c *calendar) add(number int, s *Session) {
	for rows := range s.Steps {
		at := s.Time(rows[0])
		parts := c.open[at]
		if last := len(c.spares) - 1; parts == nil && last >= 0 {
			parts, c.spares = c.spares[last], c.spares[:last]
		}
		c.open[at] = append(parts, Part{number, rows})
	}
}

func (c *calendar) remove(at int64) {
	clear(c.open[at]) // or the pool would hold on to the rows
	c.spares = append(c.spares, c.open[at][:0])
	delete(c.open, at)
}

// Steps yields each time of the copy, in order, with the parts that have it. A user's parts follow one another.
// Each list is valid until the next.
func (l *Log) Steps() iter.Seq2[int64, []Part] {
	return func(yield func(int64, []Part) bool) {
		c, clock, first := calendars.Get(), l.Cut.Clock(), 0
		defer calendars.Put(c)
		c.open = map[int64][]Part{}
		for period := range l.Periods() {
			carried := len(c.open) > 0
			for i := range period {
				c.add(first+i, &period[i])
			}
			first += len(period)
			for _, at := range slices.Sorted(maps.Keys(c.open)) {
				// With an idle gap, a session may reach into periods whose own sessions are still to come.
				if first < len(l.Sessions) && clock.Period(at) >= l.Sessions[first].Period {
					break
				}
				parts := c.open[at]
				if carried {
					slices.SortStableFunc(parts, func(a, b Part) int { return int(l.Sessions[a.Session].User) - int(l.Sessions[b.Session].User) })
				}
				if !yield(at, parts) {
					return
				}
				c.remove(at)
			}
		}
	}
}
