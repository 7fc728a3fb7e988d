package learned

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog/internal/scratch"
	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/internal/splitmix"
)

// A term is one entry of a sparse vector. Its weight is above zero.
type term struct {
	word   uint32
	weight float32
}

// An index finds, among many sparse vectors, those with the highest dot product with a query. It goes by the query's
// rarer words alone, as far as a budget allows, so the cost of a query does not grow with the number of vectors.
type index struct {
	rows     int
	lists    []list   // by word; all zero but for those in used
	used     []uint32 // the words that some row has
	postings []term   // a row in place of each word
}

// A list is the stretch of the postings that belongs to a word.
type list struct{ from, length uint32 }

var indexes scratch.Pool[index]

// build indexes n rows, whose words are below the given number.
func (x *index) build(n, words int, row func(int) []term) {
	for _, word := range x.used {
		x.lists[word] = list{}
	}
	x.rows, x.lists, x.used = n, scratch.Extend(x.lists, words), x.used[:0]
	for i := range n {
		for _, t := range row(i) {
			if x.lists[t.word].length++; x.lists[t.word].length == 1 {
				x.used = append(x.used, t.word)
			}
		}
	}
	total := uint32(0)
	for _, word := range x.used {
		x.lists[word], total = list{from: total}, total+x.lists[word].length
	}
	x.postings = scratch.Resized(x.postings, int(total))
	for i := range n {
		for _, t := range row(i) {
			l := &x.lists[t.word]
			x.postings[l.from+l.length] = term{uint32(i), t.weight}
			l.length++
		}
	}
}

// A search asks for the nearest rows to each of some queries.
type search struct {
	queries int
	query   func(int) []term
	nearest int                        // how many rows to find for each, at most
	budget  int                        // the postings that one query may read
	skip    func(int) (from, to int32) // if set, the rows that a query must not find
}

// run calls found, concurrently, with each query and its nearest rows.
func (x *index) run(ctx context.Context, s search, found func(query int, rows []term)) error {
	return parallel.Chunks(ctx, s.queries, chunkSize, func(from, to int) {
		sums := accumulators.Get()
		defer accumulators.Put(sums)
		sums.reserve(x.rows)
		for i := from; i < to; i++ {
			salt := splitmix.Hash(1).Mix(uint64(i))
			x.multiply(sums, s.query(i), s.budget, salt)
			var skipFrom, skipTo int32
			if s.skip != nil {
				skipFrom, skipTo = s.skip(i)
			}
			found(i, sums.take(s.nearest, uint32(salt), uint32(skipFrom), uint32(skipTo)))
		}
	})
}

// multiply adds a query's products with the rows to sums. It takes words by classes of list length, the shortest first,
// while they fit the budget. If that leaves most of it unspent, it reads the same part of each list of the next class.
func (x *index) multiply(sums *accumulator, query []term, budget int, salt splitmix.Hash) {
	var postings [33]int // by class
	for _, t := range query {
		length := x.lists[t.word].length
		postings[bits.Len32(length)] += int(length)
	}
	class, spent := 0, 0
	for ; class < len(postings) && spent+postings[class] <= budget; class++ {
		spent += postings[class]
	}
	for _, t := range query {
		l := x.lists[t.word]
		switch own := bits.Len32(l.length); {
		case own < class:
			sums.add(x.postings[l.from:][:l.length], t.weight)
		case own == class && spent < budget/4:
			part := int(l.length) * (budget - spent) / postings[class]
			sums.add(x.postings[int(l.from)+salt.IntN(int(l.length)-part+1):][:part], t.weight)
		}
	}
}

// An accumulator adds up sparse vectors, and picks the highest entries of the sum.
type accumulator struct {
	sums  []float32 // by word; all zero after take
	added [][]term  // going over these again is faster than noting which sums are not zero
	terms int       // in added
	keys  []uint64
	top   []term
}

var accumulators scratch.Pool[accumulator]

func (a *accumulator) reserve(words int) { a.sums = scratch.Extend(a.sums, words)[:words] }

// add adds a vector, which must not change before take.
func (a *accumulator) add(terms []term, factor float32) {
	sums := a.sums
	for _, t := range terms {
		sums[t.word] += factor * t.weight
	}
	a.added, a.terms = append(a.added, terms), a.terms+len(terms)
}

// take returns the k highest entries outside a stretch of words, the highest first, and empties the accumulator.
// The salt settles ties, so that sessions which all look alike do not all pick the same few.
// The result is valid until the next call.
func (a *accumulator) take(k int, salt, skipFrom, skipTo uint32) []term {
	const scatter, gather = 0x9e3779b1, 0x0e8b2f51 // inverse to each other, in 32 bits
	sums, keys := a.sums, scratch.Zeroed(a.keys, k)
	// offer returns the least sum that can still enter.
	offer := func(word uint32, sum float32) float32 {
		if key := uint64(math.Float32bits(sum))<<32 | uint64((word^salt)*scatter); key > keys[k-1] {
			place := k - 1
			for ; place > 0 && keys[place-1] < key; place-- {
				keys[place] = keys[place-1]
			}
			keys[place] = key
		}
		return math.Float32frombits(max(uint32(keys[k-1]>>32), 1))
	}
	clear(sums[skipFrom:skipTo])
	bar := float32(math.SmallestNonzeroFloat32)
	if a.terms > len(sums) {
		for word, sum := range sums {
			if sum >= bar {
				bar = offer(uint32(word), sum)
			}
		}
		clear(sums)
	} else {
		for _, terms := range a.added {
			for _, t := range terms {
				sum := sums[t.word]
				if sums[t.word] = 0; sum >= bar {
					bar = offer(t.word, sum)
				}
			}
		}
	}
	clear(a.added)
	a.added, a.terms, a.keys, a.top = a.added[:0], 0, keys, slices.Grow(a.top[:0], k)
	for _, key := range keys {
		if key != 0 {
			a.top = append(a.top, term{uint32(key)*gather ^ salt, math.Float32frombits(uint32(key >> 32))})
		}
	}
	return a.top
}
