package learned

import (
	"context"

	"github.com/telltale-privacy/telltale/hostlog/internal/linker/nearest"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/perceptron"
	"github.com/telltale-privacy/telltale/hostlog/internal/scratch"
	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/internal/vec"
)

const (
	// Each session proposes sessions of any other period as its neighbors: two for each period, within these bounds.
	fewestProposals, mostProposals = 8, 32
	// For that it may read graphBudget postings of the index, or its share of windowBudget if that is more.
	graphBudget, windowBudget = 3072, 80_000_000
	// Edges stretch the evidence by sharpness around its even point, since a few sure edges make better neighborhoods than
	// many doubtful ones.
	sharpness, evenPoint = 1.5, 5
	// A neighborhood keeps so many of the sessions that one step reaches, and so many of those that three do.
	nearSize, farSize = 12, 24
	// leastEdge is the probability below which an edge is not worth following.
	leastEdge = 0.003
)

// A neighborhood holds the sessions of all periods that probably have a session's user. Two sessions that share no
// host still have similar neighborhoods if they resemble the same sessions of other days.
//
// Its vectors are where a random walk from the session ends, on a graph whose edges are the probabilities that two
// sessions have one user. They hold the roots of the chances, so they have length 1.
type neighborhood struct {
	near, far []nearest.Term
	alone     float32 // the weight of the session itself in near
}

// hasGraph reports whether there is a third period, to say anything of two others.
func (w *window) hasGraph() bool { return len(w.periods) > 2 }

// connect sets each session's neighborhood.
func (w *window) connect(ctx context.Context, pairs perceptron.Network) error {
	edges, err := w.edges(ctx, pairs)
	if err != nil {
		return err
	}
	step, err := w.walk(ctx, nearSize, func(sums *nearest.Accumulator, i int) {
		sums.Add(edges[i], 1)
		sums.Add([]nearest.Term{{Word: uint32(i), Weight: 1}}, 1)
	})
	reach := step
	for steps := 1; steps < 3 && err == nil; steps++ {
		before := reach
		reach, err = w.walk(ctx, farSize, func(sums *nearest.Accumulator, i int) {
			for _, t := range step[i] {
				sums.Add(before[t.Word], t.Weight)
			}
		})
	}
	if err != nil {
		return err
	}
	for i := range w.sessions {
		w.sessions[i].neighborhood = neighborhood{takeRoots(step[i]), takeRoots(reach[i]), step[i][0].Weight}
	}
	return nil
}

func takeRoots(terms []nearest.Term) []nearest.Term {
	for i, t := range terms {
		terms[i].Weight = sqrt(t.Weight)
	}
	return terms
}

// walk returns, for each session, the highest entries of a sum, scaled so that they add up to 1.
func (w *window) walk(ctx context.Context, size int, sum func(sums *nearest.Accumulator, session int)) ([][]nearest.Term, error) {
	rows := make([][]nearest.Term, len(w.sessions))
	return rows, parallel.Chunks(ctx, len(rows), chunkSize, func(from, to int) {
		sums, all := nearest.Accumulators.Get(), make([]nearest.Term, 0, (to-from)*size)
		defer nearest.Accumulators.Put(sums)
		sums.Reserve(len(rows))
		for i := from; i < to; i++ {
			sum(sums, i)
			top, total := sums.Take(size, 0, 0, 0), float32(0)
			for _, t := range top {
				total += t.Weight
			}
			for _, t := range top {
				all = append(all, nearest.Term{Word: t.Word, Weight: t.Weight / total})
			}
			rows[i] = all[len(all)-len(top):]
		}
	})
}

// edges returns, for each session, its likely neighbors with their probabilities. A user has one session in a period,
// so a session's pairs with one period compete.
func (w *window) edges(ctx context.Context, pairs perceptron.Network) ([][]nearest.Term, error) {
	c, err := w.compareAll(ctx)
	if err == nil {
		err = c.weigh(ctx, pairs)
	}
	if err != nil {
		return nil, err
	}
	odds := make([]float32, len(c.pairs))
	for i, p := range c.pairs {
		odds[i] = vec.Exp(evenPoint+sharpness*(p.scores[evidenceScore]-evenPoint)) / sqrt(w.crowd(p.ends[earlier])*w.crowd(p.ends[later]))
	}
	rivals := c.rivalOdds(odds)
	edges := make([][]nearest.Term, len(w.sessions))
	for i, p := range c.pairs {
		if chance := odds[i] / (1 + atLeast(rivals[i]-odds[i], odds[i])); chance > leastEdge {
			a, b := p.ends[earlier], p.ends[later]
			edges[a] = append(edges[a], nearest.Term{Word: uint32(b), Weight: chance})
			edges[b] = append(edges[b], nearest.Term{Word: uint32(a), Weight: chance})
		}
	}
	return edges, nil
}

// crowd returns the number of sessions in the period of one.
func (w *window) crowd(session int32) float32 {
	p := w.periods[w.sessions[session].period]
	return float32(p.to - p.from)
}

// compareAll returns the candidate pairs among all sessions of different periods.
func (w *window) compareAll(ctx context.Context) (*comparison, error) {
	all := make([]int32, len(w.sessions))
	for i := range all {
		all[i] = int32(i)
	}
	x, terms := nearest.Indexes.Get(), func(i int) []nearest.Term { return w.sessions[i].terms }
	defer nearest.Indexes.Put(x)
	x.Build(len(all), w.words(), terms)
	count := min(max(2*len(w.periods), fewestProposals), mostProposals)
	budget := max(graphBudget, windowBudget/len(all))
	ownPeriod := func(i int) (from, to int32) {
		p := w.periods[w.sessions[i].period]
		return p.from, p.to
	}
	queries := nearest.Search{Queries: len(all), Query: terms, Nearest: count, Budget: budget, Skip: ownPeriod}
	proposed, err := propose(ctx, nil, x, queries, earlier)
	if err != nil {
		return nil, err
	}
	for i, p := range proposed {
		proposed[i] = [2]int32{min(p[0], p[1]), max(p[0], p[1])}
	}
	c := &comparison{window: w, sides: [2][]int32{all, all}}
	c.list(proposed)
	return c, nil
}

// rivalOdds returns, for each pair of compareAll, the sum of the odds of each end's pairs with the other end's period.
func (c *comparison) rivalOdds(odds []float32) []float32 {
	rivals := make([]float32, len(odds))
	byEarlier := make([]float32, len(c.sessions)) // for one later period at a time
	var byPeriod []float32                        // for one later session at a time
	for _, p := range c.periods {
		first := c.starts[p.from]
		pairs := c.pairs[first:c.starts[p.to]]
		for i, pair := range pairs {
			byEarlier[pair.ends[earlier]] += odds[first+i]
		}
		for b := p.from; b < p.to; b++ {
			byPeriod = scratch.Zeroed(byPeriod, len(c.periods))
			for i := c.starts[b]; i < c.starts[b+1]; i++ {
				byPeriod[c.sessions[c.pairs[i].ends[earlier]].period] += odds[i]
			}
			for i := c.starts[b]; i < c.starts[b+1]; i++ {
				a := c.pairs[i].ends[earlier]
				rivals[i] = byEarlier[a] + byPeriod[c.sessions[a].period]
			}
		}
		for _, pair := range pairs {
			byEarlier[pair.ends[earlier]] = 0
		}
	}
	return rivals
}

// spreads lends tables with a neighborhood's near and far weight for each session. They are all zero between uses.
var spreads scratch.Pool[[][2]float32]

// compareNeighborhoods sets the near and the far score of each pair.
func (c *comparison) compareNeighborhoods(ctx context.Context) error {
	return parallel.Chunks(ctx, len(c.sides[later]), chunkSize, func(from, to int) {
		spare := spreads.Get()
		defer spreads.Put(spare)
		*spare = scratch.Extend(*spare, len(c.sessions))
		spread := *spare
		set := func(n *neighborhood, factor float32) {
			for _, t := range n.near {
				spread[t.Word][0] = factor * t.Weight
			}
			for _, t := range n.far {
				spread[t.Word][1] = factor * t.Weight
			}
		}
		for b := from; b < to; b++ {
			set(&c.session(later, int32(b)).neighborhood, 1)
			for i := c.starts[b]; i < c.starts[b+1]; i++ {
				p, near, far := &c.pairs[i], float32(0), float32(0)
				a := c.session(earlier, p.ends[earlier])
				for _, t := range a.near {
					near += t.Weight * spread[t.Word][0]
				}
				for _, t := range a.far {
					far += t.Weight * spread[t.Word][1]
				}
				p.scores[nearScore], p.scores[farScore] = 3*sqrt(near), 3*sqrt(far)
			}
			set(&c.session(later, int32(b)).neighborhood, 0)
		}
	})
}
