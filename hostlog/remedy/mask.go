package remedy

import (
	"iter"

	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
	"github.com/telltale-privacy/telltale/internal/prose"
)

// The masks keep every request. One whose domain enough users share is written under that domain, and the host of any
// other gets a pseudonym that lasts for one session. They differ in who counts as sharing.

var maskRare = &Step{
	Name:      "mask-rare",
	Usage:     "mask the domains that fewer than `K` users visit in the whole log",
	Strengths: func(users int) []float64 { return growing(2, users) },
	Describe: func(k float64) string {
		return "A domain keeps its identity only if it has at least " + prose.Count(int(k), "user") + " in the whole log"
	},
	Apply: func(log *grouped.Log, s Setting) {
		newSharing(log).maskUnder(int(s.Strength), func(yield func(uint32, []grouped.Row) bool) {
			for user, sessions := range log.ByUser() {
				for _, session := range sessions {
					if !yield(uint32(user), session.Rows) {
						return
					}
				}
			}
		})
	},
}

// maskLight rests on the fact that a visit says as much about its user whether it takes one request or a hundred,
// so that masking the small ones hides the most for the fewest requests.
var maskLight = &Step{
	Name:      "mask-light",
	Usage:     "mask a session's domains, but for those that it and another user each ask for `N` times in its period",
	Strengths: func(int) []float64 { return growing(1, 1000) },
	Describe: func(n float64) string {
		return "A domain keeps its identity only in sessions that make at least " + prose.Count(int(n), "request") +
			" for it, and only if two users of that period do"
	},
	Apply: func(log *grouped.Log, s Setting) {
		shared, requests := newSharing(log), make([]int, len(log.Hosts))
		for period := range log.Periods() {
			for _, session := range period {
				maskLighter(log, session.Rows, int(s.Strength), requests)
			}
			shared.maskUnder(2, func(yield func(uint32, []grouped.Row) bool) {
				for i := 0; i < len(period) && yield(period[i].User, period[i].Rows); {
					i++
				}
			})
		}
	},
}

var mask = &Step{
	Name:  "mask",
	Usage: "mask a domain in each time step in which fewer than `K` users visit it",
	// With fewer than four users, maskLight leaves as many requests unmasked at a lower link rate.
	Strengths: func(users int) []float64 { return growing(4, users) },
	Describe: func(k float64) string {
		return "A domain keeps its identity only in the time steps in which it has at least " + prose.Count(int(k), "user")
	},
	Apply: func(log *grouped.Log, s Setting) {
		shared := newSharing(log)
		for _, parts := range log.Steps() {
			shared.maskUnder(int(s.Strength), func(yield func(uint32, []grouped.Row) bool) {
				for i := 0; i < len(parts) && yield(log.Sessions[parts[i].Session].User, parts[i].Rows); {
					i++
				}
			})
		}
	},
}

// maskLighter masks the domains that have fewer requests than least among rows. It leaves requests all zero again.
func maskLighter(log *grouped.Log, rows []grouped.Row, least int, requests []int) {
	for _, r := range rows {
		requests[log.DomainOf(r)] += int(r.Count)
	}
	for i, r := range rows {
		if requests[log.DomainOf(r)] < least {
			rows[i].Host |= grouped.Masked
		}
	}
	for _, r := range rows {
		requests[log.DomainOf(r)] = 0
	}
}

// A sharing counts the users of each domain, in one stretch of a log after another.
type sharing struct {
	log     *grouped.Log
	turn    uint32 // counts up with each user of each stretch
	domains []struct{ lastTurn, users uint32 }
}

func newSharing(log *grouped.Log) *sharing {
	return &sharing{log: log, domains: make([]struct{ lastTurn, users uint32 }, len(log.Hosts))}
}

// maskUnder masks the rows whose domain has fewer than k users, and puts the others under their domain. Rows that are
// masked already do not count. Each user's rows must follow one another.
//
// The tables of a large log are out of cache, so the loops have no branch that would wait for them.
func (s *sharing) maskUnder(k int, rowsByUser iter.Seq2[uint32, []grouped.Row]) {
	first, lastUser := s.turn+1, -1
	for user, rows := range rowsByUser {
		if int(user) != lastUser {
			s.turn, lastUser = s.turn+1, int(user)
		}
		log, domains, turn := s.log, s.domains, s.turn
		for _, r := range rows {
			if !r.IsMasked() {
				d := &domains[log.DomainOf(r)]
				d.lastTurn, d.users = turn, d.users*oneIf(d.lastTurn >= first)+oneIf(d.lastTurn != turn)
			}
		}
	}
	for _, rows := range rowsByUser {
		log, domains := s.log, s.domains
		for i, r := range rows {
			if !r.IsMasked() {
				host, domain := r.Host|grouped.Masked, log.DomainOf(r)
				if int(domains[domain].users) >= k {
					host = domain
				}
				rows[i].Host = host
			}
		}
	}
}

func oneIf(condition bool) uint32 {
	if condition {
		return 1
	}
	return 0
}
