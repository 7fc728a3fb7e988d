package grouped

import (
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
)

// Observed returns what a reader of the copy sees, with the true users to score a linker by. A masked host gets a
// number of its own in each session. Hosts have no names. With values, each row also counts as a request for
// its kept values, and as one for those together with its host.
func (l *Log) Observed(withValues bool) *hostlog.Sessions {
	sessions := &hostlog.Sessions{Cut: l.Cut, Users: l.Users}
	sessions.Periods = func(yield func(*hostlog.Period, error) bool) {
		o := observer{log: l, clock: l.Cut.Clock(), numbers: make([]uint32, len(l.Hosts)), masked: map[uint32]uint32{}}
		if withValues {
			o.pairs = map[[2]uint32]uint32{}
		}
		for run := range l.Periods() {
			period := &hostlog.Period{Index: run[0].Period, Sessions: make([]hostlog.Session, len(run))}
			for i := range run {
				period.Sessions[i] = o.observe(&run[i])
			}
			sessions.Hosts = append(sessions.Hosts, make([]string, max(int(o.count)-len(sessions.Hosts), 0))...)
			if !yield(period, nil) {
				return
			}
		}
	}
	return sessions
}

// An observer numbers hosts as they come up. Its lists hold a number plus 1, or 0 for none yet.
type observer struct {
	log     *Log
	clock   *hostlog.Clock
	count   uint32
	numbers []uint32             // by lasting host
	pairs   map[[2]uint32]uint32 // by lasting host, or Masked for any host, and values

	masked       map[uint32]uint32 // by host; it is scratch for one session, as are the next
	visits, sums []hostlog.Visit
	keys         []uint64
}

func (o *observer) number(known uint32) uint32 {
	if known == 0 {
		o.count++
		return o.count
	}
	return known
}

func (o *observer) observe(s *Session) hostlog.Session {
	start, length := s.Time(s.Rows[0]), int64(o.log.Cut.Length/time.Second)
	masked, visits := o.masked, o.visits[:0]
	clear(masked)
	for _, r := range s.Rows {
		at := s.Time(r)
		slot := (o.clock.Local(at) - o.clock.Period(at)*length) * 24 / length
		add := func(number uint32) uint32 {
			visits = append(visits, hostlog.Visit{
				Host: number - 1, Count: r.Count, First: uint32(at - start), Last: uint32(at - start), Slots: 1 << slot,
			})
			return number
		}
		if r.IsMasked() {
			masked[r.Host] = add(o.number(masked[r.Host]))
		} else {
			o.numbers[r.Host] = add(o.number(o.numbers[r.Host]))
		}
		if o.pairs != nil {
			for _, host := range slices.Compact([]uint32{Masked, min(r.Host, Masked)}) {
				pair := [2]uint32{host, r.Values}
				o.pairs[pair] = add(o.number(o.pairs[pair]))
			}
		}
	}
	o.visits = visits
	return hostlog.Session{User: s.User, Start: start, End: s.end(), Visits: o.sumByHost(visits)}
}

// sumByHost returns a new slice. It sorts plain numbers, which is several times as fast as sorting the visits.
func (o *observer) sumByHost(visits []hostlog.Visit) []hostlog.Visit {
	o.keys = o.keys[:0]
	for i, v := range visits {
		o.keys = append(o.keys, uint64(v.Host)<<32|uint64(i))
	}
	slices.Sort(o.keys)
	o.sums = append(o.sums[:0], visits[uint32(o.keys[0])])
	for _, key := range o.keys[1:] {
		if sum, v := &o.sums[len(o.sums)-1], visits[uint32(key)]; sum.Host == v.Host {
			sum.Count, sum.First, sum.Last, sum.Slots = sum.Count+v.Count, min(sum.First, v.First), max(sum.Last, v.Last), sum.Slots|v.Slots
		} else {
			o.sums = append(o.sums, v)
		}
	}
	return slices.Clone(o.sums)
}
