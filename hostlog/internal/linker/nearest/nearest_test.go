package nearest

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/internal/property"
)

func TestIndexFindsTheHighestProducts(t *testing.T) {
	const words = 12
	vector := rapid.Custom(func(t *rapid.T) (terms []Term) {
		for word, weight := range rapid.SliceOfN(rapid.IntRange(-6, 9), words, words).Draw(t, "weights") {
			if weight > 0 {
				terms = append(terms, Term{uint32(word), float32(weight)})
			}
		}
		return terms
	})
	var x Index // reused, as it is by the linker
	property.Check(t, func(t *rapid.T) {
		rows, query, k := rapid.SliceOfN(vector, 1, 30).Draw(t, "rows"), vector.Draw(t, "query"), rapid.IntRange(1, 5).Draw(t, "k")
		products := make([]float32, len(rows))
		for i, row := range rows[1:] { // the first is skipped
			for _, a := range row {
				if j := slices.IndexFunc(query, func(b Term) bool { return a.Word == b.Word }); j >= 0 {
					products[1+i] += a.Weight * query[j].Weight
				}
			}
		}
		want := slices.DeleteFunc(slices.Sorted(slices.Values(products)), func(p float32) bool { return p == 0 })
		slices.Reverse(want)
		x.Build(len(rows), words, func(i int) []Term { return rows[i] })
		var found []Term
		s := Search{1, func(int) []Term { return query }, k, words * len(rows), func(int) (int32, int32) { return 0, 1 }}
		if err := x.Run(t.Context(), s, func(_ int, rows []Term) { found = slices.Clone(rows) }); err != nil ||
			!slices.EqualFunc(found, want[:min(k, len(want))], func(f Term, w float32) bool { return f.Weight == w && products[f.Word] == w }) {
			t.Fatalf("got %v, %v; the products are %v", found, err, products)
		}
	})
}

func TestAQueryReadsItsRarerWordsWithinItsBudget(t *testing.T) {
	const rows, budget = 1000, 100
	var x Index
	x.Build(rows, 1+rows, func(i int) []Term { return []Term{{0, 1}, {uint32(1 + i/30), 1}} })
	for want, query := range map[int][]Term{30: {{0, 1}, {7, 1}}, budget: {{0, 1}}} {
		var sums Accumulator
		sums.Reserve(rows)
		if x.multiply(&sums, query, budget, 1); sums.terms != want {
			t.Errorf("%v reached %d rows, want %d", query, sums.terms, want)
		}
	}
}

func TestTiesGoAroundFromTheFirstWord(t *testing.T) {
	for _, words := range []int{10, 10_000} { // the sums are scanned, or looked up
		var sums Accumulator
		sums.Reserve(words)
		sums.Add([]Term{{1, 2}, {3, 2}, {4, 2}, {5, 3}, {7, 2}, {8, 2}}, 1)
		if got, want := sums.Take(3, 6, 8, 9), []Term{{5, 3}, {7, 2}, {1, 2}}; !slices.Equal(got, want) {
			t.Errorf("among %d words: got %v, want %v", words, got, want)
		}
	}
}

func TestTakeFindsTheHighestOfManyAndEmptiesThemAll(t *testing.T) {
	const words = 10_000
	var all []Term
	for word := range uint32(words) {
		all = append(all, Term{word, 1})
	}
	var sums Accumulator
	sums.Reserve(words)
	property.Check(t, func(t *rapid.T) {
		word := rapid.Uint32Range(0, words-1)
		highest, first := word.Draw(t, "highest"), word.Draw(t, "first")
		sums.Add(all, 1)
		sums.Add(all[highest:][:1], 1)
		if got := sums.Take(1, first, 0, 0); !slices.Equal(got, []Term{{highest, 2}}) || slices.Max(sums.sums) != 0 {
			t.Fatalf("got %v, and %g is left", got, slices.Max(sums.sums))
		}
	})
}
