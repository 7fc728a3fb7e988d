package forest

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/internal/parallel"
)

// A table is a training set. Trees look only at the order of a feature's values, which is worked out once.
type table struct {
	rows    [][]float32
	classes []int
	ranks   [][]uint16 // by feature and row; equal values have equal ranks
	byClass []item     // all rows, each with a weight of 1
	varying []int32    // the features that have more than one value
}

func newTable(ctx context.Context, rows [][]float32, classes []int) (*table, error) {
	t := &table{rows: rows, classes: classes, ranks: make([][]uint16, len(rows[0]))}
	for row, class := range classes {
		t.byClass = append(t.byClass, item{int32(row), int32(class), 1})
	}
	slices.SortStableFunc(t.byClass, func(a, b item) int { return cmp.Compare(a.class, b.class) })
	err := parallel.Chunks(ctx, len(t.ranks), 16, func(from, to int) {
		keys, spare := make([]uint64, len(rows)), make([]uint64, len(rows))
		for feature := from; feature < to; feature++ {
			for i, row := range rows {
				keys[i] = uint64(orderedBits(row[feature]))<<32 | uint64(i)
			}
			t.ranks[feature] = ranksOf(radixSort(keys, spare))
		}
	})
	for feature, ranks := range t.ranks {
		if err == nil && slices.Max(ranks) > 0 {
			t.varying = append(t.varying, int32(feature))
		}
	}
	return t, err
}

// sortByRelevance puts first the features whose ranks differ most between the classes, by their correlation ratio.
func (t *table) sortByRelevance() {
	sizes := make([]float64, slices.Max(t.classes)+1)
	for _, class := range t.classes {
		sizes[class]++
	}
	ratios, sums := make([]float64, len(t.ranks)), make([]float64, len(sizes))
	for _, feature := range t.varying {
		var total, squares, between float64
		clear(sums)
		for row, rank := range t.ranks[feature] {
			x := float64(rank)
			sums[t.classes[row]] += x
			total, squares = total+x, squares+x*x
		}
		for class, sum := range sums {
			between += sum * sum / max(sizes[class], 1)
		}
		common := total * total / float64(len(t.rows))
		ratios[feature] = (between - common) / (squares - common)
	}
	slices.SortStableFunc(t.varying, func(a, b int32) int { return cmp.Compare(ratios[b], ratios[a]) })
}

// orderedBits returns bits that are in the order of the numbers.
func orderedBits(x float32) uint32 {
	if x == 0 { // or minus zero
		return 1 << 31
	}
	bits := math.Float32bits(x)
	return bits ^ (uint32(int32(bits)>>31) | 1<<31)
}

// radixSort orders keys by their upper halves, and returns one of its two arguments.
func radixSort(keys, spare []uint64) []uint64 {
	for shift := 32; shift < 64; shift += 8 {
		var places [256]int32
		for _, key := range keys {
			places[uint8(key>>shift)]++
		}
		if int(places[uint8(keys[0]>>shift)]) == len(keys) {
			continue
		}
		startsOf(places[:])
		for _, key := range keys {
			place := &places[uint8(key>>shift)]
			spare[*place] = key
			*place++
		}
		keys, spare = spare, keys
	}
	return keys
}

// startsOf replaces each count with the sum of those before it.
func startsOf(counts []int32) {
	var total int32
	for i, n := range counts {
		counts[i], total = total, total+n
	}
}

// ranksOf takes sorted keys, each a value above a row's number. Past 65,536 distinct values, neighbors share a rank.
func ranksOf(keys []uint64) []uint16 {
	distinct := 1
	for i := 1; i < len(keys); i++ {
		distinct += int(one(keys[i]>>32 != keys[i-1]>>32))
	}
	ranks, rank, scale := make([]uint16, len(keys)), 0, min(1, (1<<16)/float64(distinct))
	for i, key := range keys {
		rank += int(one(key>>32 != keys[max(i-1, 0)]>>32))
		ranks[uint32(key)] = uint16(float64(rank) * scale)
	}
	return ranks
}
