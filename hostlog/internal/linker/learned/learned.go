// Package learned is the strongest linker. It holds a whole window of a log, as the reader of a copy does, and works in
// five steps, of which three are small networks:
//
//  1. It embeds each session: a network weighs each host by how much such a visit tends to say about its user.
//  2. An index of the rarer hosts proposes candidate pairs, and a network weighs the evidence for each.
//  3. Candidates from all periods form a graph, which gives each session a neighborhood.
//  4. For two periods, a network turns evidence and neighborhoods into odds, in view of all other pairs.
//  5. Belief propagation matches the sessions one to one.
//
// Its cost is linear in the sessions. A [TrainingSet] fits the networks; the program in ./fit made the built-in ones.
package learned

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/matching"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/nearest"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/perceptron"
	"github.com/telltale-privacy/telltale/hostlog/internal/scratch"
	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/internal/vec"
)

const (
	// Each session proposes so many of the other period by its hosts, and so many by its neighborhood.
	proposals, neighborProposals = 12, 4
	// linkBudget is how many postings of the index a session may read for that, or its share of periodBudget if that is more.
	linkBudget, periodBudget = 16_384, 16_000_000
	// profileDepth is how many of a profile's latest sessions count.
	profileDepth = 8
)

// A Model holds the weights of the linker's networks. None of them is about any host or user.
type Model struct {
	Visits perceptron.Network `json:"visits"` // from a visit's features to the logarithm of its weight in each learned channel
	Pairs  perceptron.Network `json:"pairs"`  // from a pair's features to its evidence
	Links  perceptron.Network `json:"links"`  // from a pair's scores and those of its rivals to a correction of its odds
}

//go:embed model.json
var builtinJSON []byte

// Builtin returns the model that ships with Telltale.
var Builtin = sync.OnceValue(func() *Model {
	var m Model
	if err := json.Unmarshal(builtinJSON, &m); err != nil {
		panic("learned: the built-in model is damaged: " + err.Error())
	}
	return &m
})

// Kind returns the linker with a model, which is not asked for until it is needed.
func Kind(model func() *Model) linker.Kind {
	return linker.Kind{Name: "learned", New: func(cut hostlog.Cut, seed uint64) linker.Linker { return newLinker(model(), cut, seed) }}
}

type learner struct {
	model  *Model
	random *rand.Rand
	budget int
	small  int // up to so many sessions on one side, all pairs are candidates
	window window

	ranking    ranking // scratch, as are the next
	proposed   [][2]int32
	candidates []matching.Candidate
}

func newLinker(model *Model, cut hostlog.Cut, seed uint64) *learner {
	return &learner{
		model: model, random: rand.New(rand.NewPCG(seed, 0)), budget: linkBudget, small: proposals + neighborProposals, window: window{cut: cut},
	}
}

// Observe implements [linker.Linker].
func (l *learner) Observe(ctx context.Context, periods []linker.Period) error {
	if err := l.window.read(ctx, periods, l.random); err != nil {
		return err
	}
	return l.window.prepare(ctx, l.model)
}

// prepare sets all that depends on the model in a window that has been read.
func (w *window) prepare(ctx context.Context, model *Model) error {
	err := parallel.Chunks(ctx, len(w.sessions), chunkSize, func(from, to int) {
		work := passes.Get()
		defer passes.Put(work)
		for i := from; i < to; i++ {
			w.visitFeatures(work, &w.sessions[i])
			w.embed(&w.sessions[i], model.Visits, work)
			w.blend(&w.sessions[i])
		}
	})
	if err != nil || !w.hasGraph() {
		return err
	}
	return w.connect(ctx, model.Pairs)
}

// Link implements [linker.Linker].
func (l *learner) Link(ctx context.Context, profiles []linker.Profile, sessions []*linker.Session) (linker.Guesses, error) {
	w, r := &l.window, &l.ranking
	profileAt := w.order(len(profiles), func(i int) *linker.Session { return profiles[i][len(profiles[i])-1] })
	sessionAt := w.order(len(sessions), func(i int) *linker.Session { return sessions[i] })
	var sides [2][]int32
	var owners []int32 // by earlier session, the place of its profile
	sizes := make([]int, len(profiles))
	for place, i := range profileAt {
		for _, s := range profiles[i][max(len(profiles[i])-profileDepth, 0):] {
			if number, ok := w.numbers[s]; ok {
				sides[earlier], owners, sizes[place] = append(sides[earlier], number), append(owners, int32(place)), sizes[place]+1
			}
		}
	}
	for _, i := range sessionAt {
		sides[later] = append(sides[later], w.numbers[sessions[i]])
	}
	if err := l.compare(ctx, w, sides); err != nil {
		return linker.Guesses{}, err
	}
	l.candidates = scratch.Resized(l.candidates, len(r.pairs))
	err := r.judge(ctx, l.model.Links, func(i int, logOdds float32) {
		ends := r.pairs[i].ends
		l.candidates[i] = matching.Candidate{Profile: owners[ends[earlier]], Session: ends[later], Odds: float64(vec.Exp(logOdds))}
	})
	if err != nil {
		return linker.Guesses{}, err
	}
	m := matching.Matching{Candidates: l.candidates, Profiles: len(profiles), Sessions: len(sessions)}
	if len(owners) > len(profiles) {
		m.Average(sizes)
	}
	guesses := m.Decide()
	for _, links := range [][]linker.Link{guesses.Claimed, guesses.Forced} {
		for i, link := range links {
			links[i] = linker.Link{Profile: profileAt[link.Profile], Session: sessionAt[link.Session]}
		}
	}
	return guesses, nil
}

// order returns the positions of n sessions, in the window's own order.
func (w *window) order(n int, session func(int) *linker.Session) []int {
	positions, numbers := make([]int, n), make([]int32, n)
	for i := range positions {
		positions[i], numbers[i] = i, w.numbers[session(i)]
	}
	slices.SortFunc(positions, func(a, b int) int { return cmp.Or(int(numbers[a]-numbers[b]), a-b) })
	return positions
}

// compare sets the ranking to the candidate pairs of two sides, with their scores.
func (l *learner) compare(ctx context.Context, w *window, sides [2][]int32) error {
	r := &l.ranking
	r.window, r.sides = w, sides
	if err := l.shortlist(ctx); err != nil {
		return err
	}
	err := r.weigh(ctx, l.model.Pairs)
	if err == nil && w.hasGraph() {
		err = r.compareNeighborhoods(ctx)
	}
	r.rank()
	return err
}

// shortlist lists the pairs that either end proposes.
func (l *learner) shortlist(ctx context.Context) (err error) {
	c := &l.ranking.comparison
	if min(len(c.sides[earlier]), len(c.sides[later])) <= l.small {
		c.listAll()
		return nil
	}
	x := nearest.Indexes.Get()
	defer nearest.Indexes.Put(x)
	l.proposed = l.proposed[:0]
	ask := func(side, count, words int, terms func(*session) []nearest.Term) {
		of := func(side int) func(int) []nearest.Term {
			return func(i int) []nearest.Term { return terms(c.session(side, int32(i))) }
		}
		if err == nil {
			budget := max(l.budget, periodBudget/len(c.sides[side]))
			queries := nearest.Search{Queries: len(c.sides[side]), Query: of(side), Nearest: count, Budget: budget}
			x.Build(len(c.sides[1-side]), words, of(1-side))
			l.proposed, err = propose(ctx, l.proposed, x, queries, side)
		}
	}
	for side := range c.sides {
		ask(side, proposals, c.words(), func(s *session) []nearest.Term { return s.terms })
	}
	if c.hasGraph() {
		ask(earlier, neighborProposals, len(c.sessions), func(s *session) []nearest.Term { return s.far })
	}
	if err == nil {
		c.list(l.proposed)
	}
	return err
}
