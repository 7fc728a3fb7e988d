// Package linkability measures how far single hosts give users away, as in section 5.3 of Herrmann et al. (2010):
//
//	L(host, user) = the user's share of the host's requests × the share of the user's sessions that have the host.
package linkability

import (
	"context"
	"math/bits"
	"slices"
	"sync/atomic"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/scratch"
	"github.com/telltale-privacy/telltale/internal/parallel"
)

// One pass gives linkability for four session lengths, since a visit knows the 24ths of its period.
const (
	twentyFourth = iota
	quarter
	whole
	double
	scales
)

// pairBudget is the most (user, host) pairs that linkability keeps, at 28 bytes each.
const pairBudget = 6_000_000

// A Tracker gathers what L needs, one period at a time.
type Tracker struct {
	cut      hostlog.Cut
	users    []habits
	requests []int        // by host
	pairs    atomic.Int64 // of a user and a host
	budget   int
	pruned   bool // whether pairs were dropped to stay within the budget
}

// habits are one user's hosts.
type habits struct {
	usage         // over all hosts
	hosts []usage // sorted
}

// A usage counts a user's requests for a host, and the sessions that have any.
type usage struct {
	host, requests uint32
	sessions       [scales]uint32
	lastDouble     uint32 // the low bits of the latest double period
}

func (u *usage) count(requests, slots uint32, period int64) {
	if u.requests == 0 || u.lastDouble != uint32(period>>1) {
		u.sessions[double]++
	}
	u.requests, u.lastDouble = u.requests+requests, uint32(period>>1)
	u.sessions[whole]++
	u.sessions[twentyFourth] += uint32(bits.OnesCount32(slots))
	// Gather each quarter's six bits in its lowest.
	slots |= slots>>1 | slots>>2
	u.sessions[quarter] += uint32(bits.OnesCount32((slots | slots>>3) & 0o01010101))
}

// NewTracker returns a tracker for sessions that were cut this way.
func NewTracker(cut hostlog.Cut) *Tracker {
	return &Tracker{cut: cut.WithDefaults(), budget: pairBudget}
}

// length returns the session length of a scale.
func (t *Tracker) length(scale int) time.Duration {
	return [scales]time.Duration{t.cut.Length / 24, t.cut.Length / 4, t.cut.Length, 2 * t.cut.Length}[scale]
}

// Add takes in the next period.
func (t *Tracker) Add(ctx context.Context, period *hostlog.Period) error {
	var byUser [][]hostlog.Session
	for i, s := range period.Sessions {
		if i > 0 && period.Sessions[i-1].User == s.User {
			last := &byUser[len(byUser)-1]
			*last = (*last)[:len(*last)+1]
		} else {
			byUser = append(byUser, period.Sessions[i:i+1])
		}
		t.users = scratch.Extend(t.users, int(s.User)+1)
		for _, v := range s.Visits {
			t.requests = scratch.Extend(t.requests, int(v.Host)+1)
			t.requests[v.Host] += int(v.Count)
		}
	}
	err := parallel.Chunks(ctx, len(byUser), 64, func(from, to int) {
		for _, sessions := range byUser[from:to] {
			for _, s := range sessions {
				h := &t.users[s.User]
				known := len(h.hosts)
				h.add(s.Visits, period.Index)
				t.pairs.Add(int64(len(h.hosts) - known))
			}
		}
	})
	t.prune()
	return err
}

// add merges a session's visits into the hosts, in place and from the back.
func (h *habits) add(visits []hostlog.Visit, period int64) {
	old := len(h.hosts)
	hosts := slices.Grow(h.hosts, len(visits))[:old+len(visits)]
	to, slots := len(hosts), uint32(0)
	for i := len(visits) - 1; i >= 0; i-- {
		v := &visits[i]
		for ; old > 0 && hosts[old-1].host > v.Host; old, to = old-1, to-1 {
			hosts[to-1] = hosts[old-1]
		}
		if to--; old > 0 && hosts[old-1].host == v.Host {
			old--
			hosts[to] = hosts[old]
		} else {
			hosts[to] = usage{host: v.Host}
		}
		hosts[to].count(v.Count, v.Slots, period)
		slots |= v.Slots
	}
	h.hosts = slices.Delete(hosts, old, to) // the room that known hosts did not need
	h.count(1, slots, period)
}

// of returns L for one of a user's hosts, at a scale.
func (t *Tracker) of(h *habits, u *usage, scale int) float64 {
	return float64(u.requests) * float64(u.sessions[scale]) / (float64(t.requests[u.host]) * float64(h.sessions[scale]))
}

// prune keeps each user's most linkable hosts once there are too many pairs. From then on, L is a lower bound.
// Hosts that can still turn out distinctive always stay; each has one user, so they are no more than the log's hosts.
func (t *Tracker) prune() {
	if t.pairs.Load() <= int64(t.budget) {
		return
	}
	keep := max(t.budget/2/len(t.users), 1)
	for i := range t.users {
		h := &t.users[i]
		if len(h.hosts) <= keep {
			continue
		}
		value := func(u usage) float64 {
			return float64(u.requests) * float64(u.sessions[whole]) / float64(t.requests[u.host])
		}
		values := make([]float64, len(h.hosts))
		for j, u := range h.hosts {
			values[j] = -value(u)
		}
		slices.Sort(values)
		bar := -values[keep-1]
		tied := keep - slices.Index(values, -bar) // how many of those at the bar have room
		kept := make([]usage, 0, keep)
		for _, u := range h.hosts {
			if value(u) == bar {
				tied--
			}
			mayBeDistinctive := int(u.requests) == t.requests[u.host] && u.sessions[double]+1 >= h.sessions[double]
			if value(u) > bar || value(u) == bar && tied >= 0 || mayBeDistinctive {
				kept = append(kept, u)
			}
		}
		t.pairs.Add(int64(len(kept) - len(h.hosts)))
		h.hosts, t.pruned = kept, true
	}
}

// A Signature is what stands out about one user's hosts.
type Signature struct {
	User        int
	sessions    [scales]uint32
	highest     [scales]float64 // L
	distinctive [scales]int     // the hosts with L = 1
}

// Highest returns the highest L of the user's hosts.
func (s Signature) Highest() float64 { return s.highest[whole] }

// Signatures returns one for each user who has a session.
func (t *Tracker) Signatures() []Signature {
	all := make([]Signature, len(t.users))
	_ = parallel.Chunks(context.Background(), len(all), 64, func(from, to int) { // fails only with its context
		for user := from; user < to; user++ {
			all[user] = t.signatureOf(user)
		}
	})
	return slices.DeleteFunc(all, func(s Signature) bool { return s.sessions[whole] == 0 })
}

func (t *Tracker) signatureOf(user int) Signature {
	h := &t.users[user]
	s := Signature{User: user, sessions: h.sessions}
	var toBeat [scales]uint32 // a host in fewer of the user's sessions cannot be the highest, whatever its share
	for i := range h.hosts {
		u := &h.hosts[i]
		for scale := range scales {
			if u.sessions[scale] < toBeat[scale] {
				continue
			}
			value := t.of(h, u, scale)
			if value > s.highest[scale] {
				s.highest[scale], toBeat[scale] = value, uint32(value*float64(h.sessions[scale]))
			}
			if value == 1 {
				s.distinctive[scale]++
			}
		}
	}
	return s
}

// MostTelling returns the name of the host with a user's highest L, or the first name of several.
func (t *Tracker) MostTelling(s Signature, names []string) string {
	var tied []string
	h := &t.users[s.User]
	for i := range h.hosts {
		if t.of(h, &h.hosts[i], whole) == s.highest[whole] {
			tied = append(tied, names[h.hosts[i].host])
		}
	}
	return slices.Min(tied)
}
