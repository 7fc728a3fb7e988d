package disclosure

import (
	"cmp"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
	"github.com/telltale-privacy/telltale/internal/splitmix"
	"github.com/telltale-privacy/telltale/result"
)

// mostRows bounds the work on a large log, which is attacked on a sample of its users.
const mostRows = 1 << 20

// HostsRecovered returns the share of a copy's requests whose pseudonym an attacker undoes. Each half of the users is
// attacked with the other half as a reference: a log of similar people under the same remedy, with its hosts in clear.
// Named marks the hosts that the copy has in clear, which help the attacker and do not count. It may be nil.
//
// Guessed is the baseline: what is right if every pseudonym is taken for the reference's busiest.
func HostsRecovered(log *grouped.Log, named []bool, seed uint64) (recovered, guessed result.Estimate) {
	a, b := halves(log, seed)
	if len(b) == 0 {
		return result.Undefined(), result.Undefined()
	}
	if named == nil {
		named = make([]bool, len(log.Hosts))
	}
	sides := [2]*side{newSide(log, a), newSide(log, b)}
	guesses := [2]map[uint32]uint32{{}, {}}
	for i, j := range match(sides[0], sides[1], named) {
		guesses[0][sides[0].hosts[i]], guesses[1][sides[1].hosts[j]] = sides[1].hosts[j], sides[0].hosts[i]
	}
	hits, lucky, trials := make([]int, len(log.Users)), make([]int, len(log.Users)), make([]int, len(log.Users))
	for i, target := range sides {
		model, busiest := newUnmasker(log, sides[1-i]), busiestHidden(log, sides[1-i], named)
		target.eachStep(func(s *grouped.Session, rows []grouped.Row) {
			model.see(rows, guesses[i])
			for _, r := range rows {
				if trials[s.User] += int(r.Count); !r.IsMasked() && named[r.Host] {
					continue
				}
				if guess, ok := guesses[i][r.Host]; ok && guess == r.Host || r.IsMasked() && model.guess(r) == log.DomainOf(r) {
					hits[s.User] += int(r.Count)
				}
				if identity(log, r) == busiest {
					lucky[s.User] += int(r.Count)
				}
			}
		})
	}
	return share(seed, hits, trials), share(seed, lucky, trials)
}

// identity returns what an attacker has to name for a row: its host, or the domain of a masked one.
func identity(log *grouped.Log, r grouped.Row) uint32 {
	if r.IsMasked() {
		return log.DomainOf(r)
	}
	return r.Host
}

// busiestHidden returns the identity that has the most requests under a pseudonym.
func busiestHidden(log *grouped.Log, reference *side, named []bool) uint32 {
	requests := make([]int, len(log.Hosts))
	for _, s := range reference.sessions {
		for _, r := range s.Rows {
			if r.IsMasked() || !named[r.Host] {
				requests[identity(log, r)] += int(r.Count)
			}
		}
	}
	return append(log.Top(requests, 1), grouped.Masked)[0]
}

// halves deals the users, in random order, to the half that has fewer sessions.
func halves(log *grouped.Log, seed uint64) (a, b []*grouped.Session) {
	users := slices.DeleteFunc(log.ByUser(), func(sessions []*grouped.Session) bool { return sessions == nil })
	key := func(sessions []*grouped.Session) splitmix.Hash {
		return splitmix.Hash(seed).Mix(uint64(sessions[0].User))
	}
	slices.SortFunc(users, func(x, y []*grouped.Session) int { return cmp.Compare(key(x), key(y)) })
	const leastUsers = 100
	for i, rows := 0, 0; i < len(users) && (rows < mostRows || i < leastUsers); i++ {
		if len(a) <= len(b) {
			a = append(a, users[i]...)
		} else {
			b = append(b, users[i]...)
		}
		for _, s := range users[i] {
			rows += len(s.Rows)
		}
	}
	return a, b
}
