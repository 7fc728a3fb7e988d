package remedy

import (
	"cmp"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/internal/splitmix"
)

// A Treated log has had a remedy applied.
type Treated struct {
	// Log has a user for each fragment: number u of the original has become u*Fragments and the next few.
	Log       *hostlog.Log
	Fragments int
	Cut       hostlog.Cut
}

// Apply returns what is left of the subject's log, which stays as it is. It panics if r is not valid.
//
// Random choices depend on the seed and on the log as a whole, but not on the order of its requests or on the
// names of its hosts. So whoever has only the result cannot repeat the draws to see which user they fit.
func (s *Subject) Apply(r Remedy, cut hostlog.Cut, seed uint64) *Treated {
	if err := r.Validate(cut); err != nil {
		panic("remedy: " + err.Error())
	}
	cut = cut.WithDefaults()
	hosts := s.hostsUnder(r)
	remaining := hosts.remaining(r)
	d := newDealer(r, hosts, remaining, cut, seed)
	steps := newRounder(hostlog.Cut{Length: cmp.Or(r.TimeStep, time.Second), Zone: cut.Zone})
	out := &hostlog.Log{Users: s.users, Hosts: hosts.names}
	if r.Sample == 0 && r.MaxHosts == 0 {
		out.Requests = make([]hostlog.Request, 0, min(sum(remaining), len(s.requests)))
	}
	for _, request := range s.requests {
		request.Host = hosts.numbers[request.Host]
		if remaining[request.Host] == 0 || !d.keeps(request) {
			continue
		}
		rounded := steps.round(request.Time)
		if r.Split > 1 {
			request.User = request.User*uint32(r.Split) + uint32(d.fragmentOf(request, rounded))
		}
		request.Time = rounded
		out.Requests = append(out.Requests, request)
	}
	if r.Split > 1 {
		out.Users = make([]string, 0, len(s.users)*r.Split)
		for _, name := range s.users {
			out.Users = append(out.Users, slices.Repeat([]string{name}, r.Split)...)
		}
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

// The purposes of lots, which must not follow from each other.
const (
	forSamples = iota
	forSplits
	forQueues
)

// lotOfAll returns a lot that depends on every request of the log.
func (t *hostTable) lotOfAll(seed, purpose uint64) splitmix.Hash {
	return sum(t.marks()).Mix(seed).Mix(purpose)
}

// A dealer makes the random choices of a remedy.
type dealer struct {
	Remedy
	clock         *hostlog.Clock
	length        int64           // of a period, in seconds
	marks         []splitmix.Hash // by host
	sample, split splitmix.Hash
	rationer      *rationer // if MaxHosts is set
}

func newDealer(r Remedy, hosts *hostTable, remaining []int, cut hostlog.Cut, seed uint64) *dealer {
	d := &dealer{Remedy: r, clock: cut.Clock(), length: int64(cut.Length / time.Second)}
	if r.Sample > 0 || r.Split > 1 {
		d.marks, d.sample, d.split = hosts.marks(), hosts.lotOfAll(seed, forSamples), hosts.lotOfAll(seed, forSplits)
	}
	if r.MaxHosts > 0 {
		d.rationer = hosts.rationer(r.MaxHosts, remaining, cut, seed)
	}
	return d
}

func (d *dealer) keeps(r hostlog.Request) bool {
	if d.Sample > 0 && d.sample.Mix(uint64(d.marks[r.Host])).Mix(uint64(r.User)).Mix(uint64(r.Time)).Float64() > d.Sample {
		return false
	}
	return d.rationer == nil || d.rationer.keeps(r.Host, userPeriod{r.User, d.clock.Period(r.Time)})
}

func (d *dealer) fragmentOf(r hostlog.Request, rounded int64) int {
	ofHost := d.split.Mix(uint64(d.marks[r.Host]))
	switch d.SplitBy {
	case ByTime:
		return int((d.clock.Local(rounded) - d.clock.Period(rounded)*d.length) * int64(d.Split) / d.length)
	case ByHost:
		return ofHost.IntN(d.Split)
	default:
		return ofHost.Mix(uint64(r.User)).Mix(uint64(r.Time)).IntN(d.Split)
	}
}

// A rounder moves times to the start of their step.
type rounder struct {
	zone          *time.Location
	clock         *hostlog.Clock
	step          int64 // in seconds
	latest, start int64 // a time, and what it became
}

func newRounder(steps hostlog.Cut) *rounder {
	r := &rounder{zone: steps.Zone, clock: steps.Clock(), step: int64(steps.Length / time.Second)}
	r.start = r.startOf(r.latest)
	return r
}

func (r *rounder) round(t int64) int64 {
	if t != r.latest {
		r.latest, r.start = t, r.startOf(t)
	}
	return r.start
}

func (r *rounder) startOf(t int64) int64 {
	local := r.clock.Period(t) * r.step
	start := t - (r.clock.Local(t) - local)
	if r.clock.Local(start) != local { // the clocks were changed in between
		start += local - r.clock.Local(start)
		if r.clock.Local(start) != local { // and never showed that time
			changed, _ := time.Unix(t, 0).In(r.zone).ZoneBounds()
			start = changed.Unix()
		}
	}
	return start
}
