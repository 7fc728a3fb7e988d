package bayes

import (
	"context"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog/internal/scratch"
	"github.com/telltale-privacy/telltale/internal/nn/cpu"
	"github.com/telltale-privacy/telltale/internal/parallel"
)

const (
	// A word that one row in commonFrom has is cheaper in a matrix product, zeros and all, than on its own.
	commonFrom = 6
	// queryBatch is how many queries go through that product at once.
	queryBatch = 48
)

// A term is one entry of a sparse vector.
type term struct {
	word   uint32
	weight float64
}

// An index multiplies sparse vectors, the queries, with many others, the rows, in single precision.
// The work follows the hosts that sessions share, and no table of all pairs is ever held.
type index struct {
	rows     [][]term
	entries  []entry // by word
	postings []posting
	common   []float32 // a line for each common word, with its weight in every row
	lines    int
}

// An entry says where the weights of a word are: in a stretch of the postings or, if that is empty, perhaps in a line.
type entry struct {
	from, to uint32
	line     uint32 // counted from 1
}

type posting struct {
	row    uint32
	weight float32
}

var indexes scratch.Pool[index]

// blank returns n rows for the caller to fill in before build. They hold those of an earlier use, to append over.
func (x *index) blank(n int) [][]term {
	x.rows = scratch.Resized(x.rows, n)
	return x.rows
}

// build indexes the rows, whose words are below the given number.
func (x *index) build(words int) {
	rows := x.rows
	x.lines, x.entries = 0, scratch.Zeroed(x.entries, words)
	for _, row := range rows {
		for _, t := range row {
			x.entries[t.word].to++
		}
	}
	postings, many := uint32(0), uint32(max(len(rows)/commonFrom, 8))
	for word, e := range x.entries {
		if e.to >= many {
			x.lines++
			x.entries[word] = entry{line: uint32(x.lines)}
		} else {
			x.entries[word], postings = entry{from: postings, to: postings}, postings+e.to
		}
	}
	stride := cpu.Padded(len(rows))
	x.postings, x.common = scratch.Resized(x.postings, int(postings)), scratch.Zeroed(x.common, x.lines*stride)
	for i, row := range rows {
		for _, t := range row {
			if e := &x.entries[t.word]; e.line > 0 {
				x.common[int(e.line-1)*stride+i] = float32(t.weight)
			} else {
				x.postings[e.to] = posting{uint32(i), float32(t.weight)}
				e.to++
			}
		}
	}
}

// A batch is the scratch of one core in index.multiply.
type batch struct {
	queries        [queryBatch][]term
	common, scores []float32
}

var batches scratch.Pool[batch]

// multiply calls use, concurrently, with each of n queries and its dot product with every row.
// The function query appends one of them to terms.
func (x *index) multiply(
	ctx context.Context, n int, query func(terms []term, i int) []term, use func(i int, query []term, scores []float32),
) error {
	stride := cpu.Padded(len(x.rows))
	return parallel.Chunks(ctx, n, queryBatch, func(from, to int) {
		b := batches.Get()
		defer batches.Put(b)
		b.common, b.scores = scratch.Zeroed(b.common, (to-from)*x.lines), scratch.Resized(b.scores, (to-from)*stride)
		for i := range to - from {
			b.queries[i] = query(b.queries[i][:0], from+i)
			for _, t := range b.queries[i] {
				if line := x.entries[t.word].line; line > 0 {
					b.common[i*x.lines+int(line-1)] = float32(t.weight)
				}
			}
		}
		if x.lines > 0 {
			cpu.Multiply(b.scores, b.common, x.common, to-from, x.lines, stride)
		} else {
			clear(b.scores)
		}
		for i, terms := range b.queries[:to-from] {
			scores := slices.Clip(b.scores[i*stride:][:len(x.rows)])
			x.addRare(scores, terms)
			use(from+i, terms, scores)
		}
	})
}

func (x *index) addRare(scores []float32, query []term) {
	for _, t := range query {
		e, factor := x.entries[t.word], float32(t.weight)
		for _, p := range x.postings[e.from:e.to] {
			scores[p.row] += factor * p.weight
		}
	}
}

// nextAbove returns the position of the next score above bar from i on, or the end. Few are, and this loop is most of
// the work of finding the highest.
func nextAbove(scores []float32, i int, bar float32) int {
	for rest := scores[i:]; len(rest) > 4 && rest[0] <= bar && rest[1] <= bar && rest[2] <= bar && rest[3] <= bar; rest = rest[4:] {
		i += 4
	}
	for i < len(scores) && scores[i] <= bar {
		i++
	}
	return i
}
