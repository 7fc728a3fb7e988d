package cosine

import (
	"context"
	"slices"
	"sync"

	"github.com/telltale-privacy/telltale/internal/nn/cpu"
	"github.com/telltale-privacy/telltale/internal/parallel"
)

// Block is how many queries are compared with all rows at once.
const Block = 64

const (
	rowsPerTile = 96   // whose similarities stay in the first cache
	rowsPerPart = 1536 // fewer are done before another core wakes
)

var tiles = sync.Pool{New: func() any { return new([rowsPerTile * Block]float32) }}

// Nearest returns the best match for each query, among the rows that are not hidden from it. Hidden may be nil.
func (u Units) Nearest(ctx context.Context, queries Units, hidden func(query, row int) bool) ([]Match, error) {
	best := slices.Repeat([]Match{NoMatch}, queries.Len())
	return best, parallel.Chunks(ctx, len(best), Block, func(first, end int) {
		hiddenInBlock := func(query, row int) bool { return hidden != nil && hidden(first+query, row) }
		for _, part := range u.searchParts(queries.slice(first, end), hiddenInBlock) {
			for query := first; query < end; query++ {
				best[query] = best[query].or(part[query-first])
			}
		}
	})
}

// A Search answers a block of queries one at a time, while rows are changed or added between them.
// It compares the whole block with all rows at its start, which is several times faster than one query at a time.
type Search struct {
	rows    *Units
	queries Units
	parts   [][Block]Match // the best of each rowsPerPart rows, at the start
	changed []int
}

// Search starts a search for at most [Block] queries.
func (u *Units) Search(queries Units) *Search {
	return &Search{rows: u, queries: queries, parts: u.searchParts(queries, func(_, _ int) bool { return false })}
}

// Changed must be told of each row that is changed or added.
func (s *Search) Changed(row int) {
	if !slices.Contains(s.changed, row) {
		s.changed = append(s.changed, row)
	}
}

// Nearest returns the best match for one of the queries, among the rows as they are now.
func (s *Search) Nearest(query int) Match {
	best, unit := NoMatch, s.queries.At(query)
	for _, row := range s.changed {
		best = best.or(s.rows.match(row, unit))
	}
	var stale []int // parts whose best row has changed
	for part := range s.parts {
		if m := s.parts[part][query]; slices.Contains(s.changed, m.Row) {
			stale = append(stale, part)
		} else {
			best = best.or(m)
		}
	}
	for _, part := range stale {
		if was := s.parts[part][query]; best.Similarity > was.Similarity {
			continue // no other row of the part was nearer than that one
		}
		for row := part * rowsPerPart; row < min((part+1)*rowsPerPart, s.rows.Len()); row++ {
			best = best.or(s.rows.match(row, unit))
		}
	}
	return best
}

func (u Units) searchParts(block Units, hidden func(query, row int) bool) [][Block]Match {
	// The matrix product wants the queries as columns.
	width := cpu.Padded(block.Len())
	columns := make([]float32, block.size*width)
	for column := range block.Len() {
		for i, x := range block.At(column) {
			columns[i*width+column] = x
		}
	}
	parts := make([][Block]Match, (u.Len()+rowsPerPart-1)/rowsPerPart)
	_ = parallel.Chunks(context.Background(), u.Len(), rowsPerPart, func(from, to int) { // it fails only with its context
		parts[from/rowsPerPart] = u.searchPart(from, to, block, columns, hidden)
	})
	return parts
}

// searchPart goes through the rows [from, to). The matrix product only picks out candidates, since it rounds otherwise than match.
func (u Units) searchPart(from, to int, block Units, columns []float32, hidden func(query, row int) bool) (best [Block]Match) {
	tile, _ := tiles.Get().(*[rowsPerTile * Block]float32)
	defer tiles.Put(tile)
	rounding, width := float32(u.size)*0x1p-22, cpu.Padded(block.Len())
	var floors [Block]float32
	for query := range best {
		best[query], floors[query] = NoMatch, NoMatch.Similarity
	}
	for ; from < to; from += rowsPerTile {
		rows, floors := u.slice(from, min(from+rowsPerTile, to)), floors[:block.Len()]
		cpu.Multiply(tile[:rows.Len()*width], rows.values, columns, rows.Len(), u.size, width)
		for i := range rows.Len() {
			for query, similarity := range tile[i*width:][:len(floors)] {
				if similarity >= floors[query] && !hidden(query, from+i) {
					best[query] = best[query].or(u.match(from+i, block.At(query)))
					floors[query] = best[query].Similarity - rounding
				}
			}
		}
	}
	return best
}
