// Package cosine finds the nearest of many vectors by cosine similarity.
// No result depends on the number of cores, or on how the queries fall into blocks.
package cosine

import (
	"math"

	"github.com/telltale-privacy/telltale/internal/vec"
)

// Units is a list of vectors of length 1, stored end to end. The zero value is empty.
type Units struct {
	size   int
	values []float32
}

// Of returns the vectors, each scaled to length 1.
func Of(vectors [][]float32) (u Units) {
	if len(vectors) > 0 {
		u.values = make([]float32, 0, len(vectors)*len(vectors[0]))
	}
	for _, v := range vectors {
		u.Add(v)
	}
	return u
}

// Len returns the number of vectors.
func (u Units) Len() int { return len(u.values) / max(u.size, 1) }

// At returns one of the vectors, and no copy.
func (u Units) At(row int) []float32 { return u.values[row*u.size:][:u.size] }

// Pick returns copies of some of the vectors.
func (u Units) Pick(rows []int) Units {
	picked := Units{u.size, make([]float32, 0, len(rows)*u.size)}
	for _, row := range rows {
		picked.values = append(picked.values, u.At(row)...)
	}
	return picked
}

func (u Units) slice(from, to int) Units { return Units{u.size, u.values[from*u.size : to*u.size]} }

// Add appends v, scaled to length 1.
func (u *Units) Add(v []float32) {
	u.size, u.values = len(v), append(u.values, v...)
	Normalize(u.values[len(u.values)-len(v):], v)
}

// Normalize writes v, scaled to length 1, to unit. A zero vector stays zero.
func Normalize[T float32 | float64](unit []float32, v []T) {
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

// A Match is one of some unit vectors, with its similarity to a query.
type Match struct {
	Row        int
	Similarity float32
}

// NoMatch is the answer where there is no row to choose from.
var NoMatch = Match{Row: math.MaxInt, Similarity: -2}

// match sums in one order wherever the vectors lie in memory, which gonum's dot product does not.
func (u Units) match(row int, query []float32) Match { return Match{row, vec.Dot(u.At(row), query)} }

// or returns the nearer of two matches, or the first row if they are equally near.
func (m Match) or(other Match) Match {
	if other.Similarity > m.Similarity || other.Similarity == m.Similarity && other.Row < m.Row {
		return other
	}
	return m
}
