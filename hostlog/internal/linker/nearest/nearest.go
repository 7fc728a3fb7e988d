// Package nearest finds the sparse vectors that have the highest dot product with a query, at a cost that does not grow
// with their number.
package nearest

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog/internal/scratch"
	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/internal/splitmix"
	"github.com/telltale-privacy/telltale/internal/vec"
)

const (
	// chunkSize is how many queries a core takes at a time.
	chunkSize = 64
	// scanGain is how many sums can be scanned in order in the time that one takes to look up.
	scanGain = 16
)

// A Term is one entry of a sparse vector. Its weight is above zero.
type Term struct {
	Word   uint32
	Weight float32
}

// An Index finds, among many sparse vectors, those with the highest dot product with a query. It goes by the query's
// rarer words alone, as far as a budget allows, so the cost of a query does not grow with the number of vectors.
type Index struct {
	rows     int
	lists    []list   // by word; all zero but for those in used
	used     []uint32 // the words that some row has
	postings []Term   // a row in place of each word
}

// A list is the stretch of the postings that belongs to a word.
type list struct{ from, length uint32 }

// Indexes lends them.
var Indexes scratch.Pool[Index]

// Build indexes n rows, whose words are below the given number.
func (x *Index) Build(n, words int, row func(int) []Term) {
	for _, word := range x.used {
		x.lists[word] = list{}
	}
	x.rows, x.lists, x.used = n, scratch.Extend(x.lists, words), x.used[:0]
	for i := range n {
		for _, t := range row(i) {
			if x.lists[t.Word].length++; x.lists[t.Word].length == 1 {
				x.used = append(x.used, t.Word)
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
			l := &x.lists[t.Word]
			x.postings[l.from+l.length] = Term{uint32(i), t.Weight}
			l.length++
		}
	}
}

// A Search asks for the nearest rows to each of some queries.
type Search struct {
	Queries int
	Query   func(int) []Term
	Nearest int                        // how many rows to find for each, at most
	Budget  int                        // the postings that one query may read
	Skip    func(int) (from, to int32) // if set, the rows that a query must not find
}

// Run calls found, concurrently, with each query and its nearest rows.
func (x *Index) Run(ctx context.Context, s Search, found func(query int, rows []Term)) error {
	return parallel.Chunks(ctx, s.Queries, chunkSize, func(from, to int) {
		sums := Accumulators.Get()
		defer Accumulators.Put(sums)
		sums.Reserve(x.rows)
		for i := from; i < to; i++ {
			salt := splitmix.Hash(1).Mix(uint64(i))
			x.multiply(sums, s.Query(i), s.Budget, salt)
			var skipFrom, skipTo int32
			if s.Skip != nil {
				skipFrom, skipTo = s.Skip(i)
			}
			found(i, sums.Take(s.Nearest, uint32(salt.Mix(0).IntN(x.rows)), uint32(skipFrom), uint32(skipTo)))
		}
	})
}

// multiply adds a query's products with the rows to sums. It takes words by classes of list length, the shortest first,
// while they fit the budget. If that leaves most of it unspent, it reads the same part of each list of the next class.
func (x *Index) multiply(sums *Accumulator, query []Term, budget int, salt splitmix.Hash) {
	var postings [33]int // by class
	for _, t := range query {
		length := x.lists[t.Word].length
		postings[bits.Len32(length)] += int(length)
	}
	class, spent := 0, 0
	for ; class < len(postings) && spent+postings[class] <= budget; class++ {
		spent += postings[class]
	}
	for _, t := range query {
		l := x.lists[t.Word]
		switch own := bits.Len32(l.length); {
		case own < class:
			sums.Add(x.postings[l.from:][:l.length], t.Weight)
		case own == class && spent < budget/4:
			part := int(l.length) * (budget - spent) / postings[class]
			sums.Add(x.postings[int(l.from)+salt.IntN(int(l.length)-part+1):][:part], t.Weight)
		}
	}
}

// An Accumulator adds up sparse vectors, and picks the highest entries of the sum.
type Accumulator struct {
	sums  []float32 // by word; all zero after Take
	added [][]Term  // going over these again is faster than noting which sums are not zero
	terms int       // in added
	keys  []uint64
	top   []Term
}

// Accumulators lends them.
var Accumulators scratch.Pool[Accumulator]

// Reserve makes room for the words below a number.
func (a *Accumulator) Reserve(words int) { a.sums = scratch.Extend(a.sums, words)[:words] }

// Add adds a vector, which must not change before Take.
func (a *Accumulator) Add(terms []Term, factor float32) {
	sums := a.sums
	for _, t := range terms {
		sums[t.Word] += factor * t.Weight
	}
	a.added, a.terms = append(a.added, terms), a.terms+len(terms)
}

// Take returns the k highest entries outside a stretch of words, the highest first, and empties the accumulator.
// A tie goes to the word that comes sooner from first on, around the end, so that sessions which all look alike need not
// all pick the same few. The result is valid until the next call.
func (a *Accumulator) Take(k int, first, skipFrom, skipTo uint32) []Term {
	sums, best := a.sums, ranking{scratch.Zeroed(a.keys, k), first}
	clear(sums[skipFrom:skipTo])
	if scanGain*a.terms > len(sums) {
		best.scan(sums, int(first))
		best.scan(sums[:first], 0)
		clear(sums)
	} else {
		var bar float32
		for _, terms := range a.added {
			for _, t := range terms {
				sum := sums[t.Word]
				if sums[t.Word] = 0; sum >= bar && sum > 0 {
					bar = best.offer(t.Word, sum)
				}
			}
		}
	}
	clear(a.added)
	a.added, a.terms, a.keys, a.top = a.added[:0], 0, best.keys, best.appendTo(slices.Grow(a.top[:0], k))
	return a.top
}

// A ranking holds the highest entries so far, each as one number that orders them.
type ranking struct {
	keys  []uint64 // the highest first, and zero for none
	first uint32
}

// offer returns the lowest sum that is still held.
func (r ranking) offer(word uint32, sum float32) float32 {
	last := len(r.keys) - 1
	if key := uint64(math.Float32bits(sum))<<32 | uint64(^(word - r.first)); key > r.keys[last] {
		place := last
		for ; place > 0 && r.keys[place-1] < key; place-- {
			r.keys[place] = r.keys[place-1]
		}
		r.keys[place] = key
	}
	return r.lowest()
}

func (r ranking) lowest() float32 { return math.Float32frombits(uint32(r.keys[len(r.keys)-1] >> 32)) }

// scan offers the sums from a word on.
func (r ranking) scan(sums []float32, from int) {
	for word := vec.NextAbove(sums, from, r.lowest()); word < len(sums); word = vec.NextAbove(sums, word+1, r.lowest()) {
		r.offer(uint32(word), sums[word])
	}
}

func (r ranking) appendTo(terms []Term) []Term {
	for _, key := range r.keys {
		if key != 0 {
			terms = append(terms, Term{^uint32(key) + r.first, math.Float32frombits(uint32(key >> 32))})
		}
	}
	return terms
}
