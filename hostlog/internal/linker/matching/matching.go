// Package matching turns the odds of single links into links that fit together, one to one.
package matching

import (
	"cmp"
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog/internal/linker"
)

const (
	// Beliefs are passed around until no profile's chance of a partner moves by settled, or for so many rounds.
	beliefRounds, settled = 20, 1e-2
)

// A Candidate is a link with its odds.
type Candidate struct {
	Profile, Session int32
	Odds             float64 // against the profile and the session having no partner
	contested        float64 // the odds, lowered as far as other profiles bid for the session
	// belief is the probability that the link is right. While it is worked out, it holds the profile's bid.
	belief float64
}

func (c *Candidate) link() linker.Link {
	return linker.Link{Profile: int(c.Profile), Session: int(c.Session)}
}

// A Matching is the candidate links between some profiles and sessions.
type Matching struct {
	Candidates         []Candidate // sorted by session, then by profile
	Profiles, Sessions int
}

// Average joins the candidates of the same link, one for each of the profile's sessions, into one with their mean odds.
func (m *Matching) Average(sizes []int) {
	joined := m.Candidates[:0]
	for _, c := range m.Candidates {
		if last := len(joined) - 1; last < 0 || joined[last].link() != c.link() {
			joined = append(joined, Candidate{Profile: c.Profile, Session: c.Session})
		}
		joined[len(joined)-1].Odds += c.Odds / float64(sizes[c.Profile])
	}
	m.Candidates = joined
}

// believe sets each candidate's probability, given that a session has at most one partner, by belief propagation for
// bipartite matching (Williams and Lau, 2014). It returns their sum.
func (m *Matching) believe() (believed float64) {
	totals, next := make([]float64, m.Profiles), make([]float64, m.Profiles)
	var bySession [][]Candidate
	from := 0
	for i := range m.Candidates {
		c := &m.Candidates[i]
		c.contested, totals[c.Profile] = c.Odds, totals[c.Profile]+c.Odds
		if i+1 == len(m.Candidates) || m.Candidates[i+1].Session != c.Session {
			bySession, from = append(bySession, m.Candidates[from:i+1]), i+1
		}
	}
	for round, moved := 0, true; round < beliefRounds && moved; round++ {
		clear(next)
		for _, rivals := range bySession {
			auction(rivals, totals, next)
		}
		totals, next, moved = next, totals, false
		for i, total := range totals {
			moved = moved || math.Abs(1/(1+total)-1/(1+next[i])) > settled
		}
	}
	for i := range m.Candidates {
		c := &m.Candidates[i]
		c.belief = c.contested / (1 + totals[c.Profile])
		believed += c.belief
	}
	return believed
}

// auction lets the profiles bid for one session, and adds their new odds to next. Totals holds the sums of their old ones.
func auction(rivals []Candidate, totals, next []float64) {
	bids := 0.0
	for i := range rivals {
		c := &rivals[i]
		c.belief = c.Odds / (1 + positive(totals[c.Profile]-c.contested)) // rounding can take a difference below zero
		bids += c.belief
	}
	for i := range rivals {
		c := &rivals[i]
		c.contested = c.Odds / (1 + positive(bids-c.belief))
		next[c.Profile] += c.contested
	}
}

// Decide turns candidates into guesses. It claims links one to one, the likeliest first, until one more would lower the
// F1 that it expects. Forced, it also gives each other profile its likeliest session.
func (m *Matching) Decide() (g linker.Guesses) {
	// At least those return whom it believes it has among the candidates, and at most all of the smaller side.
	returning := (m.believe() + float64(min(m.Profiles, m.Sessions))) / 2
	likeliest := make([]*Candidate, m.Profiles)
	for i := range m.Candidates {
		if c := &m.Candidates[i]; likeliest[c.Profile] == nil || c.belief > likeliest[c.Profile].belief {
			likeliest[c.Profile] = c
		}
	}
	likeliest = slices.DeleteFunc(likeliest, func(c *Candidate) bool { return c == nil })
	slices.SortFunc(likeliest, func(a, b *Candidate) int { return cmp.Or(cmp.Compare(b.belief, a.belief), int(a.Profile-b.Profile)) })
	taken, right := make([]bool, m.Sessions), 0.0
	for _, c := range likeliest {
		if g.Forced = append(g.Forced, c.link()); !taken[c.Session] && c.belief > right/(returning+float64(len(g.Claimed))) {
			g.Claimed, taken[c.Session], right = append(g.Claimed, c.link()), true, right+c.belief
			g.Beliefs = append(g.Beliefs, c.belief)
		}
	}
	return g
}

// positive is max(x, 0), without its slow care for NaN.
func positive(x float64) float64 {
	if x < 0 {
		return 0
	}
	return x
}
