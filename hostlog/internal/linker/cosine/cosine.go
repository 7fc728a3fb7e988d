// Package cosine matches sessions one to one by the cosine of their weighted counts. It is what anybody would try first,
// and it beats a fitted model where sessions are large and users differ mostly in how often they ask for the same hosts.
package cosine

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/sparse"
	"github.com/telltale-privacy/telltale/hostlog/internal/scratch"
)

// Vectors have this length, in whole numbers. Their products then add up exactly in single precision, and so alike in
// any order of the hosts.
const vectorLength = 4000

// Kinds are the linker under each weighting.
var Kinds = []linker.Kind{
	kind("tfidf", math.Log1p, rarity),
	kind("idf", plain, rarity),
	kind("hellinger", math.Sqrt, func(usage, float64) float64 { return 1 }),
	// A count over its deviation, as in a chi-squared test. The prior keeps hosts that are seen once from drowning the rest.
	kind("chi", plain, func(u usage, sessions float64) float64 { return 1 / math.Sqrt(u.requests+0.3*sessions) }),
}

func plain(count float64) float64 { return count }

func rarity(u usage, sessions float64) float64 { return math.Log((1 + sessions) / u.sessions) }

// A usage says how much the sessions at hand ask for a host.
type usage struct{ sessions, requests float64 }

func kind(variant string, ofCount func(float64) float64, ofHost func(u usage, sessions float64) float64) linker.Kind {
	return linker.Kind{
		Name: "cosine", Variant: variant, Default: variant == "tfidf", Independent: true,
		New: func(_ hostlog.Cut, seed uint64) linker.Linker {
			return &matcher{ofCount: ofCount, ofHost: ofHost, random: rand.New(rand.NewPCG(seed, 0))}
		},
	}
}

type matcher struct {
	ofCount func(float64) float64
	ofHost  func(u usage, sessions float64) float64
	random  *rand.Rand

	known   linker.Vocabulary
	usages  []usage // by word, as is the next
	weights []float64
}

// Observe implements [linker.Linker].
func (*matcher) Observe(context.Context, []linker.Period) error { return nil }

// Link implements [linker.Linker]. It goes by each profile's latest session, and claims a match that is also the
// session's first choice. A session that shares no host gets no guess.
func (m *matcher) Link(ctx context.Context, profiles []linker.Profile, sessions []*linker.Session) (g linker.Guesses, _ error) {
	profileAt, sessionAt := m.random.Perm(len(profiles)), m.random.Perm(len(sessions)) // their order would give ties away
	latest := make([]*linker.Session, len(profiles))
	for row, i := range profileAt {
		latest[row] = profiles[i][len(profiles[i])-1]
	}
	m.weighHosts(slices.Concat(latest, sessions))
	index := sparse.Indexes.Get()
	defer sparse.Indexes.Put(index)
	rows := index.Blank(len(latest))
	for row, s := range latest {
		rows[row] = m.vector(rows[row][:0], s)
	}
	index.Build(m.known.Size())
	lists := make([]shortlist, len(sessions))
	err := index.Multiply(ctx, len(sessions),
		func(terms []sparse.Term, i int) []sparse.Term { return m.vector(terms, sessions[sessionAt[i]]) },
		func(i int, _ []sparse.Term, scores []float32) { lists[i].fill(scores) })
	if err != nil {
		return g, err
	}
	for i, choice := range assign(lists, len(profiles)) {
		if lists[i][0].score == 0 {
			continue
		}
		link := linker.Link{Profile: profileAt[lists[i][max(choice, 0)].row], Session: sessionAt[i]}
		if g.Forced = append(g.Forced, link); choice == 0 {
			g.Claimed = append(g.Claimed, link)
		}
	}
	return g, nil
}

func (m *matcher) weighHosts(sessions []*linker.Session) {
	m.known.Reset()
	m.usages, m.weights = m.usages[:0], m.weights[:0]
	for _, s := range sessions {
		for _, v := range s.Visits {
			word := m.known.Add(v.Host)
			m.usages = scratch.Extend(m.usages, int(word)+1)
			m.usages[word] = usage{m.usages[word].sessions + 1, m.usages[word].requests + float64(v.Count)}
		}
	}
	for _, u := range m.usages {
		m.weights = append(m.weights, m.ofHost(u, float64(len(sessions))))
	}
}

// vector fills terms, which is empty. Hosts that no other session has add only to the length.
func (m *matcher) vector(terms []sparse.Term, s *linker.Session) []sparse.Term {
	squares := 0.0
	for _, v := range s.Visits {
		word, _ := m.known.Find(v.Host)
		weight := m.ofCount(float64(v.Count)) * m.weights[word]
		if squares += weight * weight; m.usages[word].sessions > 1 {
			terms = append(terms, sparse.Term{Word: word, Weight: weight})
		}
	}
	factor := vectorLength / math.Sqrt(squares)
	for i := range terms {
		terms[i].Weight = math.Round(factor * terms[i].Weight)
	}
	return terms
}
