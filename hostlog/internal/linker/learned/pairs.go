package learned

import (
	"context"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog/internal/linker/nearest"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/perceptron"
	"github.com/telltale-privacy/telltale/hostlog/internal/scratch"
	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/internal/vec"
)

// The features of a pair begin with two views of each channel.
const (
	similarityFeatures = iota * channels // how alike the two sessions are
	overlapFeatures                      // how much they share, whatever their sizes
	channelFeatures

	pairFeatures = channelFeatures + fixedChannels + outlineFeatures + 2

	// outputScale stretches a network's output to the range of log-likelihood ratios.
	outputScale = 3
	// maxLogRatio keeps sums of ratios from losing their small terms altogether.
	maxLogRatio = 25
	// pairBatch is how many pairs go through a network at once.
	pairBatch = 96
)

// The two sides of a comparison.
const (
	earlier = iota
	later
)

// The scores of a pair.
const (
	evidenceScore = iota // the logarithm of how much likelier its features are for one user than for two
	cosineScore          // its similarity in the rarity channel
	nearScore            // the similarity of the sessions' neighborhoods, see neighborhood
	farScore
	scores
)

// A pair is a session of each side that may have the same user.
type pair struct {
	ends   [2]int32 // by side, a position in it
	scores [scores]float32
}

// A comparison holds candidate pairs among two lists of a window's sessions.
type comparison struct {
	*window
	sides  [2][]int32
	pairs  []pair // sorted by their later end, then by the earlier
	starts []int  // by later session, where its pairs begin
}

func (c *comparison) session(side int, position int32) *session {
	return &c.sessions[c.sides[side][position]]
}

// listAll makes every pair a candidate.
func (c *comparison) listAll() {
	c.pairs, c.starts = c.pairs[:0], append(c.starts[:0], 0)
	for b := range c.sides[later] {
		for a := range c.sides[earlier] {
			c.pairs = append(c.pairs, pair{ends: [2]int32{int32(a), int32(b)}})
		}
		c.starts = append(c.starts, len(c.pairs))
	}
}

// list makes candidates of some pairs, which may come in any order and more than once. Those with a negative end are none.
func (c *comparison) list(proposed [][2]int32) {
	ends := make([]int, len(c.sides[later])+1)
	for _, p := range proposed {
		ends[p[later]+1] += int(vec.OneIf(p[earlier] >= 0))
	}
	for b := range c.sides[later] {
		ends[b+1] += ends[b]
	}
	partners := make([]int32, ends[len(ends)-1])
	for _, p := range proposed {
		if p[earlier] >= 0 {
			partners[ends[p[later]]] = p[earlier]
			ends[p[later]]++
		}
	}
	c.pairs, c.starts = slices.Grow(c.pairs[:0], len(partners)), append(c.starts[:0], 0)
	from := 0
	for b := range c.sides[later] {
		slices.Sort(partners[from:ends[b]])
		for _, a := range slices.Compact(partners[from:ends[b]]) {
			c.pairs = append(c.pairs, pair{ends: [2]int32{a, int32(b)}})
		}
		from, c.starts = ends[b], append(c.starts, len(c.pairs))
	}
}

// propose runs a search, and appends a pair for each row that it finds. The queries are the sessions of one side.
func propose(ctx context.Context, proposed [][2]int32, x *nearest.Index, s nearest.Search, side int) ([][2]int32, error) {
	first := len(proposed)
	proposed = slices.Grow(proposed, s.Queries*s.Nearest)[:first+s.Queries*s.Nearest]
	return proposed, x.Run(ctx, s, func(query int, rows []nearest.Term) {
		own := proposed[first+query*s.Nearest:][:s.Nearest]
		for i := range own {
			if own[i] = [2]int32{-1, -1}; i < len(rows) {
				own[i][side], own[i][1-side] = int32(query), int32(rows[i].Word)
			}
		}
	})
}

var passes scratch.Pool[perceptron.Pass]

// A matcher finds the hosts that one session shares with others.
type matcher struct {
	moments []int32 // by host, its moment in that session counted from 1; all zero between uses
	shared  [][2]int32
	// Those of its candidates, and their hosts. In a large crowd these are out of cache, and short loops fetch many at once.
	lists [][]moment
	hosts []uint32
}

// fetch returns the hosts of the earlier sessions of some pairs, end to end.
func (m *matcher) fetch(c *comparison, pairs []pair) []uint32 {
	m.lists = scratch.Resized(m.lists, len(pairs))
	total := 0
	for i := range pairs {
		m.lists[i] = c.session(earlier, pairs[i].ends[earlier]).moments
		total += len(m.lists[i])
	}
	m.hosts = scratch.Resized(m.hosts, total)
	rest := m.hosts
	for _, moments := range m.lists {
		for j := range moments {
			rest[j] = moments[j].host
		}
		rest = rest[len(moments):]
	}
	return m.hosts
}

var matchers scratch.Pool[matcher]

// eachPair calls do for the pairs of some later sessions, with the moment on each side of every host that both share.
func (c *comparison) eachPair(from, to int, do func(pair int, a, b *session, shared [][2]int32)) {
	m := matchers.Get()
	defer matchers.Put(m)
	m.moments = scratch.Extend(m.moments, len(c.hosts))
	for position := from; position < to; position++ {
		b, momentOf := c.session(later, int32(position)), m.moments
		for i, at := range b.moments {
			momentOf[at.host] = int32(i) + 1
		}
		hosts := m.fetch(c, c.pairs[c.starts[position]:c.starts[position+1]])
		for i := c.starts[position]; i < c.starts[position+1]; i++ {
			a := c.session(earlier, c.pairs[i].ends[earlier])
			m.shared = scratch.Extend(m.shared, len(a.moments))
			shared, n := m.shared, uint32(0)
			for j, host := range hosts[:len(a.moments)] {
				other := momentOf[host]
				shared[n] = [2]int32{int32(j), other - 1}
				n += vec.OneIf(other > 0)
			}
			do(i, a, b, shared[:n])
			hosts = hosts[len(a.moments):]
		}
		for _, at := range b.moments {
			momentOf[at.host] = 0
		}
	}
}

// overlap returns the dot product of two sessions in each channel. It sums in double precision, so that the order of
// the hosts does not show in the rounded result.
func overlap(a, b *session, shared [][2]int32) byChannel {
	var s0, s1, s2, s3, s4, s5, s6, s7 float64 // an array would not stay in registers
	for _, moments := range shared {
		x, y := &a.weights[moments[earlier]], &b.weights[moments[later]]
		s0, s1, s2, s3 = s0+float64(x[0]*y[0]), s1+float64(x[1]*y[1]), s2+float64(x[2]*y[2]), s3+float64(x[3]*y[3])
		s4, s5, s6, s7 = s4+float64(x[4]*y[4]), s5+float64(x[5]*y[5]), s6+float64(x[6]*y[6]), s7+float64(x[7]*y[7])
	}
	return byChannel{float32(s0), float32(s1), float32(s2), float32(s3), float32(s4), float32(s5), float32(s6), float32(s7)}
}

// similarityOf stretches the small cosines, where most pairs are.
func similarityOf(cosine float32) float32 { return 4 * sqrt(cosine+1e-4) }

// pairFeatures sets the features of a session and a later one.
func (w *window) pairFeatures(features *[pairFeatures]float32, a, b *session, shared [][2]int32) {
	dots := overlap(a, b, shared)
	for c, dot := range &dots {
		cosine := dot * a.scales[c] * b.scales[c]
		features[similarityFeatures+c], features[overlapFeatures+c] = similarityOf(cosine)-1, 2*sqrt(sqrt(dot+overlapFloor))-2
		if c < fixedChannels { // where all sessions are much alike, what tells is the distance that remains
			features[channelFeatures+c] = -ln(atLeast(1.001-cosine, 0.001)) / 2
		}
	}
	lag := w.periods[b.period].index - w.periods[a.period].index
	a.compare((*[outlineFeatures]float32)(features[channelFeatures+fixedChannels:]), &b.outline, isDaily(w.cut), max(lag, 1))
	features[pairFeatures-2], features[pairFeatures-1] = ln(len(w.periods))/2-1.2, 1
}

// overlapFloor keeps the slope of an overlap's root finite.
const overlapFloor = 0.1

// weigh sets the evidence and the cosine of each pair.
func (c *comparison) weigh(ctx context.Context, pairs perceptron.Network) error {
	return parallel.Chunks(ctx, len(c.sides[later]), chunkSize, func(from, to int) {
		work := passes.Get()
		defer passes.Put(work)
		first, end := c.starts[from], c.starts[to]
		features := work.Begin(min(pairBatch, end-first), pairFeatures)
		c.eachPair(from, to, func(i int, a, b *session, shared [][2]int32) {
			row := (*[pairFeatures]float32)(features[(i-first)*pairFeatures:])
			c.pairFeatures(row, a, b, shared)
			if c.pairs[i].scores[cosineScore] = row[similarityFeatures+rarityChannel]; i+1-first < work.Items() {
				return
			}
			outputs := pairs.Forward(work)
			for j := range work.Items() {
				c.pairs[first+j].scores[evidenceScore] = clamp(outputScale*outputs[j*perceptron.Width], -maxLogRatio, maxLogRatio)
			}
			first, features = i+1, work.Begin(min(pairBatch, end-i-1), pairFeatures)
		})
	})
}
