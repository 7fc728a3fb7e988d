package learned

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

// A candidate is a link with its odds.
type candidate struct {
	profile, session int32
	odds             float64 // against the profile and the session having no partner
	contested        float64 // the odds, lowered as far as other profiles bid for the session
	// belief is the probability that the link is right. While it is worked out, it holds the profile's bid.
	belief float64
}

func (c *candidate) link() linker.Link {
	return linker.Link{Profile: int(c.profile), Session: int(c.session)}
}

// A matching turns the odds of single links into links that fit together.
type matching struct {
	candidates         []candidate // sorted by session, then by profile
	profiles, sessions int
}

// average joins the candidates of the same link, one for each of the profile's sessions, into one with their mean odds.
func (m *matching) average(sizes []int) {
	joined := m.candidates[:0]
	for _, c := range m.candidates {
		if last := len(joined) - 1; last < 0 || joined[last].link() != c.link() {
			joined = append(joined, candidate{profile: c.profile, session: c.session})
		}
		joined[len(joined)-1].odds += c.odds / float64(sizes[c.profile])
	}
	m.candidates = joined
}

// believe sets each candidate's probability, given that a session has at most one partner, by belief propagation for
// bipartite matching (Williams and Lau, 2014). It returns their sum.
func (m *matching) believe() (believed float64) {
	totals, next := make([]float64, m.profiles), make([]float64, m.profiles)
	var bySession [][]candidate
	from := 0
	for i := range m.candidates {
		c := &m.candidates[i]
		c.contested, totals[c.profile] = c.odds, totals[c.profile]+c.odds
		if i+1 == len(m.candidates) || m.candidates[i+1].session != c.session {
			bySession, from = append(bySession, m.candidates[from:i+1]), i+1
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
	for i := range m.candidates {
		c := &m.candidates[i]
		c.belief = c.contested / (1 + totals[c.profile])
		believed += c.belief
	}
	return believed
}

// auction lets the profiles bid for one session, and adds their new odds to next. Totals holds the sums of their old ones.
func auction(rivals []candidate, totals, next []float64) {
	bids := 0.0
	for i := range rivals {
		c := &rivals[i]
		c.belief = c.odds / (1 + atLeast(totals[c.profile]-c.contested, 0)) // rounding can take a difference below zero
		bids += c.belief
	}
	for i := range rivals {
		c := &rivals[i]
		c.contested = c.odds / (1 + atLeast(bids-c.belief, 0))
		next[c.profile] += c.contested
	}
}

// decide turns candidates into guesses. It claims links one to one, the likeliest first, until one more would lower the
// F1 that it expects. Forced, it also gives each other profile its likeliest session.
func (m *matching) decide() (g linker.Guesses) {
	// At least those return whom it believes it has among the candidates, and at most all of the smaller side.
	returning := (m.believe() + float64(min(m.profiles, m.sessions))) / 2
	likeliest := make([]*candidate, m.profiles)
	for i := range m.candidates {
		if c := &m.candidates[i]; likeliest[c.profile] == nil || c.belief > likeliest[c.profile].belief {
			likeliest[c.profile] = c
		}
	}
	likeliest = slices.DeleteFunc(likeliest, func(c *candidate) bool { return c == nil })
	slices.SortFunc(likeliest, func(a, b *candidate) int { return cmp.Or(cmp.Compare(b.belief, a.belief), int(a.profile-b.profile)) })
	taken, right := make([]bool, m.sessions), 0.0
	for _, c := range likeliest {
		if g.Forced = append(g.Forced, c.link()); !taken[c.session] && c.belief > right/(returning+float64(len(g.Claimed))) {
			g.Claimed, taken[c.session], right = append(g.Claimed, c.link()), true, right+c.belief
			g.Beliefs = append(g.Beliefs, c.belief)
		}
	}
	return g
}
