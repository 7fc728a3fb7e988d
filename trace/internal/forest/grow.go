package forest

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// An item is a row of the table in a tree's sample.
type item struct{ row, class, weight int32 }

// A grower grows one tree at a time, and keeps its memory for the next.
type grower struct {
	*table
	extra   bool
	tries   int       // features for each split
	inverse []float64 // of each total weight

	rng  *rand.Rand
	tree tree
	// features has those that are known to be constant in the node at its end.
	features []int32
	items    []item

	// Of the node that is being split:
	total, left     []int32 // weights by class
	present         []int32 // the classes
	weight, squares int64   // the sum of total, and of its squares
	keys            []uint16
	sorted          []item
}

func newGrower(t *table, extra bool) *grower {
	n, classes := len(t.rows), slices.Max(t.classes)+1
	g := &grower{
		table: t, extra: extra, tries: max(1, int(math.Sqrt(float64(len(t.ranks))))), inverse: make([]float64, n+1),
		total: make([]int32, classes), left: make([]int32, classes), keys: make([]uint16, n), sorted: make([]item, n+1),
	}
	for weight := 1; weight <= n; weight++ {
		g.inverse[weight] = 1 / float64(weight)
	}
	return g
}

func (g *grower) grow(seed uint64, number int) tree {
	g.rng = rand.New(rand.NewPCG(seed, uint64(number)))
	g.features = append(g.features[:0], g.varying...)
	if g.extra { // half of the trees keep to the most relevant features, which the rest would drown where a few tell all
		kept := min(max(len(g.features)/[...]int{1, 1, 8, 64}[number%4], 4), len(g.features))
		g.features, g.tries = g.features[:kept], int(math.Sqrt(float64(kept)))
	}
	g.items = g.items[:0]
	for row, class := range g.classes {
		g.items = append(g.items, item{int32(row), int32(class), one(g.extra)})
	}
	if !g.extra {
		for range g.items {
			g.items[g.rng.IntN(len(g.items))].weight++
		}
		g.items = slices.DeleteFunc(g.items, func(it item) bool { return it.weight == 0 })
	}
	g.tree = tree{append(g.tree.nodes[:0], node{}), g.tree.shares[:0]}
	g.fill(0, g.items, len(g.features))
	return tree{slices.Clone(g.tree.nodes), slices.Clone(g.tree.shares)}
}

// A split sends the items whose rank in a feature is at most limit to the left.
type split struct {
	feature int32
	limit   uint16
	// purity is the sum of the squared class weights over the weight, for both sides. The highest has the lowest Gini impurity.
	purity float64
}

// fill makes a node for the items, and all below it. Only the first few features can still vary among them.
func (g *grower) fill(at int32, items []item, varying int) {
	g.count(items)
	var best split
	for tried := 0; len(g.present) > 1 && tried < min(g.tries, varying); {
		drawn := tried + g.rng.IntN(varying-tried)
		feature := g.features[drawn]
		s, place := g.try(items, feature), tried
		if s.purity == 0 {
			varying--
			place = varying
		} else if tried++; s.purity > best.purity {
			best = s
		}
		g.features[drawn], g.features[place] = g.features[place], feature
	}
	if best.purity == 0 {
		g.tree.nodes[at] = node{feature: -int32(len(g.present)), next: int32(len(g.tree.shares))}
		for _, class := range g.present {
			g.tree.shares = append(g.tree.shares, share{class, float32(g.total[class]) / float32(g.weight)})
		}
		return
	}
	left, threshold := g.partition(items, best)
	next := int32(len(g.tree.nodes))
	g.tree.nodes = append(g.tree.nodes, node{}, node{})
	g.tree.nodes[at] = node{best.feature, threshold, next}
	g.fill(next, items[:left], varying)
	g.fill(next+1, items[left:], varying)
}

func (g *grower) count(items []item) {
	for _, class := range g.present {
		g.total[class] = 0
	}
	g.present, g.weight, g.squares = g.present[:0], 0, 0
	for _, it := range items {
		if g.total[it.class] == 0 {
			g.present = append(g.present, it.class)
		}
		g.total[it.class] += it.weight
	}
	for _, class := range g.present {
		weight := int64(g.total[class])
		g.weight, g.squares = g.weight+weight, g.squares+weight*weight
	}
}

// try returns a split on the feature, with a purity of 0 if it is constant among the items.
func (g *grower) try(items []item, feature int32) split {
	ranks, keys := g.ranks[feature], g.keys[:len(items)]
	low, high := uint32(math.MaxUint16), uint32(0)
	for i, it := range items {
		rank := ranks[it.row]
		keys[i], low, high = rank, min(low, uint32(rank)), max(high, uint32(rank))
	}
	s := split{feature: feature}
	switch {
	case low == high:
	case g.extra:
		s.limit = uint16(low + g.rng.Uint32N(high-low))
		s.purity = g.purityAt(items, s.limit)
	default:
		s.limit, s.purity = g.search(items, low, high)
	}
	return s
}

func (g *grower) purityAt(items []item, limit uint16) float64 {
	left, keys := g.left, g.keys[:len(items)]
	for i, it := range items {
		left[it.class] += one(keys[i] <= limit) // without a bootstrap, every weight is 1
	}
	var weight, squaresLeft, squaresRight int64
	for _, class := range g.present {
		l, r := int64(left[class]), int64(g.total[class]-left[class])
		weight, squaresLeft, squaresRight, left[class] = weight+l, squaresLeft+l*l, squaresRight+r*r, 0
	}
	return float64(squaresLeft)*g.inverse[weight] + float64(squaresRight)*g.inverse[g.weight-weight]
}

// search returns the best limit. It sorts by counting, in linear time: the ranks from low to high fall in
// one to four times as many buckets as there are items, and in at most 512. Only their edges are tried.
func (g *grower) search(items []item, low, high uint32) (limit uint16, purity float64) {
	var places [512]int32
	shift := uint(max(bits.Len32(high-low)-min(bits.Len(uint(len(items)))+1, 9), 0)) & 15
	keys, sorted := g.keys[:len(items)], g.sorted[:len(items)]
	for i, key := range keys {
		keys[i] = (key - uint16(low)) >> shift
		places[keys[i]&511]++
	}
	startsOf(places[:(high-low)>>shift+1])
	for i, it := range items {
		bucket := keys[i] & 511
		sorted[places[bucket]] = item{int32(bucket), it.class, it.weight} // the bucket takes the row's place
		places[bucket]++
	}

	best := g.sweep(sorted)
	for _, class := range g.present {
		g.left[class] = 0
	}
	return uint16(low + uint32(512-best&511)<<shift - 1), math.Float64frombits(best &^ 511)
}

// sweep returns the bits of the highest purity between two buckets, with the last nine counting down the bucket.
// Positive numbers are in the order of their bits, and an integer maximum needs no branch.
func (g *grower) sweep(sorted []item) (best uint64) {
	left, total, inverse := g.left, g.total[:len(g.left)], g.inverse[:g.weight+1]
	weight, squaresLeft, squaresRight := int64(0), int64(0), g.squares
	it := sorted[0]
	for _, next := range sorted[1:] {
		w, l := int64(it.weight), int64(left[it.class])
		left[it.class] += it.weight
		weight += w
		gain := w * (2*l + w)
		squaresLeft += gain
		squaresRight += gain - 2*w*int64(total[it.class])
		purity := float64(squaresLeft)*inverse[weight] + float64(squaresRight)*inverse[int64(len(inverse))-1-weight]
		atEdge := uint64(int64(it.row-next.row) >> 63)
		best, it = max(best, (math.Float64bits(purity)|511-uint64(it.row))&atEdge), next
	}
	return best
}

// partition moves the left items to the front, and returns their number and a threshold in the gap between the sides.
func (g *grower) partition(items []item, s split) (left int, threshold float32) {
	ranks, right := g.ranks[s.feature], 0
	below, above := uint64(0), uint64(math.MaxUint64) // the nearest rank on each side, above its row
	for _, it := range items {
		rank := ranks[it.row]
		goesLeft, key := uint64(one(rank <= s.limit)), uint64(rank)<<32|uint64(it.row)
		below, above = max(below, key&-goesLeft), min(above, key|-goesLeft)
		items[left], g.sorted[right] = it, it
		left, right = left+int(goesLeft), right+1-int(goesLeft)
	}
	copy(items[left:], g.sorted[:right])
	low, high, place := g.rows[uint32(below)][s.feature], g.rows[uint32(above)][s.feature], float32(0.5)
	if g.extra {
		place = g.rng.Float32()
	}
	if threshold = low + place*(high-low); threshold >= high {
		threshold = low
	}
	return left, threshold
}
