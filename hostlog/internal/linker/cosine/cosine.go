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

// A vector's hosts have this length, in whole numbers, and so has its context. Their products then add up exactly in
// single precision, and so alike in any order of the hosts.
const vectorLength = 2800

// Kinds are the linker under each weighting.
var Kinds = []linker.Kind{
	kind("tfidf", weighting{math.Log1p, rarity, true}),
	kind("idf", weighting{plain, rarity, false}),
	kind("hellinger", weighting{math.Sqrt, func(usage, float64) float64 { return 1 }, false}),
	kind("chi", weighting{plain, precision, false}),
}

// A weighting multiplies a function of a visit's count with one of its host.
type weighting struct {
	ofCount func(float64) float64
	ofHost  func(u usage, sessions float64) float64
	whole   bool // whether hours and other periods count too
}

// A usage says how much the sessions at hand ask for a host.
type usage struct{ sessions, requests float64 }

func plain(count float64) float64 { return count }

func rarity(u usage, sessions float64) float64 { return math.Log((1 + sessions) / u.sessions) }

// precision is one over a count's deviation, as in a chi-squared test. Its prior keeps rare hosts from drowning the rest.
func precision(u usage, sessions float64) float64 { return 1 / math.Sqrt(u.requests+0.3*sessions) }

func kind(variant string, w weighting) linker.Kind {
	return linker.Kind{
		Name: "cosine", Variant: variant, Default: w.whole, Independent: true,
		New: func(_ hostlog.Cut, seed uint64) linker.Linker {
			return &matcher{weighting: w, random: rand.New(rand.NewPCG(seed, 0))}
		},
	}
}

type matcher struct {
	weighting
	random *rand.Rand
	window []linker.Period
	*hosts // during Link
}

// hosts are those of the sessions at hand.
type hosts struct {
	known   linker.Vocabulary
	usages  []usage // by word, as is the next
	weights []float64
}

// hostTables lends them, since the weightings take turns.
var hostTables scratch.Pool[hosts]

// Observe implements [linker.Linker].
func (m *matcher) Observe(_ context.Context, window []linker.Period) error {
	if m.whole {
		m.window = window
	}
	return nil
}

// Link implements [linker.Linker]. It goes by each profile's latest session, and claims a match that is also the
// session's first choice. A session that has nothing in common with any gets no guess.
func (m *matcher) Link(ctx context.Context, profiles []linker.Profile, sessions []*linker.Session) (g linker.Guesses, err error) {
	profileAt, sessionAt := m.random.Perm(len(profiles)), m.random.Perm(len(sessions)) // their order would give ties away
	var sides [2][]*linker.Session
	for _, i := range profileAt {
		sides[0] = append(sides[0], profiles[i][len(profiles[i])-1])
	}
	for _, i := range sessionAt {
		sides[1] = append(sides[1], sessions[i])
	}
	periods := contextOf(m.window, sides)
	others := slices.Concat(periods...)
	m.hosts = hostTables.Get()
	defer func() { hostTables.Put(m.hosts); m.hosts = nil }()
	m.weighHosts(slices.Concat(sides[0], sides[1], others))
	var matches [2][][]float32
	if len(others) > 0 {
		if matches, err = m.matches(ctx, sides, periods); err != nil {
			return g, err
		}
	}
	vectors := func(side int) vectorFunc {
		return func(terms []sparse.Term, i int) []sparse.Term {
			if terms = m.vector(terms, sides[side][i]); len(others) > 0 {
				terms = appendRoots(terms, matches[side][i], uint32(m.words()), 1)
			}
			return terms
		}
	}
	lists := make([]shortlist, len(sessions))
	fill := func(i int, scores []float32) { lists[i].fill(scores) }
	if err := compare(ctx, len(profiles), len(sessions), m.words()+len(others), vectors(0), vectors(1), fill); err != nil {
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

// A vectorFunc fills terms, which is empty, with the ith of some vectors.
type vectorFunc func(terms []sparse.Term, i int) []sparse.Term

// compare calls use, concurrently, with each query's products with all rows.
func compare(ctx context.Context, rows, queries, words int, row, query vectorFunc, use func(query int, scores []float32)) error {
	index := sparse.Indexes.Get()
	defer sparse.Indexes.Put(index)
	vectors := index.Blank(rows)
	for i := range vectors {
		vectors[i] = row(vectors[i][:0], i)
	}
	index.Build(words)
	return index.Multiply(ctx, queries, query, func(i int, _ []sparse.Term, scores []float32) { use(i, scores) })
}

// words returns the number of words that hosts and hours take.
func (m *matcher) words() int { return m.known.Size() + slots }

func (m *matcher) weighHosts(sessions []*linker.Session) {
	m.known.Reset()
	m.usages = m.usages[:0]
	for _, s := range sessions {
		for _, v := range s.Visits {
			word := m.known.Add(v.Host)
			m.usages = scratch.Extend(m.usages, int(word)+1)
			m.usages[word] = usage{m.usages[word].sessions + 1, m.usages[word].requests + float64(v.Count)}
		}
	}
	m.weights = scratch.Resized(m.weights, len(m.usages))
	for word, u := range m.usages {
		m.weights[word] = m.ofHost(u, float64(len(sessions)))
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
	if m.whole {
		return appendHours(terms, s, uint32(m.known.Size()))
	}
	return terms
}
