package audit

import (
	"math"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/scratch"
)

const (
	// A host is rare if at most so many names ask for it in two periods.
	rareVisitors = 8
	// Rare hosts are mostly shared by accident if strangers share so many for each that a name comes back to.
	accidentsPerReturn = 3
	// Returns must be so many deviations of the excess, or no change of names could show in it.
	leastSignal = 3
	// A host whose visitors differ between the periods by so many deviations is news.
	newsDeviations = 6
)

// A sharing counts the pairs of names that ask for the same rare host. It checks names without a linker: two names of one
// period are strangers, so they show how often strangers share a host. If names follow people, different names of two
// periods in a row share hosts just as often. If names change hands, they share more.
type sharing struct {
	returns  float64 // one name in both periods
	within   float64 // two names in one period, scaled to the number of pairs across periods
	excess   float64 // two names across the periods, less within
	variance float64 // of excess
	news     bool    // whether some host is far more popular in one period; that lowers excess, and so can hide a change
}

// visitors counts the names that ask for a host in the earlier period, in the later, and in both.
type visitors struct {
	earlier, later, both uint32
	last                 uint32 // who was counted last: twice their number, plus 1 in the earlier period or 2 in the later
}

// visitorTables lends tables by host, which are all zero between uses.
var visitorTables scratch.Pool[[]visitors]

// addSteps counts some periods of a window, each with the one before.
func (s *sharing) addSteps(w *window, steps ...int) {
	for _, i := range steps {
		s.add(w.periods[i-1].Sessions, w.periods[i].Sessions)
	}
}

// add counts two periods in a row.
func (s *sharing) add(before, after []hostlog.Session) {
	table := visitorTables.Get()
	defer visitorTables.Put(table)
	hosts, ratio := countVisitors(table, before, after)
	for _, host := range hosts {
		v := (*table)[host]
		(*table)[host] = visitors{}
		a, b, both := float64(v.earlier), float64(v.later), float64(v.both)
		s.news = s.news || (b-a*ratio)*(b-a*ratio) > newsDeviations*newsDeviations*(a+b)*ratio
		if a+b < 2 || a+b > rareVisitors {
			continue
		}
		within, weight := (a*(a-1)*ratio+b*(b-1)/ratio)/2, 1/(a+b) // so that each host adds about the same noise
		excess := weight * (a*b - both - within)
		s.returns, s.within = s.returns+weight*both, s.within+weight*within
		s.excess, s.variance = s.excess+excess, s.variance+excess*excess
	}
}

// countVisitors fills the table. It returns the hosts that it met, and how many times as many visits the later period has.
func countVisitors(table *[]visitors, before, after []hostlog.Session) (hosts []uint32, ratio float64) {
	sides, visits := [2][]hostlog.Session{before, after}, [2]float64{1, 1}
	for len(sides[0])+len(sides[1]) > 0 {
		side := uint32(0)
		if len(sides[0]) == 0 || len(sides[1]) > 0 && sides[1][0].User < sides[0][0].User {
			side = 1
		}
		session := sides[side][0]
		sides[side], visits[side] = sides[side][1:], visits[side]+float64(len(session.Visits))
		mark := 2*session.User + 1 + side
		for _, visit := range session.Visits {
			*table = scratch.Extend(*table, int(visit.Host)+1)
			v := &(*table)[visit.Host]
			if v.last == 0 {
				hosts = append(hosts, visit.Host)
			}
			if v.last != mark {
				v.earlier, v.later = v.earlier+1-side, v.later+side
			}
			if v.last == mark-1 {
				v.both += side
			}
			v.last = mark
		}
	}
	return hosts, visits[1] / visits[0]
}

// isAccidental reports whether rare hosts are mostly shared by accident, and names clearly account for the rest. A linker
// can be too sure of such a log.
func (s *sharing) isAccidental() bool {
	slack, noise := s.returns/4, math.Sqrt(s.variance)
	return !s.news && s.returns > leastSignal*noise && s.within >= accidentsPerReturn*s.returns &&
		s.excess < slack+noise && s.excess > -slack-2*noise
}
