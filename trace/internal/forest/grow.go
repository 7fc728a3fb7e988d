package forest

import (
	"math"
	"math/rand/v2"
	"slices"
)

// thresholds is how many a node tries for a feature, unless the trees are extra. With no more items than that, it tries all.
const thresholds = 16

// A grower grows one tree at a time, and keeps its memory for the next.
type grower struct {
	*table
	*deal
	extra bool

	source *rand.PCG
	rng    *rand.Rand
	tree   tree
	order  []int32 // of the bundles
	items  []item  // by class, within each node
	spare  []item

	// Of the node that is being split:
	runs      []run
	low, high ranks
	limits    []ranks
	splits    splits
}

func newGrower(t *table, extra bool) *grower {
	g := &grower{table: t, extra: extra, source: new(rand.PCG), spare: make([]item, len(t.rows)), runs: make([]run, len(t.rows))}
	g.rng = rand.New(g.source)
	return g
}

func (g *grower) grow(d *deal, seed uint64, number int) tree {
	g.source.Seed(seed, uint64(number))
	g.deal, g.order, g.items = d, g.order[:0], append(g.items[:0], g.byClass...)
	for i := range d.bundles {
		g.order = append(g.order, int32(i))
	}
	if !g.extra {
		g.bootstrap()
	}
	g.tree = tree{append(g.tree.nodes[:0], node{}), g.tree.shares[:0]}
	g.fill(0, g.items)
	return tree{slices.Clone(g.tree.nodes), slices.Clone(g.tree.shares)}
}

// bootstrap weighs each item by how often it is drawn, and drops those that never are.
func (g *grower) bootstrap() {
	for range g.items {
		g.items[g.rng.IntN(len(g.items))].weight++
	}
	kept := 0
	for _, it := range g.items {
		it.weight-- // all began at 1
		g.items[kept] = it
		kept += int(one(it.weight > 0))
	}
	g.items = g.items[:kept]
}

// A split sends the items whose rank in a lane of a bundle is at most limit to the left.
type split struct {
	*bundle
	lane  int
	limit uint16
}

// fill makes a node for the items, and all below it.
func (g *grower) fill(at int32, items []item) {
	var best split
	if g.count(items); len(g.runs) > 1 {
		best = g.choose(items)
	}
	if best.bundle == nil {
		g.tree.nodes[at] = g.leaf(items)
		return
	}
	left, threshold := g.partition(items, best)
	next := int32(len(g.tree.nodes))
	g.tree.nodes = append(g.tree.nodes, node{}, node{})
	g.tree.nodes[at] = node{best.features[best.lane], threshold, next}
	g.fill(next, items[:left])
	g.fill(next+1, items[left:])
}

// count finds the runs. It has no branch, since runs are short.
func (g *grower) count(items []item) {
	runs, class := g.runs[:len(items)], items[0].class
	var last, count, weight int32
	for _, it := range items {
		other := one(it.class != class)
		last, class, count, weight = last+other, it.class, count&(other-1)+1, weight&(other-1)+it.weight
		runs[last] = run{count, float32(weight)}
	}
	g.runs = runs[:last+1]
}

func (g *grower) leaf(items []item) node {
	var total float32
	for _, r := range g.runs {
		total += r.weight
	}
	leaf := node{feature: -int32(len(g.runs)), next: int32(len(g.tree.shares))}
	for _, r := range g.runs {
		g.tree.shares, items = append(g.tree.shares, share{items[0].class, r.weight / total}), items[r.items:]
	}
	return leaf
}

// choose returns the purest split among random features, or none if no feature varies among the items.
// One that is constant does not count as tried.
func (g *grower) choose(items []item) (best split) {
	var highest uint64 // the bits of a purity, which are in its order, above what is left of the tries
	tries := g.tries
	for i := 0; i < len(g.order) && tries > 0; i++ {
		drawn := i + g.rng.IntN(len(g.order)-i)
		g.order[i], g.order[drawn] = g.order[drawn], g.order[i]
		b, first, before := &g.bundles[g.order[i]], g.rng.IntN(lanes), highest
		g.try(b, items)
		for j := 0; j < lanes && tries > 0; j++ {
			purity := math.Float32bits(g.splits.purities[(first+j)%lanes])
			highest, tries = max(highest, uint64(purity)<<32|uint64(lanes-1-j)), tries-int(one(purity > 0))
		}
		if highest>>32 > before>>32 {
			lane := (first + lanes - 1 - int(highest%lanes)) % lanes
			best = split{b, lane, uint16(g.splits.limits[lane])}
		}
	}
	return best
}

// try sets splits for each feature of a bundle.
func (g *grower) try(b *bundle, items []item) {
	g.limits, g.splits = g.limits[:0], splits{}
	switch {
	case g.extra:
		bounds(&g.low, &g.high, b.rows, items)
		for first := 0; first < lanes; first += 4 {
			bits := g.source.Uint64()
			for lane := first; lane < first+4; lane, bits = lane+1, bits>>16 {
				g.low[lane] += uint16(uint32(g.high[lane]-g.low[lane]) * uint32(uint16(bits)) >> 16)
			}
		}
		g.limits = append(g.limits, g.low)
	case len(items) <= thresholds:
		for _, it := range items {
			g.limits = append(g.limits, b.rows[it.row])
		}
	default:
		bounds(&g.low, &g.high, b.rows, items)
		g.limits = append(g.limits, g.low) // so that a feature that varies always has a split
		offset := g.rng.IntN(len(items))
		for i := range thresholds - 1 { // evenly over the items, and so over the classes
			g.limits = append(g.limits, b.rows[items[(offset+i*len(items))/(thresholds-1)].row])
		}
	}
	purest(&g.splits, b.rows, items, g.runs, g.limits)
}

// partition moves the left items to the front, and returns their number and a threshold in the gap between the sides.
func (g *grower) partition(items []item, s split) (left int, threshold float32) {
	rows, lane, spare, right := s.rows, s.lane%lanes, g.spare, 0
	below, above := uint64(0), uint64(math.MaxUint64) // the nearest rank on each side, above its row
	for _, it := range items {
		rank := rows[it.row][lane]
		goesLeft, key := uint64(one(rank <= s.limit)), uint64(rank)<<32|uint64(it.row)
		below, above = max(below, key&-goesLeft), min(above, key|-goesLeft)
		items[left], spare[right] = it, it
		left, right = left+int(goesLeft), right+1-int(goesLeft)
	}
	copy(items[left:], spare[:right])
	feature := s.features[lane]
	low, high, place := g.rows[uint32(below)][feature], g.rows[uint32(above)][feature], float32(0.5)
	if g.extra {
		place = g.rng.Float32()
	}
	if threshold = low + place*(high-low); threshold >= high {
		threshold = low
	}
	return left, threshold
}
