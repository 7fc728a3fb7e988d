package hostlog

import (
	"cmp"
	"math"
	"runtime"
	"slices"
	"sync"
	"time"
)

// A Counter cuts requests into sessions. They may come in any order, and its memory follows the number of distinct
// (session, host) pairs. It is not safe for concurrent use.
//
// Requests fall into bins of time. Without an idle gap, a bin is a period. With one, a bin is as long as the gap,
// so that no session ends inside it, and neighboring bins are joined once all requests are known.
type Counter struct {
	cut     Cut
	clock   *Clock
	width   int64 // of a bin, in seconds
	tallies map[tallyKey]*tally
	latest  []*tally // by user: saves the map lookup while a user stays in one bin
	// seen is scratch for merge. By host, it holds a position in a tally's visits, which may be left from another tally.
	seen []uint32
}

type tallyKey struct {
	user uint32
	bin  int64
}

// A tally is one user's requests in one bin. Each is appended as a visit of its own, and repeats are merged when
// the slice is full. That touches far less memory than a hash table of pairs would.
type tally struct {
	visits     []Visit // First and Last count from origin
	base       int64   // the start of the bin, on the clock that cuts bins
	origin     int64   // a time before any request of the bin
	start, end int64
	user       uint32
}

const secondsPerDay = 24 * 60 * 60

// NewCounter returns an empty Counter. It panics if cut is not valid.
func NewCounter(cut Cut) *Counter {
	if err := cut.Validate(); err != nil {
		panic("hostlog: " + err.Error())
	}
	cut = cut.WithDefaults()
	width := int64(cmp.Or(cut.Gap, cut.Length) / time.Second)
	return &Counter{cut: cut, clock: cut.Clock(), width: width, tallies: map[tallyKey]*tally{}}
}

// Add counts requests. Their users may be numbered in any order.
func (c *Counter) Add(requests []Request) {
	var position int64
	var slots uint32
	now, length := int64(math.MinInt64), c.clock.length
	for _, r := range requests {
		if r.Time != now {
			now, position = r.Time, c.clock.Local(r.Time)
			slots = 1 << ((position - floorDiv(position, length)*length) * 24 / length)
			if c.cut.Gap > 0 {
				position = now
			}
		}
		if int(r.User) >= len(c.latest) {
			c.latest = append(c.latest, make([]*tally, int(r.User)+1-len(c.latest))...)
		}
		if int(r.Host) >= len(c.seen) {
			c.seen = append(c.seen, make([]uint32, int(r.Host)+1-len(c.seen))...)
		}
		t := c.latest[r.User]
		if t == nil || uint64(position-t.base) >= uint64(c.width) {
			t = c.tally(r, floorDiv(position, c.width))
		}
		if len(t.visits) == cap(t.visits) {
			t.visits = merge(t.visits, c.seen)
			t.visits = slices.Grow(t.visits, len(t.visits)+4)
		}
		at := uint32(now - t.origin)
		t.visits = append(t.visits, Visit{Host: r.Host, Count: 1, First: at, Last: at, Slots: slots})
		t.start, t.end = min(t.start, now), max(t.end, now)
	}
}

func (c *Counter) tally(r Request, bin int64) *tally {
	key := tallyKey{r.User, bin}
	t := c.tallies[key]
	if t == nil {
		base := bin * c.width
		t = &tally{user: r.User, base: base, origin: base - 2*secondsPerDay, start: r.Time, end: r.Time}
		c.tallies[key] = t
	}
	c.latest[r.User] = t
	return t
}

// merge joins the visits of each host, in place. seen must have room for every host, and may hold anything.
func merge(visits []Visit, seen []uint32) []Visit {
	merged := visits[:0]
	for _, v := range visits {
		if i := int(seen[v.Host]); i < len(merged) && merged[i].Host == v.Host {
			m := &merged[i]
			m.Count, m.First, m.Last, m.Slots = m.Count+v.Count, min(m.First, v.First), max(m.Last, v.Last), m.Slots|v.Slots
		} else {
			seen[v.Host] = uint32(len(merged))
			merged = append(merged, v)
		}
	}
	return merged
}

// Sessions returns what was counted, given the names behind the requests' numbers. It uses up the Counter.
func (c *Counter) Sessions(users, hosts []string) *Sessions {
	users = slices.Clone(users)
	sessions := c.join(SortUsers(users))
	tidy(sessions, len(c.seen))

	byIndex := map[int64]*Period{}
	var periods []*Period
	for _, s := range sessions {
		index := c.clock.Period(s.Start)
		if byIndex[index] == nil {
			byIndex[index] = &Period{Index: index}
			periods = append(periods, byIndex[index])
		}
		byIndex[index].Sessions = append(byIndex[index].Sessions, s)
	}
	slices.SortFunc(periods, func(a, b *Period) int { return cmp.Compare(a.Index, b.Index) })

	return &Sessions{Cut: c.cut, Users: users, Hosts: hosts, Periods: func(yield func(*Period, error) bool) {
		for _, p := range periods {
			if !yield(p, nil) {
				return
			}
		}
	}}
}

// join turns the tallies into sessions, sorted by user and start. Their visits are yet to be merged.
func (c *Counter) join(rank []uint32) []Session {
	tallies := make([]*tally, 0, len(c.tallies))
	for _, t := range c.tallies {
		t.user = rank[t.user]
		tallies = append(tallies, t)
	}
	c.tallies, c.latest = nil, nil
	slices.SortFunc(tallies, func(a, b *tally) int {
		return cmp.Or(cmp.Compare(a.user, b.user), cmp.Compare(a.start, b.start))
	})

	sessions := make([]Session, 0, len(tallies))
	var s *Session
	for _, t := range tallies {
		if s == nil || s.User != t.user || c.cut.Gap == 0 || t.start-s.End > c.width {
			sessions = append(sessions, Session{User: t.user, Start: t.start})
			s = &sessions[len(sessions)-1]
		}
		for i := range t.visits {
			t.visits[i].First += uint32(t.origin - s.Start)
			t.visits[i].Last += uint32(t.origin - s.Start)
		}
		if s.Visits == nil {
			s.Visits = t.visits
		} else {
			s.Visits = append(s.Visits, t.visits...)
		}
		s.End, t.visits = t.end, nil
	}
	return sessions
}

// tidy merges and sorts the visits of each session, on all cores.
func tidy(sessions []Session, hosts int) {
	var group sync.WaitGroup
	for part := range slices.Chunk(sessions, len(sessions)/runtime.GOMAXPROCS(0)+1) {
		group.Go(func() {
			seen := make([]uint32, hosts)
			var keys []uint64
			for i := range part {
				visits := merge(part[i].Visits, seen)
				// Sorting plain numbers is three times as fast as sorting with a comparison function.
				keys = keys[:0]
				for j, v := range visits {
					keys = append(keys, uint64(v.Host)<<32|uint64(j))
				}
				slices.Sort(keys)
				part[i].Visits = make([]Visit, len(keys))
				for j, key := range keys {
					part[i].Visits[j] = visits[uint32(key)]
				}
			}
		})
	}
	group.Wait()
}
