// Package disclosure attacks a sanitized copy in the ways that linking does not cover: it singles out a session by two
// known visits, and recovers the hosts behind pseudonyms. It returns only rates, with intervals that resample users.
package disclosure

import (
	"cmp"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
	"github.com/telltale-privacy/telltale/internal/splitmix"
	"github.com/telltale-privacy/telltale/result"
)

// mostTargets is enough sessions for an interval of under a point.
const mostTargets = 20_000

// A visit is all that somebody who knows of a request can look for in the copy.
// Of a masked host, that is only that it is masked.
type visit struct {
	time         int64
	host, values uint32
}

func visitOf(s *grouped.Session, r grouped.Row) visit {
	return visit{s.Time(r), min(r.Host, grouped.Masked), r.Values}
}

// SingledOut returns the share of sessions that are the only one to have two of their visits, drawn at random.
// The attacker knows the time step of each visit, and can read every lasting pseudonym.
func SingledOut(log *grouped.Log, seed uint64) result.Estimate {
	type target struct {
		user  uint32
		known [2]visit
	}
	var targets []target
	sessionsWith, isKnown := map[visit][]int32{}, make([]bool, len(log.Hosts))
	for i := range log.Sessions {
		s, random := &log.Sessions[i], splitmix.Hash(seed).Mix(uint64(i))
		if random.Float64()*float64(len(log.Sessions)) > mostTargets {
			continue
		}
		t := target{user: s.User}
		for j, r := range drawTwo(log, s, random) {
			t.known[j] = visitOf(s, r)
			sessionsWith[t.known[j]], isKnown[r.Host&^grouped.Masked] = nil, true
		}
		targets = append(targets, t)
	}
	for i := range log.Sessions {
		for _, r := range log.Sessions[i].Rows {
			if !r.IsMasked() && !isKnown[r.Host] {
				continue
			}
			v := visitOf(&log.Sessions[i], r)
			if have, ok := sessionsWith[v]; ok && (have == nil || have[len(have)-1] != int32(i)) {
				sessionsWith[v] = append(have, int32(i))
			}
		}
	}
	hits, trials := make([]int, len(log.Users)), make([]int, len(log.Users))
	for _, t := range targets {
		if trials[t.user]++; !shareTwo(sessionsWith[t.known[0]], sessionsWith[t.known[1]]) {
			hits[t.user]++
		}
	}
	return share(seed, hits, trials)
}

// drawTwo returns two different rows of s, or its only one twice. The order of the rows plays no part.
func drawTwo(log *grouped.Log, s *grouped.Session, random splitmix.Hash) [2]grouped.Row {
	key := func(r grouped.Row) splitmix.Hash {
		return log.Random(random, r.Host).Mix(uint64(r.Seconds)).Mix(uint64(r.Values))
	}
	first := slices.MinFunc(s.Rows, func(a, b grouped.Row) int { return cmp.Compare(key(a), key(b)) })
	after := key(first) + 1 // subtracting it sends the first to the end
	return [2]grouped.Row{first, slices.MinFunc(s.Rows, func(a, b grouped.Row) int { return cmp.Compare(key(a)-after, key(b)-after) })}
}

// shareTwo reports whether two sorted lists have two or more sessions in common.
func shareTwo(a, b []int32) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	common := 0
	for i := 0; i < len(a) && common < 2; i++ {
		if _, found := slices.BinarySearch(b, a[i]); found {
			common++
		}
	}
	return common == 2
}

// share is [result.Share] over the users who have trials.
func share(seed uint64, hits, trials []int) result.Estimate {
	var h, t []int
	for user, n := range trials {
		if n > 0 {
			h, t = append(h, hits[user]), append(t, n)
		}
	}
	return result.Share(seed, h, t)
}
