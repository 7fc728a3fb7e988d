// Package remedy makes a log tell less: it drops requests, coarsens hosts and times, and splits users.
// The remedies follow section 6 of Herrmann et al. (2010). Package sanitize measures what they buy.
package remedy

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/internal/prose"
)

// MaxSplit is the most fragments that a user can be split into.
const MaxSplit = 100

// A Remedy is a set of changes to a log. The zero Remedy changes nothing.
type Remedy struct {
	// TimeStep rounds times down. It must divide the length of a session.
	TimeStep time.Duration
	// Domains replaces each host by its registrable domain. The next three fields then speak of domains.
	Domains bool
	// KeepTop keeps only the most popular share of the hosts, and SkipTop drops it. See [DroppedByRank].
	KeepTop, SkipTop float64
	// MinUsers drops the hosts that fewer users than this ask for in the whole log.
	MinUsers int
	// Sample keeps only this share of the requests, at random.
	Sample float64
	// Split deals each user's requests into this many fragments, in the way that SplitBy names.
	Split   int
	SplitBy Strategy
}

// A Strategy is a way to deal requests into fragments.
type Strategy string

// The strategies. None depends on the user, or the fragments' pattern would be a name of its own.
const (
	AtRandom Strategy = "random" // also the default
	ByTime   Strategy = "time"   // a fragment is one of the equal parts of a period
	ByHost   Strategy = "host"   // a fragment holds all requests for some of the hosts
)

// Validate reports whether r can be applied to sessions that are cut this way.
func (r Remedy) Validate(cut hostlog.Cut) error {
	isShare := func(x float64) bool { return x >= 0 && x <= 1 }
	length := cut.WithDefaults().Length
	switch {
	case r.TimeStep < 0 || r.TimeStep%time.Second != 0 || r.TimeStep > 0 && length%r.TimeStep != 0:
		return fmt.Errorf("the time step must be whole seconds that divide the session length, "+
			"and %s does not divide %s; choose another --time-step",
			prose.Duration(r.TimeStep), prose.Duration(length))
	case !isShare(r.KeepTop) || !isShare(r.SkipTop) || !isShare(r.Sample):
		return errors.New("a share of hosts or requests must lie between 0 and 1, such as 0.05 for 5%")
	case r.MinUsers < 0:
		return errors.New("the least number of users of a host cannot be negative")
	case r.Split < 0 || r.Split > MaxSplit:
		return errors.New("a user can be split into 1 to 100 fragments")
	case !slices.Contains([]Strategy{"", AtRandom, ByTime, ByHost}, r.SplitBy):
		return errors.New("users are split by random, time or host")
	case r.SplitBy == ByTime && time.Duration(r.Split)*r.TimeStep > length:
		return errors.New("a session has fewer time steps than fragments; split into fewer, or take a finer time step")
	}
	return cut.Validate()
}

// A Treated log has had a remedy applied.
type Treated struct {
	// Log has a user for each fragment: number u of the original has become u*Fragments and the next few.
	Log       *hostlog.Log
	Fragments int
	Cut       hostlog.Cut
}

// Apply returns what is left of the subject's log, which stays as it is. It panics if r is not valid.
func (s *Subject) Apply(r Remedy, cut hostlog.Cut, seed uint64) *Treated {
	if err := r.Validate(cut); err != nil {
		panic("remedy: " + err.Error())
	}
	cut = cut.WithDefaults()
	hosts, random := s.hostsUnder(r), rand.New(rand.NewPCG(seed, 0))
	remaining := hosts.remaining(r)
	out := &hostlog.Log{Users: s.users, Hosts: hosts.names, Requests: make([]hostlog.Request, 0, min(sum(remaining), len(s.requests)))}
	for _, request := range s.requests {
		request.Host = hosts.numbers[request.Host]
		if remaining[request.Host] > 0 && (r.Sample == 0 || random.Float64() < r.Sample) {
			out.Requests = append(out.Requests, request)
		}
	}
	if r.TimeStep > time.Second {
		roundTimes(out.Requests, hostlog.Cut{Length: r.TimeStep, Zone: cut.Zone})
	}
	if r.Split > 1 {
		r.split(out, cut, random)
	}
	return &Treated{Log: out, Fragments: max(r.Split, 1), Cut: cut}
}

// Sessions cuts each fragment into sessions, and puts them under the user that the fragment came from.
func (t *Treated) Sessions() *hostlog.Sessions {
	fragments := t.Log.Sessions(t.Cut)
	if t.Fragments == 1 {
		return fragments
	}
	owners := &hostlog.Sessions{Cut: fragments.Cut, Hosts: fragments.Hosts}
	for names := range slices.Chunk(fragments.Users, t.Fragments) {
		owners.Users = append(owners.Users, names[0])
	}
	owners.Periods = func(yield func(*hostlog.Period, error) bool) {
		for period, err := range fragments.Periods {
			if err != nil {
				yield(nil, err)
				return
			}
			owned := &hostlog.Period{Index: period.Index, Sessions: slices.Clone(period.Sessions)}
			for i := range owned.Sessions {
				owned.Sessions[i].User /= uint32(t.Fragments)
			}
			if !yield(owned, nil) {
				return
			}
		}
	}
	return owners
}

// roundTimes moves each request to the start of its period.
func roundTimes(requests []hostlog.Request, steps hostlog.Cut) {
	clock, step := steps.Clock(), int64(steps.Length/time.Second)
	for i := range requests {
		t := requests[i].Time
		local := clock.Period(t) * step
		start := t - (clock.Local(t) - local)
		if clock.Local(start) != local { // the clocks were changed in between
			start += local - clock.Local(start)
			if clock.Local(start) != local { // and never showed that time
				changed, _ := time.Unix(t, 0).In(steps.Zone).ZoneBounds()
				start = changed.Unix()
			}
		}
		requests[i].Time = start
	}
}

func (r Remedy) split(log *hostlog.Log, cut hostlog.Cut, random *rand.Rand) {
	var fragmentOf func(hostlog.Request) int
	switch r.SplitBy {
	case AtRandom, "":
		fragmentOf = func(hostlog.Request) int { return random.IntN(r.Split) }
	case ByTime:
		clock, length := cut.Clock(), int64(cut.Length/time.Second)
		fragmentOf = func(request hostlog.Request) int {
			return int((clock.Local(request.Time) - clock.Period(request.Time)*length) * int64(r.Split) / length)
		}
	case ByHost:
		fragments := make([]int, len(log.Hosts))
		for host := range fragments {
			fragments[host] = random.IntN(r.Split)
		}
		fragmentOf = func(request hostlog.Request) int { return fragments[request.Host] }
	}
	for i, request := range log.Requests {
		log.Requests[i].User = request.User*uint32(r.Split) + uint32(fragmentOf(request))
	}
	users := make([]string, 0, len(log.Users)*r.Split)
	for _, name := range log.Users {
		users = append(users, slices.Repeat([]string{name}, r.Split)...)
	}
	log.Users = users
}
