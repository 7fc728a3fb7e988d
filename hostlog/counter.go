package hostlog

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/hostlog/internal/naming"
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
	latest  []*tally  // by user: saves the map lookup while a user stays in one bin
	sorted  []Request // reused by byUser
	stretch stretch   // of the latest request
	summer  summer
}

type tallyKey struct {
	user uint32
	bin  int64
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

// Add counts requests. Their users may be numbered in any order. It is fastest on 100,000 or more at a time.
func (c *Counter) Add(requests []Request) {
	for run := range slices.Chunk(requests, 1<<17) {
		c.addRun(c.byUser(run))
	}
}

// byUser returns a copy of run in which each user's requests follow one another. Writing to one tally after another
// is faster than to thousands in turn, by more than the copy costs.
func (c *Counter) byUser(run []Request) []Request {
	var users, hosts uint32
	for _, r := range run {
		users, hosts = max(users, r.User+1), max(hosts, r.Host+1)
	}
	c.reserve(users, hosts)
	next, sorted := make([]uint32, users+1), slices.Grow(c.sorted[:0], len(run))[:len(run)]
	for _, r := range run {
		next[r.User+1]++
	}
	for user := range users {
		next[user+1] += next[user]
	}
	for _, r := range run {
		sorted[next[r.User]] = r
		next[r.User]++
	}
	c.sorted = sorted
	return sorted
}

func (c *Counter) addRun(requests []Request) {
	for len(requests) > 0 {
		first := requests[0]
		if !c.stretch.holds(first.Time) {
			c.stretch = c.stretchOf(first.Time)
		}
		s, n := c.stretch, 1
		for n < len(requests) && requests[n].User == first.User && s.holds(requests[n].Time) {
			n++
		}
		t := c.latest[first.User]
		if t == nil || t.base != s.bin*c.width {
			t = c.tally(first, s.bin)
		}
		c.mark(t, requests[:n], s.slot)
		requests = requests[n:]
	}
}

// A stretch of Unix time lies in one bin and in one 24th of a period.
type stretch struct {
	from, until int64
	bin         int64
	slot        uint32
}

func (s stretch) holds(t int64) bool { return uint64(t-s.from) < uint64(s.until-s.from) }

func (c *Counter) stretchOf(t int64) stretch {
	local, length := c.clock.Local(t), c.clock.length
	period := floorDiv(local, length)
	slot := (local - period*length) * 24 / length
	begins := func(slot int64) int64 { return period*length + (slot*length+23)/24 - c.clock.offset }
	s := stretch{max(begins(slot), c.clock.from), min(begins(slot+1), c.clock.until), period, uint32(slot)}
	if c.cut.Gap > 0 {
		s.bin = floorDiv(t, c.width)
		s.from, s.until = max(s.from, s.bin*c.width), min(s.until, (s.bin+1)*c.width)
	}
	return s
}

// mark adds requests to a tally. It lets pending grow to a few times the tally's hosts, and from there on sums it up.
func (c *Counter) mark(t *tally, requests []Request, slot uint32) {
	if len(t.pending)+len(requests) > cap(t.pending) {
		if len(t.pending) >= max(4*len(t.visits), 64) {
			c.sumUp(t)
		}
		t.pending = slices.Grow(t.pending, len(requests))
	}
	marks := t.pending[len(t.pending):][:len(requests)]
	origin, start, end := t.origin(), t.start, t.end
	for i, r := range requests {
		marks[i] = mark{r.Host, uint32(r.Time-origin)<<slotBits | slot}
		start, end = min(start, r.Time), max(end, r.Time)
	}
	t.pending, t.start, t.end = t.pending[:len(t.pending)+len(marks)], start, end
}

func (c *Counter) reserve(users, hosts uint32) {
	c.latest = append(c.latest, make([]*tally, max(int(users)-len(c.latest), 0))...)
	c.summer.places = append(c.summer.places, make([]uint32, max(int(hosts)-len(c.summer.places), 0))...)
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

func (c *Counter) sumUp(t *tally) {
	c.summer.reset()
	c.summer.add(t, 0)
	t.visits, t.pending = append(t.visits[:0], c.summer.visits...), t.pending[:0]
}

// Sessions returns what was counted, given the names behind the requests' numbers. It uses up the Counter.
func (c *Counter) Sessions(users, hosts []string) *Sessions {
	users = slices.Clone(users)
	rank := naming.SortUsers(users)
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
	for _, s := range sum(runs, len(c.summer.places)) {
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
