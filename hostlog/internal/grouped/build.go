package grouped

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/naming"
	"github.com/telltale-privacy/telltale/internal/splitmix"
)

// A Builder groups requests that come in any order.
type Builder struct {
	cut     hostlog.Cut
	step    time.Duration
	clock   *hostlog.Clock
	rounder *rounder
	periods map[userPeriod]*Session
	latest  []*Session // by user, which saves most look-ups
	hours   map[int64]int
}

type userPeriod struct {
	user   uint32
	period int64
}

// NewBuilder returns a builder that rounds times down to step, which must divide the length of a period.
func NewBuilder(cut hostlog.Cut, step time.Duration) *Builder {
	cut, step = cut.WithDefaults(), max(step, time.Second)
	return &Builder{
		cut: cut, step: step, clock: cut.Clock(), rounder: newRounder(step, cut.Zone),
		periods: map[userPeriod]*Session{}, hours: map[int64]int{},
	}
}

// Add counts requests. Values is nil, or holds for each request its place in Log.Values.
func (b *Builder) Add(requests []hostlog.Request, values []uint32) {
	for i, request := range requests {
		at := b.rounder.round(request.Time)
		s := b.session(request.User, b.clock.Period(at))
		row := Row{Seconds: uint32(at - s.Origin), Host: request.Host, Count: 1}
		if values != nil {
			row.Values = values[i]
		}
		s.add(row)
	}
	hours := hostlog.Cut{Length: time.Hour, Zone: b.cut.Zone}.Clock()
	for len(requests) > 0 {
		hour, n := hours.Period(requests[0].Time), 1
		for n < len(requests) && hours.Period(requests[n].Time) == hour {
			n++
		}
		b.hours[hour], requests = b.hours[hour]+n, requests[n:]
	}
}

// FromSessions groups a log that has no idle gap by whole periods, which takes no single requests.
func FromSessions(sessions *hostlog.Sessions) (*Log, error) {
	b := NewBuilder(sessions.Cut, sessions.Cut.WithDefaults().Length)
	for period, err := range sessions.Periods {
		if err != nil {
			return nil, err
		}
		for _, s := range period.Sessions {
			own := b.session(s.User, period.Index)
			for _, v := range s.Visits {
				own.Rows = append(own.Rows, Row{Seconds: uint32(b.rounder.round(s.Start) - own.Origin), Host: v.Host, Count: v.Count})
			}
		}
	}
	return b.Log(sessions.Users, sessions.Hosts), nil
}

func (b *Builder) session(user uint32, period int64) *Session {
	if int(user) >= len(b.latest) {
		b.latest = append(b.latest, make([]*Session, int(user)+1-len(b.latest))...)
	}
	previous := b.latest[user]
	if previous != nil && previous.Period == period {
		return previous
	}
	s := b.periods[userPeriod{user, period}]
	if s == nil {
		const beforeAnyZone = 2 * 24 * 60 * 60
		s = &Session{User: user, Period: period, Origin: period*int64(b.cut.Length/time.Second) - beforeAnyZone}
		b.periods[userPeriod{user, period}] = s
		if previous != nil { // in a log that is in time order, it is complete, and its room can be used again
			previous.Rows, s.Rows = slices.Clone(merge(previous.Rows)), previous.Rows[:0]
		}
	}
	b.latest[user] = s
	return s
}

// add lets rows pile up, and merges them when they have filled their room.
func (s *Session) add(row Row) {
	const recent = 8 // a page's requests repeat a few hosts
	for i := len(s.Rows) - 1; i >= max(len(s.Rows)-recent, 0); i-- {
		if r := &s.Rows[i]; r.Host == row.Host && r.Seconds == row.Seconds && r.Values == row.Values {
			r.Count++
			return
		}
	}
	if len(s.Rows) == cap(s.Rows) && len(s.Rows) >= 64 {
		s.Rows = merge(s.Rows)
		s.Rows = slices.Grow(s.Rows, len(s.Rows)/2)
	}
	s.Rows = append(s.Rows, row)
}

// Log returns what was counted, given the names behind the requests' numbers. It uses up the builder.
func (b *Builder) Log(users, hosts []string) *Log {
	l := &Log{Cut: b.cut, TimeStep: b.step, Users: slices.Clone(users), Hourly: b.hours, Values: [][]string{nil}}
	l.nameHosts(hosts)
	rank := naming.SortUsers(l.Users)
	periods := slices.SortedFunc(maps.Values(b.periods), func(x, y *Session) int {
		return cmp.Or(cmp.Compare(x.User, y.User), cmp.Compare(x.Period, y.Period))
	})
	*b = Builder{}
	for _, p := range periods {
		p.User, p.Rows = rank[p.User], slices.Clone(merge(p.Rows))
		for _, r := range p.Rows {
			l.Popularity[r.Host] += int(r.Count)
			l.digest += l.hashes[r.Host].Mix(uint64(p.User)).Mix(uint64(p.Time(r))) * splitmix.Hash(r.Count)
		}
		if l.Cut.Gap == 0 {
			l.Sessions = append(l.Sessions, *p)
		} else {
			l.cutAtGaps(p)
			p.Rows = nil
		}
	}
	l.Tidy()
	return l
}

// cutAtGaps adds a user's next period to their last session, and begins a new one wherever they were idle.
func (l *Log) cutAtGaps(period *Session) {
	for _, r := range period.Rows {
		at, last := period.Time(r), len(l.Sessions)-1
		if last < 0 || l.Sessions[last].User != period.User || at-l.Sessions[last].end() > int64(l.Cut.Gap/time.Second) {
			l.Sessions, last = append(l.Sessions, Session{User: period.User, Origin: period.Origin}), last+1
		}
		s := &l.Sessions[last]
		r.Seconds = uint32(at - s.Origin)
		s.Rows = append(s.Rows, r)
	}
}

func (s *Session) end() int64 { return s.Time(s.Rows[len(s.Rows)-1]) }

func (l *Log) nameHosts(hosts []string) {
	l.Hosts, l.FirstDomain = slices.Clone(hosts), uint32(len(hosts))
	numbers := map[string]uint32{}
	for _, host := range hosts {
		domain := naming.RegistrableDomain(host)
		if _, ok := numbers[domain]; !ok {
			numbers[domain], l.Hosts = uint32(len(l.Hosts)), append(l.Hosts, domain)
		}
		l.Domain = append(l.Domain, numbers[domain])
	}
	for host, name := range l.Hosts {
		if l.hashes = append(l.hashes, splitmix.Hash(xxhash.Sum64String(name))); host >= len(hosts) {
			l.Domain = append(l.Domain, uint32(host))
		}
	}
	l.Popularity = make([]int, len(l.Hosts))
}
