package fingerprint

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/telltale-privacy/telltale/internal/nn/cpu"
	"github.com/telltale-privacy/telltale/internal/parallel"
)

// unitVectors is a list of vectors of length 1, stored end to end.
type unitVectors struct {
	size   int
	values []float32
}

func unitsOf(vectors [][]float32) (u unitVectors) {
	if len(vectors) > 0 {
		u.values = make([]float32, 0, len(vectors)*len(vectors[0]))
	}
	for _, v := range vectors {
		u.add(v)
	}
	return u
}

func (u unitVectors) len() int { return len(u.values) / max(u.size, 1) }

func (u unitVectors) at(i int) []float32 { return u.values[i*u.size:][:u.size] }

func (u unitVectors) slice(from, to int) unitVectors {
	return unitVectors{u.size, u.values[from*u.size : to*u.size]}
}

func (u *unitVectors) add(v []float32) {
	u.size, u.values = len(v), append(u.values, v...)
	normalize(u.values[len(u.values)-len(v):], v)
}

// normalize writes v, scaled to length 1, to unit. A zero vector stays zero.
func normalize[T float32 | float64](unit []float32, v []T) {
	var squares float64
	for _, x := range v {
		squares += float64(x) * float64(x)
	}
	scale := 0.0
	if squares > 0 {
		scale = 1 / math.Sqrt(squares)
	}
	for i, x := range v {
		unit[i] = float32(float64(x) * scale)
	}
}

// columns are unit vectors side by side, as a matrix product wants them.
type columns struct {
	width  int // their number, rounded up for cpu.Multiply
	values []float32
}

func (u unitVectors) columns() columns {
	c := columns{width: cpu.Padded(u.len())}
	c.values = make([]float32, u.size*c.width)
	for column := range u.len() {
		for i, x := range u.at(column) {
			c.values[i*c.width+column] = x
		}
	}
	return c
}

// cosines returns a row of c.width cosines for each of u. It reuses the memory of into.
func (u unitVectors) cosines(c columns, into []float32) []float32 {
	into = slices.Grow(into[:0], u.len()*c.width)[:u.len()*c.width]
	cpu.Multiply(into, u.values, c.values, u.len(), u.size, c.width)
	return into
}

// A match is one of some unit vectors, with its cosine to another.
type match struct {
	row    int
	cosine float32
}

var noMatch = match{row: math.MaxInt, cosine: -2}

// match sums in an order that is the same wherever the vectors lie in memory, which gonum's dot product does not.
func (u unitVectors) match(row int, unit []float32) match {
	var a, b, c, d float32
	x, y := u.at(row), unit
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		a, b, c, d = a+x[0]*y[0], b+x[1]*y[1], c+x[2]*y[2], d+x[3]*y[3]
	}
	for i := range x {
		a += x[i] * y[i]
	}
	return match{row, (a + b) + (c + d)}
}

// or returns the nearer of two matches, or the first row if they are equally near.
func (m match) or(other match) match {
	if other.cosine > m.cosine || other.cosine == m.cosine && other.row < m.row {
		return other
	}
	return m
}

const (
	queryBlock  = 64   // vectors that are compared with all rows at once
	rowsPerTile = 96   // whose cosines stay in the first cache
	rowsPerTask = 1536 // fewer are done before another core wakes
)

var tiles = sync.Pool{New: func() any { return new([rowsPerTile * queryBlock]float32) }}

// nearest returns the best match for each query, among the rows that are not hidden from it. Hidden may be nil.
func (u unitVectors) nearest(queries unitVectors, hidden func(query, row int) bool) []match {
	best := slices.Repeat([]match{noMatch}, queries.len())
	var merging sync.Mutex
	// Neither loop can fail, and the order of merging does not matter.
	_ = parallel.Chunks(context.Background(), len(best), queryBlock, func(first, end int) {
		block := queries.slice(first, end)
		across := block.columns()
		_ = parallel.Chunks(context.Background(), u.len(), rowsPerTask, func(from, to int) {
			found := u.search(from, to, block, across, func(query, row int) bool { return hidden != nil && hidden(first+query, row) })
			merging.Lock()
			defer merging.Unlock()
			for query := range block.len() {
				best[first+query] = best[first+query].or(found[query])
			}
		})
	})
	return best
}

// search goes through the rows [from, to). The matrix product only picks out candidates, since it rounds otherwise
// than match does: a result must not depend on how the vectors fell into blocks.
func (u unitVectors) search(from, to int, block unitVectors, across columns, hidden func(query, row int) bool) (best [queryBlock]match) {
	tile, _ := tiles.Get().(*[rowsPerTile * queryBlock]float32)
	defer tiles.Put(tile)
	rounding := float32(u.size) * 0x1p-22
	var floors [queryBlock]float32
	for query := range best {
		best[query], floors[query] = noMatch, noMatch.cosine
	}
	for ; from < to; from += rowsPerTile {
		rows := u.slice(from, min(from+rowsPerTile, to))
		cosines, floors := rows.cosines(across, tile[:0]), floors[:block.len()]
		for i := range rows.len() {
			for query, cosine := range cosines[i*across.width:][:len(floors)] {
				if cosine >= floors[query] && !hidden(query, from+i) {
					best[query] = best[query].or(u.match(from+i, block.at(query)))
					floors[query] = best[query].cosine - rounding
				}
			}
		}
	}
	return best
}
