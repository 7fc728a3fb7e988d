package attack

import (
	"context"
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/internal/parallel"
)

// shortlist is how many sessions of the other period each session proposes for a closer look.
const shortlist = 32

// The two sides of a comparison.
const (
	earlier = iota
	later
)

// A pair is a session of each side that may have the same user.
type pair struct {
	ends    [2]int32 // by side
	overlap spectrum // the dot product of their weights
}

// A comparison holds the likely pairs among the sessions of two periods. Its size is linear in theirs.
type comparison struct {
	sides [2][]*Sample
	words [2][][]uint32 // by side, session and visit
	hosts int           // the number of words
	pairs []pair        // sorted by their later end
	// starts says, by later session, where its pairs begin.
	starts []int
	rivals [2][]rivalry // by side and session
}

// compare shortlists pairs and measures their overlap. known is scratch.
//
// Earlier sessions propose by the learned weights and later ones by the fixed weights,
// so that a log unlike those the model was fitted on still gets its pairs looked at.
func compare(ctx context.Context, sides [2][]*Sample, known *vocabulary) (*comparison, error) {
	c := &comparison{sides: sides}
	c.numberHosts(known)
	fromEarlier, err := c.propose(ctx, earlier, blendedWeight)
	if err != nil {
		return nil, err
	}
	partners, err := c.propose(ctx, later, func(p *portrait, visit int) float32 { return p.weights[visit][rarityChannel] })
	if err != nil {
		return nil, err
	}
	for a, proposed := range fromEarlier {
		for _, b := range proposed {
			partners[b] = append(partners[b], int32(a))
		}
	}
	for b, proposed := range partners {
		slices.Sort(proposed)
		partners[b] = slices.Compact(proposed)
	}
	c.listPairs(partners)
	err = parallel.Chunks(ctx, len(partners), 4*chunkSize, func(from, to int) {
		c.eachPair(from, to, func(i int, shared [][2]int32) {
			a, b := c.portraits(i)
			var sum [channels]float64
			for _, visits := range shared {
				addProduct(&sum, &a.weights[visits[earlier]], &b.weights[visits[later]])
			}
			for channel, overlap := range sum {
				c.pairs[i].overlap[channel] = float32(overlap)
			}
		})
	})
	return c, err
}

func (c *comparison) numberHosts(known *vocabulary) {
	known.reset()
	for side, samples := range c.sides {
		c.words[side] = make([][]uint32, len(samples))
		for i, s := range samples {
			c.words[side][i] = make([]uint32, len(s.visits))
			for j, v := range s.visits {
				c.words[side][i][j] = known.add(v.Host)
			}
		}
	}
	c.hosts = known.size()
}

func (c *comparison) listPairs(partners [][]int32) {
	c.starts = make([]int, len(partners)+1)
	for b, proposed := range partners {
		c.starts[b+1] = c.starts[b] + len(proposed)
	}
	c.pairs = make([]pair, 0, c.starts[len(partners)])
	for b, proposed := range partners {
		for _, a := range proposed {
			c.pairs = append(c.pairs, pair{ends: [2]int32{a, int32(b)}})
		}
	}
}

func (c *comparison) portraits(pair int) (a, b *portrait) {
	ends := c.pairs[pair].ends
	return c.sides[earlier][ends[earlier]].portrait, c.sides[later][ends[later]].portrait
}

// blendedWeight folds a visit's learned channels into one.
func blendedWeight(p *portrait, visit int) float32 {
	var squares float32
	for c := fixedChannels; c < channels; c++ {
		share := p.weights[visit][c] / p.norms[c]
		squares += share * share
	}
	return sqrt(squares)
}

// propose returns, for each session of a side, the sessions of the other side with the highest cosine.
func (c *comparison) propose(ctx context.Context, side int, weight func(*portrait, int) float32) ([][]int32, error) {
	vector := func(terms []term, side, session int) []term {
		p, squares := c.sides[side][session].portrait, 1e-9
		terms = slices.Grow(terms, len(p.weights))
		for visit, word := range c.words[side][session] {
			w := float64(weight(p, visit))
			terms, squares = append(terms, term{word, w}), squares+w*w
		}
		scale(terms, 1/math.Sqrt(squares))
		return terms
	}
	rows := make([][]term, len(c.sides[1-side]))
	err := parallel.Chunks(ctx, len(rows), 4*chunkSize, func(from, to int) {
		for i := from; i < to; i++ {
			rows[i] = vector(nil, 1-side, i)
		}
	})
	if err != nil {
		return nil, err
	}
	products, proposed := newIndex(rows, c.hosts), make([][]int32, len(c.sides[side]))
	return proposed, parallel.Chunks(ctx, len(proposed), 2*chunkSize, func(from, to int) {
		scores := make([]float64, len(rows))
		var query []term
		for i := from; i < to; i++ {
			clear(scores)
			query = vector(query[:0], side, i)
			products.addProducts(scores, query)
			proposed[i] = highest(scores, i*shortlist)
		}
	})
}

// highest returns the positions of the shortlist highest scores. Ties go to those from start on, wrapping around,
// so that sessions which all look alike do not all propose the same few.
func highest(scores []float64, start int) []int32 {
	best := make([]int32, 0, shortlist+1)
	floor, i := float32(-1), start%len(scores)
	for range scores {
		if score := float32(scores[i]); score > floor {
			place := len(best)
			for place > 0 && float32(scores[best[place-1]]) < score {
				place--
			}
			if best = slices.Insert(best, place, int32(i)); len(best) >= shortlist {
				best, floor = best[:shortlist], float32(scores[best[shortlist-1]])
			}
		}
		if i++; i == len(scores) {
			i = 0
		}
	}
	return best
}

// eachPair calls do for the pairs of some later sessions, with the visit on each side of every host that both share.
func (c *comparison) eachPair(from, to int, do func(pair int, shared [][2]int32)) {
	visitOf := make([]int32, c.hosts) // one more than the visit of the later session, or 0
	var shared [][2]int32
	for b := from; b < to; b++ {
		for visit, word := range c.words[later][b] {
			visitOf[word] = int32(visit) + 1
		}
		for i := c.starts[b]; i < c.starts[b+1]; i++ {
			words := c.words[earlier][c.pairs[i].ends[earlier]]
			shared = extend(shared, len(words))
			n := uint32(0)
			for visit, word := range words {
				shared[n] = [2]int32{int32(visit), visitOf[word] - 1}
				n += oneIf(visitOf[word] > 0)
			}
			do(i, shared[:n])
		}
		for _, word := range c.words[later][b] {
			visitOf[word] = 0
		}
	}
}
