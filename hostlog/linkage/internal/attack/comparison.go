package attack

import (
	"context"

	"github.com/telltale-privacy/telltale/internal/parallel"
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
