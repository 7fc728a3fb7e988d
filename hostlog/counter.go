package hostlog

import (
	"cmp"
	"maps"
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
	summer  summer
}

type tallyKey struct {
	user uint32
	bin  int64
}

// A tally is one user's requests in one bin. They pile up in pending, and are summed into visits in bulk.
// That touches far less memory than a hash table of pairs would.
type tally struct {
	pending    []mark
	base       int64 // the start of the bin, on the clock that cuts bins
	start, end int64
	visits     []Visit // First and Last count from origin
	user       uint32
}

// origin returns a time before any request of the tally, whatever the zone's offset.
func (t *tally) origin() int64 { return t.base - 2*secondsPerDay }

// A mark is a request in a tally: its host, and its seconds since the origin above its 24th of the period.
type mark struct{ host, when uint32 }

const slotBits = 5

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
	var users, hosts uint32
	for _, r := range requests {
		users, hosts = max(users, r.User+1), max(hosts, r.Host+1)
	}
	c.reserve(users, hosts)

	var position int64
	var slot uint32
	now, length := int64(math.MinInt64), c.clock.length
	for _, r := range requests {
		if r.Time != now {
			now, position = r.Time, c.clock.Local(r.Time)
			slot = uint32((position - floorDiv(position, length)*length) * 24 / length)
			if c.cut.Gap > 0 {
				position = now
			}
		}
		t := c.latest[r.User]
		if t == nil || uint64(position-t.base) >= uint64(c.width) {
			t = c.tally(r, floorDiv(position, c.width))
		}
		if len(t.pending) == cap(t.pending) {
			c.makeRoom(t)
		}
		t.pending = append(t.pending, mark{r.Host, uint32(now-t.origin())<<slotBits | slot})
		t.start, t.end = min(t.start, now), max(t.end, now)
	}
}

func (c *Counter) reserve(users, hosts uint32) {
	c.latest = append(c.latest, make([]*tally, max(int(users)-len(c.latest), 0))...)
	c.summer.seen = append(c.summer.seen, make([]uint32, max(int(hosts)-len(c.summer.seen), 0))...)
}

func (c *Counter) tally(r Request, bin int64) *tally {
	key := tallyKey{r.User, bin}
	t := c.tallies[key]
	if t == nil {
		t = &tally{user: r.User, base: bin * c.width, start: r.Time, end: r.Time}
		c.tallies[key] = t
		// In a log that is in time order, the user's previous tally is now complete and needs no room to grow.
		if previous := c.latest[r.User]; previous != nil && len(previous.pending) > 0 {
			c.sumUp(previous)
			t.pending, previous.pending = previous.pending, nil
		}
	}
	c.latest[r.User] = t
	return t
}

// makeRoom lets pending grow to a few times the tally's hosts, and from there on sums it up.
func (c *Counter) makeRoom(t *tally) {
	if len(t.pending) < max(4*len(t.visits), 64) {
		t.pending = slices.Grow(t.pending, len(t.pending)+8)
		return
	}
	c.sumUp(t)
}

func (c *Counter) sumUp(t *tally) {
	c.summer.visits = c.summer.visits[:0]
	c.summer.add(t, 0)
	t.visits, t.pending = append(t.visits[:0], c.summer.visits...), t.pending[:0]
}

// A summer adds tallies up into one visit for each host.
type summer struct {
	visits []Visit
	// seen holds, by host, a position in visits. It is never cleared: a stale position holds another host.
	seen []uint32
}

// add includes a tally, with shift added to its times.
func (s *summer) add(t *tally, shift uint32) {
	for _, v := range t.visits {
		s.include(v.Host, v.Count, v.First+shift, v.Last+shift, v.Slots)
	}
	for _, m := range t.pending {
		at := m.when>>slotBits + shift
		s.include(m.host, 1, at, at, 1<<(m.when%(1<<slotBits)))
	}
}

func (s *summer) include(host, count, first, last, slots uint32) {
	if i := int(s.seen[host]); i < len(s.visits) && s.visits[i].Host == host {
		v := &s.visits[i]
		v.Count, v.First, v.Last, v.Slots = v.Count+count, min(v.First, first), max(v.Last, last), v.Slots|slots
		return
	}
	s.seen[host] = uint32(len(s.visits))
	s.visits = append(s.visits, Visit{host, count, first, last, slots})
}

// Sessions returns what was counted, given the names behind the requests' numbers. It uses up the Counter.
func (c *Counter) Sessions(users, hosts []string) *Sessions {
	users = slices.Clone(users)
	rank := SortUsers(users)
	for _, t := range c.tallies {
		t.user = rank[t.user]
	}
	periods := c.take(math.MaxInt64)
	*c = Counter{cut: c.cut}
	return &Sessions{Cut: c.cut, Users: users, Hosts: hosts, Periods: func(yield func(*Period, error) bool) {
		for _, p := range periods {
			if !yield(p, nil) {
				return
			}
		}
	}}
}

// take removes and returns the periods before the given one. It stops early at one with a session that reaches that far.
func (c *Counter) take(before int64) []*Period {
	runs, limit := c.join(), before
	for _, run := range runs {
		if c.clock.Period(run[len(run)-1].end) >= before {
			limit = min(limit, c.clock.Period(run[0].start))
		}
	}
	runs = slices.DeleteFunc(runs, func(run []*tally) bool { return c.clock.Period(run[0].start) >= limit })
	if len(runs) == 0 {
		return nil
	}

	byIndex := map[int64]*Period{}
	for _, s := range sum(runs, len(c.summer.seen)) {
		index := c.clock.Period(s.Start)
		if byIndex[index] == nil {
			byIndex[index] = &Period{Index: index}
		}
		byIndex[index].Sessions = append(byIndex[index].Sessions, s)
	}
	maps.DeleteFunc(c.tallies, func(_ tallyKey, t *tally) bool { return t.pending == nil && t.visits == nil })
	return slices.SortedFunc(maps.Values(byIndex), func(a, b *Period) int { return cmp.Compare(a.Index, b.Index) })
}

// join returns the tallies of each session, sorted by user and start.
func (c *Counter) join() [][]*tally {
	tallies := slices.Collect(maps.Values(c.tallies))
	slices.SortFunc(tallies, func(a, b *tally) int {
		if a.user != b.user {
			return cmp.Compare(a.user, b.user)
		}
		return cmp.Compare(a.start, b.start)
	})

	var sessions [][]*tally
	first := 0
	for i, t := range tallies {
		if i+1 == len(tallies) || c.cut.Gap == 0 || tallies[i+1].user != t.user || tallies[i+1].start-t.end > c.width {
			sessions, first = append(sessions, tallies[first:i+1]), i+1
		}
	}
	return sessions
}

// sum turns each run of tallies into a session, on all cores, and empties the tallies.
func sum(runs [][]*tally, hosts int) []Session {
	sessions := make([]Session, len(runs))
	share := len(runs)/runtime.GOMAXPROCS(0) + 1
	var workers sync.WaitGroup
	for from := 0; from < len(runs); from += share {
		workers.Go(func() {
			s := summer{seen: make([]uint32, hosts)}
			var keys []uint64
			for i := from; i < min(from+share, len(runs)); i++ {
				first, last := runs[i][0], runs[i][len(runs[i])-1]
				s.visits = s.visits[:0]
				for _, t := range runs[i] {
					s.add(t, uint32(t.origin()-first.start))
					t.pending, t.visits = nil, nil
				}
				// Sorting plain numbers is much faster than sorting with a comparison function.
				keys = keys[:0]
				for j, v := range s.visits {
					keys = append(keys, uint64(v.Host)<<32|uint64(j))
				}
				slices.Sort(keys)
				sessions[i] = Session{User: first.user, Start: first.start, End: last.end, Visits: make([]Visit, len(keys))}
				for j, key := range keys {
					sessions[i].Visits[j] = s.visits[uint32(key)]
				}
			}
		})
	}
	workers.Wait()
	return sessions
}
