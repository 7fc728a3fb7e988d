// Package sparse multiplies sparse vectors with many others, for the linkers that compare all pairs of sessions.
package sparse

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

// A Term is one entry of a sparse vector.
type Term struct {
	Word   uint32
	Weight float64
}

// An Index multiplies sparse vectors, the queries, with many others, the rows, in single precision.
// The work follows the hosts that sessions share, and no table of all pairs is ever held.
type Index struct {
	rows     [][]Term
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

// Indexes lends them.
var Indexes scratch.Pool[Index]

// Blank returns n rows for the caller to fill in before Build. They hold those of an earlier use, to append over.
func (x *Index) Blank(n int) [][]Term {
	x.rows = scratch.Resized(x.rows, n)
	return x.rows
}

// Build indexes the rows, whose words are below the given number.
func (x *Index) Build(words int) {
	rows := x.rows
	x.lines, x.entries = 0, scratch.Zeroed(x.entries, words)
	for _, row := range rows {
		for _, t := range row {
			x.entries[t.Word].to++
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
			if e := &x.entries[t.Word]; e.line > 0 {
				x.common[int(e.line-1)*stride+i] = float32(t.Weight)
			} else {
				x.postings[e.to] = posting{uint32(i), float32(t.Weight)}
				e.to++
			}
		}
	}
}

// A batch is the scratch of one core in Index.Multiply.
type batch struct {
	queries        [queryBatch][]Term
	common, scores []float32
}

var batches scratch.Pool[batch]

// Multiply calls use, concurrently, with each of n queries and its dot product with every row.
// The function query appends one of them to terms.
func (x *Index) Multiply(
	ctx context.Context, n int, query func(terms []Term, i int) []Term, use func(i int, query []Term, scores []float32),
) error {
	stride := cpu.Padded(len(x.rows))
	return parallel.Chunks(ctx, n, queryBatch, func(from, to int) {
		b := batches.Get()
		defer batches.Put(b)
		b.common, b.scores = scratch.Zeroed(b.common, (to-from)*x.lines), scratch.Resized(b.scores, (to-from)*stride)
		for i := range to - from {
			b.queries[i] = query(b.queries[i][:0], from+i)
			for _, t := range b.queries[i] {
				if line := x.entries[t.Word].line; line > 0 {
					b.common[i*x.lines+int(line-1)] = float32(t.Weight)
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

func (x *Index) addRare(scores []float32, query []Term) {
	for _, t := range query {
		e, factor := x.entries[t.Word], float32(t.Weight)
		for _, p := range x.postings[e.from:e.to] {
			scores[p.row] += factor * p.weight
		}
	}
}
