// Package forest grows random forests (Breiman 2001) and extremely randomized trees (Geurts, Ernst and Wehenkel 2006).
// Trees split by Gini impurity on the square root of the number of features, and are not pruned.
package forest

import (
	"context"
	"iter"
	"math"
	"math/rand/v2"
	"sync"

	"github.com/telltale-privacy/telltale/internal/parallel"
)

// Options say how to grow a forest.
type Options struct {
	Trees int
	// Extra grows each tree on all rows, and draws its thresholds at random. Half of the trees see only the best features.
	// Otherwise each tree has a bootstrap sample, and searches for its thresholds.
	Extra bool
	Seed  uint64
}

// A Forest is safe for concurrent use.
type Forest struct{ trees []tree }

type tree struct {
	nodes  []node
	shares []share // of the classes in the leaves
}

// A node sends a row to nodes[next] if its feature is at most the threshold, and otherwise to the node after that.
// In a leaf, feature is minus the number of its shares, and next is the first of them.
type node struct {
	feature   int32
	threshold float32
	next      int32
}

type share struct {
	class int32
	share float32
}

// Grow returns a forest for rows of features, with a class from 0 up for each. It needs at least one row.
// The same seed gives the same forest on any number of cores.
func Grow(ctx context.Context, rows [][]float32, classes []int, options Options) (*Forest, error) {
	data, err := newTable(ctx, rows, classes)
	if err != nil {
		return nil, err
	}
	f := &Forest{trees: make([]tree, options.Trees)}
	growers := sync.Pool{New: func() any { return newGrower(data, options.Extra) }}
	rng, d, first := rand.New(rand.NewPCG(options.Seed, math.MaxUint64)), new(deal), 0
	for features, trees := range data.groups(options) {
		if err := d.shuffle(ctx, data, features, rng); err != nil {
			return nil, err
		}
		err := parallel.Chunks(ctx, trees, 1+taskSize/100/len(rows), func(from, to int) {
			g, _ := growers.Get().(*grower)
			defer growers.Put(g)
			for i := first + from; i < first+to; i++ {
				f.trees[i] = g.grow(d, options.Seed, i)
			}
		})
		if first += trees; err != nil {
			return nil, err
		}
	}
	return f, nil
}

// taskSize is how many ranks repay the start of a goroutine. A tree reads about 100 for each row.
const taskSize = 1 << 16

// groups yields features, with the number of trees that are to share one deal of them.
func (t *table) groups(options Options) iter.Seq2[[]int32, int] {
	const mostTrees = 64
	divisors := []int{1}
	if options.Extra { // half of the trees keep to the most relevant features, which the rest would drown where a few tell all
		t.sortByRelevance()
		divisors = []int{1, 1, 8, 64}
	}
	return func(yield func([]int32, int) bool) {
		for i, divisor := range divisors {
			features := t.varying[:min(max(len(t.varying)/divisor, 4), len(t.varying))]
			for left := (options.Trees + len(divisors) - 1 - i) / len(divisors); left > 0; left -= mostTrees {
				if !yield(features, min(left, mostTrees)) {
					return
				}
			}
		}
	}
}

// Leaves returns, for each row, the leaf that it reaches in each tree.
func (f *Forest) Leaves(ctx context.Context, rows [][]float32) ([][]int32, error) {
	leaves := make([][]int32, len(rows))
	return leaves, parallel.Chunks(ctx, len(rows), block, func(from, to int) {
		for i := from; i < to; i++ {
			leaves[i] = make([]int32, len(f.trees))
		}
		for j, t := range f.trees { // tree by tree, so that each stays in the cache
			at := t.leaves(rows[from:to])
			for i, own := range leaves[from:to] {
				own[j] = at[i]
			}
		}
	})
}

const block = 64

// leaves takes a block of rows down the tree a level at a time, so that the processor need not wait for each node.
func (t tree) leaves(rows [][]float32) (at [block]int32) {
	var moving [block]uint8
	nodes := t.nodes
	for i := range rows {
		moving[i] = uint8(i)
	}
	for count := uint(len(rows)); ; {
		above := moving[:count]
		count = 0
		for _, i := range above { // a short loop, so that many loads are under way at once
			moving[count%block] = i
			count += uint(uint32(^nodes[at[i%block]].feature) >> 31)
		}
		if count == 0 {
			return at
		}
		for _, i := range moving[:count] {
			n := &nodes[at[i%block]]
			at[i%block] = n.next + one(rows[i][n.feature] > n.threshold)
		}
	}
}

// one compiles to no branch, which would be mispredicted half of the time.
func one(condition bool) int32 {
	if condition {
		return 1
	}
	return 0
}

// Vote adds the probability of each class to votes, for the leaves of one row.
func (f *Forest) Vote(leaves []int32, votes []float32) {
	weight := 1 / float32(len(f.trees))
	for i, t := range f.trees {
		leaf := t.nodes[leaves[i]]
		for _, s := range t.shares[leaf.next : leaf.next-leaf.feature] {
			votes[s.class] += weight * s.share
		}
	}
}
