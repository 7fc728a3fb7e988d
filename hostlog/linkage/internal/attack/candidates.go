package attack

import (
	"context"
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/internal/parallel"
)

const (
	// shortlist is how many sessions of the other period each session proposes for a closer look.
	shortlist = 32
	// Proposals compare vectors of this length, in whole numbers. Their products then add up exactly in single
	// precision, and so alike in any order of the hosts.
	vectorLength = 4000
)

// The two sides of a comparison.
const (
	earlier = iota
	later
)

// A pair is a session of each side that may have the same user.
type pair struct {
	ends     [2]int32 // by side
	overlap  spectrum // the dot product of their weights
	likeness spectrum // see likenessOf
}

// A comparison holds the likely pairs among the sessions of two periods. Its size is linear in theirs,
// and it keeps its memory for the next two.
type comparison struct {
	sides [2][]*Sample
	known vocabulary
	words [2][][]uint32 // by side, session and visit
	pairs []pair        // sorted by their later end
	// starts says, by later session, where its pairs begin.
	starts []int
	rivals [2][]rivalry // by side and session

	rows     [][]term // scratch, as is the next
	products index
}

// compare shortlists pairs, and measures their likeness and that of their rivals.
func (c *comparison) compare(ctx context.Context, sides [2][]*Sample) error {
	c.sides = sides
	c.numberHosts()
	partners, err := c.partners(ctx)
	if err != nil {
		return err
	}
	c.listPairs(partners)
	err = parallel.Chunks(ctx, len(partners), 4*chunkSize, func(from, to int) {
		c.eachPair(from, to, func(i int, shared [][2]int32) {
			a, b := c.portraits(i)
			c.pairs[i].measure(a, b, shared)
		})
	})
	if err == nil {
		c.findRivals()
	}
	return err
}

// measure sums in double precision, so that the order of the hosts does not show in the rounded result.
func (p *pair) measure(a, b *portrait, shared [][2]int32) {
	var s0, s1, s2, s3, s4, s5, s6, s7 float64 // an array would not stay in registers
	for _, visits := range shared {
		x, y := &a.weights[visits[earlier]], &b.weights[visits[later]]
		s0, s1, s2, s3 = s0+float64(x[0]*y[0]), s1+float64(x[1]*y[1]), s2+float64(x[2]*y[2]), s3+float64(x[3]*y[3])
		s4, s5, s6, s7 = s4+float64(x[4]*y[4]), s5+float64(x[5]*y[5]), s6+float64(x[6]*y[6]), s7+float64(x[7]*y[7])
	}
	for channel, sum := range &[channels]float64{s0, s1, s2, s3, s4, s5, s6, s7} {
		p.overlap[channel] = float32(sum)
		p.likeness[channel] = likenessOf(float32(sum) / (a.norms[channel] * b.norms[channel]))
	}
}

func (c *comparison) numberHosts() {
	c.known.reset()
	for side, samples := range c.sides {
		c.words[side] = extend(c.words[side], len(samples))
		for i, s := range samples {
			words := resized(c.words[side][i], len(s.visits))
			for j := range s.visits {
				words[j] = c.known.add(s.visits[j].Host)
			}
			c.words[side][i] = words
		}
	}
}

// partners returns, for each later session, the earlier ones to pair it with, in order.
//
// Earlier sessions propose by the learned weights and later ones by the fixed weights,
// so that a log unlike those the model was fitted on still gets its pairs looked at.
func (c *comparison) partners(ctx context.Context) ([][]int32, error) {
	if min(len(c.sides[earlier]), len(c.sides[later])) <= shortlist {
		everybody := make([]int32, len(c.sides[earlier]))
		for a := range everybody {
			everybody[a] = int32(a)
		}
		return slices.Repeat([][]int32{everybody}, len(c.sides[later])), nil
	}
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
	return partners, parallel.Chunks(ctx, len(partners), 4*chunkSize, func(from, to int) {
		for b := from; b < to; b++ {
			slices.Sort(partners[b])
			partners[b] = slices.Compact(partners[b])
		}
	})
}

func (c *comparison) listPairs(partners [][]int32) {
	c.starts = zeroed(c.starts, len(partners)+1)
	for b, proposed := range partners {
		c.starts[b+1] = c.starts[b] + len(proposed)
	}
	c.pairs = resized(c.pairs, c.starts[len(partners)])
	for b, proposed := range partners {
		for i, a := range proposed {
			c.pairs[c.starts[b]+i].ends = [2]int32{a, int32(b)}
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
		factor := vectorLength / math.Sqrt(squares)
		for i, t := range terms {
			terms[i].weight = math.Floor(factor*t.weight + 0.5)
		}
		return terms
	}
	c.rows = extend(c.rows, len(c.sides[1-side]))
	rows := c.rows[:len(c.sides[1-side])]
	err := parallel.Chunks(ctx, len(rows), 4*chunkSize, func(from, to int) {
		for i := from; i < to; i++ {
			rows[i] = vector(rows[i][:0], 1-side, i)
		}
	})
	if err != nil {
		return nil, err
	}
	c.products.build(rows, c.known.size())
	proposed := make([][]int32, len(c.sides[side]))
	return proposed, c.products.multiply(ctx, len(proposed),
		func(terms []term, i int) []term { return vector(terms, side, i) },
		func(i int, _ []term, scores []float32) { proposed[i] = highest(scores, i*shortlist) })
}

// highest returns the positions of the shortlist highest scores, of which there are at least as many and none below 0.
// Ties go to those from start on, wrapping around, so that sessions which all look alike do not all propose the same few.
func highest(scores []float32, start int) []int32 {
	var best [shortlist]posting
	for i := range best {
		best[i].weight = -1
	}
	start %= len(scores)
	for _, stretch := range [][2]int{{start, len(scores)}, {0, start}} {
		part := scores[:stretch[1]]
		for i := stretch[0]; ; i++ {
			if i = nextAbove(part, i, best[shortlist-1].weight); i == len(part) {
				break
			}
			place := shortlist - 1
			for ; place > 0 && best[place-1].weight < part[i]; place-- {
				best[place] = best[place-1]
			}
			best[place] = posting{uint32(i), part[i]}
		}
	}
	positions := make([]int32, shortlist, 2*shortlist)
	for i, p := range best {
		positions[i] = int32(p.row)
	}
	return positions
}

// A lookup says, by word, which visit of one session has it, counted from 1. It is all zero between uses.
type lookup []int32

var lookups spares[lookup]

// eachPair calls do for the pairs of some later sessions, with the visit on each side of every host that both share.
func (c *comparison) eachPair(from, to int, do func(pair int, shared [][2]int32)) {
	spare := lookups.get()
	defer lookups.put(spare)
	*spare = extend(*spare, c.known.size())
	visitOf := *spare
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
