package linkage

import (
	"context"
	"math/bits"
	"slices"
	"sync/atomic"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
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

// linkability gathers what the paper's section 5.3 needs for
//
//	L(host, user) = the user's share of the host's requests × the share of the user's sessions that have the host.
type linkability struct {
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

func newLinkability(cut hostlog.Cut) *linkability {
	return &linkability{cut: cut.WithDefaults(), budget: pairBudget}
}

// length returns the session length of a scale.
func (l *linkability) length(scale int) time.Duration {
	return [scales]time.Duration{l.cut.Length / 24, l.cut.Length / 4, l.cut.Length, 2 * l.cut.Length}[scale]
}

func (l *linkability) add(ctx context.Context, period *hostlog.Period) error {
	var byUser [][]hostlog.Session
	for i, s := range period.Sessions {
		if i > 0 && period.Sessions[i-1].User == s.User {
			last := &byUser[len(byUser)-1]
			*last = (*last)[:len(*last)+1]
		} else {
			byUser = append(byUser, period.Sessions[i:i+1])
		}
		l.users = append(l.users, make([]habits, max(int(s.User)+1-len(l.users), 0))...)
		l.requests = addRequests(l.requests, s.Visits)
	}
	err := parallel.Chunks(ctx, len(byUser), 64, func(from, to int) {
		for _, sessions := range byUser[from:to] {
			for _, s := range sessions {
				h := &l.users[s.User]
				known := len(h.hosts)
				h.add(s.Visits, period.Index)
				l.pairs.Add(int64(len(h.hosts) - known))
			}
		}
	})
	l.prune()
	return err
}

// addRequests adds a session's visits to the counts by host.
func addRequests(requests []int, visits []hostlog.Visit) []int {
	if len(visits) > 0 {
		requests = append(requests, make([]int, max(int(visits[len(visits)-1].Host)+1-len(requests), 0))...)
	}
	for _, v := range visits {
		requests[v.Host] += int(v.Count)
	}
	return requests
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
func (l *linkability) of(h *habits, u *usage, scale int) float64 {
	return float64(u.requests) * float64(u.sessions[scale]) / (float64(l.requests[u.host]) * float64(h.sessions[scale]))
}

// prune keeps each user's most linkable hosts once there are too many pairs. From then on, L is a lower bound.
func (l *linkability) prune() {
	if l.pairs.Load() <= int64(l.budget) {
		return
	}
	keep := max(l.budget/2/len(l.users), 1)
	for i := range l.users {
		h := &l.users[i]
		if len(h.hosts) <= keep {
			continue
		}
		value := func(u usage) float64 {
			return float64(u.requests) * float64(u.sessions[whole]) / float64(l.requests[u.host])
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
			if value(u) > bar || value(u) == bar && tied >= 0 {
				kept = append(kept, u)
			}
		}
		l.pairs.Add(int64(len(kept) - len(h.hosts)))
		h.hosts, l.pruned = kept, true
	}
}

// A signature is what stands out about one user's hosts.
type signature struct {
	user        int
	sessions    [scales]uint32
	highest     [scales]float64 // L
	distinctive [scales]int     // the hosts with L = 1
}

// signatures returns one for each user who has a session.
func (l *linkability) signatures() []signature {
	all := make([]signature, len(l.users))
	_ = parallel.Chunks(context.Background(), len(all), 64, func(from, to int) { // fails only with its context
		for user := from; user < to; user++ {
			all[user] = l.signatureOf(user)
		}
	})
	return slices.DeleteFunc(all, func(s signature) bool { return s.sessions[whole] == 0 })
}

func (l *linkability) signatureOf(user int) signature {
	h := &l.users[user]
	s := signature{user: user, sessions: h.sessions}
	var toBeat [scales]uint32 // a host in fewer of the user's sessions cannot be the highest, whatever its share
	for i := range h.hosts {
		u := &h.hosts[i]
		for scale := range scales {
			if u.sessions[scale] < toBeat[scale] {
				continue
			}
			value := l.of(h, u, scale)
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

// mostTelling returns the name of the host with a user's highest L, or the first name of several.
func (l *linkability) mostTelling(s signature, names []string) string {
	var tied []string
	h := &l.users[s.user]
	for i := range h.hosts {
		if l.of(h, &h.hosts[i], whole) == s.highest[whole] {
			tied = append(tied, names[h.hosts[i].host])
		}
	}
	return slices.Min(tied)
}
