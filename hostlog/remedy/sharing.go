package remedy

import (
	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
	"github.com/telltale-privacy/telltale/hostlog/internal/scratch"
	"github.com/telltale-privacy/telltale/internal/vec"
)

// A sharing counts the users of each domain in groups of rows, such as time steps. It copies their hosts group by group,
// since the rows of one group lie too far apart in a large log to be read quickly.
type sharing struct {
	domainOf []uint32
	domains  []struct{ lastTurn, users uint32 }
	turn     uint32 // counts up with each user of each group

	numbers map[int64]int // by key, a place in groups
	groups  [][]visit
	parts   []part
}

type visit struct{ host, user uint32 }

// A part is rows with the place of their copies.
type part struct {
	rows         []grouped.Row
	group, first int
}

var sharings scratch.Pool[sharing]

func newSharing(log *grouped.Log) *sharing {
	s := sharings.Get()
	s.domainOf, s.domains, s.turn, s.numbers = log.Domain, scratch.Zeroed(s.domains, len(log.Hosts)), 0, map[int64]int{}
	return s
}

func (s *sharing) close() { sharings.Put(s) }

// add puts rows in the group with a key. In each group, a user's rows must follow one another.
func (s *sharing) add(key int64, user uint32, rows []grouped.Row) {
	number, known := s.numbers[key]
	if !known {
		number = len(s.numbers)
		s.numbers[key], s.groups = number, scratch.Extend(s.groups, number+1)
	}
	visits := s.groups[number]
	s.parts = append(s.parts, part{rows, number, len(visits)})
	for _, r := range rows {
		visits = append(visits, visit{r.Host, user})
	}
	s.groups[number] = visits
}

// maskUnder masks the rows whose domain has fewer than k users in their group, and puts the others under their domain.
// Rows that are masked already do not count. Then it starts over.
func (s *sharing) maskUnder(k int) {
	groups := s.groups[:len(s.numbers)]
	for _, visits := range groups {
		s.count(visits)
		for i, v := range visits {
			if v.host < grouped.Masked {
				host, domain := v.host|grouped.Masked, s.domainOf[v.host]
				if int(s.domains[domain].users) >= k {
					host = domain
				}
				visits[i].host = host
			}
		}
	}
	for _, p := range s.parts {
		for i, v := range groups[p.group][p.first:][:len(p.rows)] {
			p.rows[i].Host = v.host
		}
	}
	for i := range groups {
		groups[i] = groups[i][:0]
	}
	clear(s.numbers)
	clear(s.parts)
	s.parts = s.parts[:0]
}

// count sets the users of a group's domains. The tables of a large log are out of cache, so no branch waits for them.
func (s *sharing) count(visits []visit) {
	first, turn, lastUser := s.turn+1, s.turn+1, visits[0].user
	for _, v := range visits {
		if turn, lastUser = turn+vec.OneIf(v.user != lastUser), v.user; v.host < grouped.Masked {
			d := &s.domains[s.domainOf[v.host]]
			d.lastTurn, d.users = turn, d.users*vec.OneIf(d.lastTurn >= first)+vec.OneIf(d.lastTurn != turn)
		}
	}
	s.turn = turn
}
