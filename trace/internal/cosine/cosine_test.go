package cosine

import (
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/internal/property"
)

func randomUnits(rng *rand.Rand, n, size int) (u Units) {
	v := make([]float32, size)
	for range n {
		for i := range v {
			v[i] = float32(rng.NormFloat64())
		}
		u.Add(v)
	}
	return u
}

func plainNearest(u Units, query []float32, hidden int) Match {
	best := NoMatch
	for row := range u.Len() {
		if row != hidden {
			best = best.or(u.match(row, query))
		}
	}
	return best
}

func TestNearestAmongManyRows(t *testing.T) {
	rows := randomUnits(rand.New(rand.NewPCG(1, 1)), 5000, 16) // enough to be shared among cores
	queries := rows.slice(4900, 5000)
	hidden := func(query int) int { return (4900 + query) * (query % 2) }
	matches, err := rows.Nearest(t.Context(), queries, func(query, row int) bool { return row == hidden(query) })
	for query, got := range matches {
		if want := plainNearest(rows, queries.At(query), hidden(query)); got != want || err != nil {
			t.Errorf("query %d: got %v, %v; want %v", query, got, err, want)
		}
	}
}

func TestSearchFollowsRowsThatChange(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		size := rapid.IntRange(1, 9).Draw(t, "size") // vectors of size 1 all tie
		rows := randomUnits(rng, rapid.SampledFrom([]int{0, 1, 7, rowsPerPart, 2000}).Draw(t, "rows"), size)
		queries := randomUnits(rng, rapid.IntRange(1, Block).Draw(t, "queries"), size)
		search := rows.Search(queries)
		for query := range queries.Len() {
			row, other := rows.Len(), randomUnits(rng, 1, size).At(0)
			if row > 0 && rng.IntN(3) > 0 { // the row that matters most
				row = plainNearest(rows, queries.At(query), -1).Row
				copy(rows.At(row), other)
			} else {
				rows.Add(other)
			}
			search.Changed(row)
			if got, want := search.Nearest(query), plainNearest(rows, queries.At(query), -1); got != want {
				t.Fatalf("query %d: got %v, want %v", query, got, want)
			}
		}
	})
}
