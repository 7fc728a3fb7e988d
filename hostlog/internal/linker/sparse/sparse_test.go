package sparse

import (
	"slices"
	"sync/atomic"
	"testing"
)

func TestIndexMultipliesCommonAndRareWords(t *testing.T) {
	const words = 20
	rows, want := make([][]Term, 300), make([]float32, 300)
	var query []Term
	for word := range uint32(words) {
		query = append(query, Term{Word: word, Weight: float64(word) - 3})
		for i := 0; i < len(rows); i += int(word) + 1 {
			rows[i], want[i] = append(rows[i], Term{Word: word, Weight: float64(i)}), want[i]+float32(i)*float32(query[word].Weight)
		}
	}
	var x Index
	copy(x.Blank(len(rows)), rows)
	x.Build(words)
	var right atomic.Int32
	err := x.Multiply(t.Context(), 100, func(terms []Term, _ int) []Term { return append(terms, query...) },
		func(_ int, _ []Term, got []float32) {
			if slices.Equal(got, want) {
				right.Add(1)
			}
		})
	if err != nil || right.Load() != 100 || x.lines != commonFrom {
		t.Errorf("%d of 100 products are right, with %d common words: %v", right.Load(), x.lines, err)
	}
}
