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
	// fittedCrowd is the logarithm of the most sessions in a period that the model has been fitted on, about 660.
	fittedCrowd = 6.5
	// halfListBias is how much higher log ratios come out with half a shortlist, and crowdGain how far they may fall
	// short for each unit of excess. Both were measured on made-up logs.
	halfListBias, crowdGain = 1.2, 1.5
	// Proposals compare vectors of this length, in whole numbers. Their products then add up exactly in single
	// precision, and so alike in any order of the hosts.
	vectorLength = 4000
)

// crowd returns the logarithm of the sessions on a side.
func (c *comparison) crowd() float32 {
	return (ln(len(c.sides[earlier])) + ln(len(c.sides[later]))) / 2
}

// excess returns the logarithm of how many times larger the crowd is than any that the model was fitted on, or 0.
func (c *comparison) excess() float64 { return max(float64(c.crowd()-fittedCrowd), 0) }

// selection returns how many sessions each proposes, and what that adds to a pair's log ratio without being evidence.
// In a large crowd, half a shortlist finds as many users and saves a third of the time.
func (c *comparison) selection() (proposals int, bias float64) {
	if c.excess() > math.Ln2 {
		return shortlist / 2, halfListBias
	}
	return shortlist, 0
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
	products := indexes.get()
	defer indexes.put(products)
	rows := products.blank(len(c.sides[1-side]))
	err := parallel.Chunks(ctx, len(rows), 4*chunkSize, func(from, to int) {
		for i := from; i < to; i++ {
			rows[i] = vector(rows[i][:0], 1-side, i)
		}
	})
	if err != nil {
		return nil, err
	}
	products.build(c.known.size())
	proposed := make([][]int32, len(c.sides[side]))
	n, _ := c.selection()
	return proposed, products.multiply(ctx, len(proposed),
		func(terms []term, i int) []term { return vector(terms, side, i) },
		func(i int, _ []term, scores []float32) { proposed[i] = highest(scores, n, i*n) })
}

// highest returns the positions of the n highest scores, up to a shortlist. There are at least as many, and none below 0.
// Ties go to those from start on, wrapping around, so that sessions which all look alike do not all propose the same few.
func highest(scores []float32, n, start int) []int32 {
	best := make([]posting, n, shortlist)
	for i := range best {
		best[i].weight = -1
	}
	start %= len(scores)
	for _, stretch := range [][2]int{{start, len(scores)}, {0, start}} {
		part := scores[:stretch[1]]
		for i := stretch[0]; ; i++ {
			if i = nextAbove(part, i, best[n-1].weight); i == len(part) {
				break
			}
			place := n - 1
			for ; place > 0 && best[place-1].weight < part[i]; place-- {
				best[place] = best[place-1]
			}
			best[place] = posting{uint32(i), part[i]}
		}
	}
	positions := make([]int32, n, 2*n)
	for i, p := range best {
		positions[i] = int32(p.row)
	}
	return positions
}
