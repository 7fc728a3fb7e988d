package simulation

import (
	"math/bits"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
	"github.com/telltale-privacy/telltale/hostlog/remedy"
	"github.com/telltale-privacy/telltale/internal/splitmix"
)

// A view is what the observer gets to see after one of the countermeasures of the paper's section 6.
// The zero view is everything.
type view struct {
	proxies          int // the observer runs one of them
	splitBy          remedy.Strategy
	ownChoice        bool // whether each user assigns hosts to proxies in their own way
	keepTop, skipTop float64
}

// A lens applies a view to the sessions of one pool.
type lens struct {
	view
	hidden []bool          // by host
	marks  []splitmix.Hash // by host
}

func (p *pool) lens(v view) *lens {
	return &lens{view: v, hidden: grouped.DroppedByRank(p.requests, v.keepTop, v.skipTop), marks: p.marks}
}

// share returns the share of all requests that the observer can expect to see.
func (l *lens) share(requests []int) float64 {
	var seen, all int
	for host, n := range requests {
		if all += n; !l.hidden[host] {
			seen += n
		}
	}
	return float64(seen) / float64(all) / float64(max(l.proxies, 1))
}

// see returns what the observer sees of a session. It works on counts, so that it needs no single requests.
// Draw stands for all that is left to chance in one draw.
func (l *lens) see(s *hostlog.Session, draw splitmix.Hash) []hostlog.Visit {
	if l.view == (view{}) {
		return s.Visits
	}
	own := draw.Mix(uint64(s.User)).Mix(uint64(s.Start))
	if l.ownChoice {
		draw = draw.Mix(uint64(s.User))
	}
	var watched uint32 // the 24ths of the session in which the user is on the observer's proxy
	for slot := 0; slot < 24 && l.splitBy == remedy.ByTime; slot++ {
		watched |= l.observed(own.Mix(uint64(slot))) << slot
	}
	seen := make([]hostlog.Visit, 0, len(s.Visits)/max(l.proxies/2, 1))
	for _, visit := range s.Visits {
		switch {
		case l.hidden[visit.Host]:
			continue
		case l.splitBy == remedy.AtRandom:
			requests, kept := own.Mix(uint64(l.marks[visit.Host])), uint32(0)
			for i := range visit.Count {
				kept += l.observed(requests.Mix(uint64(i)))
			}
			visit.Count = kept
		case l.splitBy == remedy.ByTime:
			had, has := uint64(bits.OnesCount32(visit.Slots)), uint64(bits.OnesCount32(visit.Slots&watched))
			visit.Count, visit.Slots = uint32(uint64(visit.Count)*has/had), visit.Slots&watched
		case l.splitBy == remedy.ByHost:
			visit.Count *= l.observed(draw.Mix(uint64(l.marks[visit.Host])))
		}
		if visit.Count > 0 {
			seen = append(seen, visit)
		}
	}
	return seen
}

// observed returns 1 if a random choice picks the observer's proxy, and otherwise 0.
func (l *lens) observed(choice splitmix.Hash) uint32 {
	if choice.IntN(l.proxies) == 0 {
		return 1
	}
	return 0
}
