package remedy

import (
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
		masked := uint32(len(log.Hosts)) // those rows do not count
		users := log.UsersBy(len(log.Hosts)+1, func(r grouped.Row) uint32 {
			if r.IsMasked() {
				return masked
			}
			return log.DomainOf(r)
		})
		log.Update(func(_ *grouped.Session, r *grouped.Row) {
			if domain := log.DomainOf(*r); !r.IsMasked() && users[domain] >= int(s.Strength) {
				r.Host = domain
			} else {
				r.Host |= grouped.Masked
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
		defer shared.close()
		for sessions := range log.Stretches {
			for _, session := range sessions {
				maskLighter(log, session.Rows, int(s.Strength), requests)
				shared.add(session.Period, session.User, session.Rows)
			}
			shared.maskUnder(2)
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
		defer shared.close()
		for sessions := range log.Stretches {
			for _, session := range sessions {
				for rows := range session.Steps {
					shared.add(session.Time(rows[0]), session.User, rows)
				}
			}
			shared.maskUnder(int(s.Strength))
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
