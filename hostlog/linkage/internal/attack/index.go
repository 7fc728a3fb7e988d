package attack

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A vocabulary numbers some of the hosts densely, as words. Emptying it costs nothing, whatever the log's size.
type vocabulary struct {
	// marks holds, by host, one more than its word plus spent. A mark of spent or less is from before a reset.
	marks       []uint32
	spent, used uint32
}

func (v *vocabulary) reset() {
	if v.spent, v.used = v.spent+v.used, 0; v.spent > math.MaxUint32/2 {
		v.marks, v.spent = nil, 0
	}
}

func (v *vocabulary) size() int { return int(v.used) }

// find returns the word of host, if it has one. It is safe for concurrent use.
func (v *vocabulary) find(host uint32) (word uint32, ok bool) {
	if int(host) >= len(v.marks) {
		return 0, false
	}
	return v.marks[host] - v.spent - 1, v.marks[host] > v.spent
}

// add returns the word of host, which is the next free one if the host is new.
func (v *vocabulary) add(host uint32) uint32 {
	if int(host) >= len(v.marks) {
		v.marks = extend(v.marks, int(host)+1)
	}
	if v.marks[host] <= v.spent {
		v.used++
		v.marks[host] = v.spent + v.used
	}
	return v.marks[host] - v.spent - 1
}

// A term is one entry of a sparse vector.
type term struct {
	word   uint32
	weight float64
}

// An index multiplies a sparse vector with many others at once. For each word it lists the rows that have it, so
// that the work follows the hosts that sessions share, and no table of all pairs is ever held.
type index struct {
	starts  []int // by word, where its rows and weights begin
	rows    []uint32
	weights []float64
	// columns holds the words that many rows have once more, with a weight for every row. Most of the work is theirs,
	// and a plain vector sum does it several times as fast.
	columns   map[uint32][]float64
	denseFrom int // the rows that make a word one of those
}

func newIndex(rows [][]term, words int) *index {
	starts := make([]int, words+2)
	for _, row := range rows {
		for _, t := range row {
			starts[t.word+2]++
		}
	}
	x := &index{starts: starts, columns: map[uint32][]float64{}, denseFrom: max(len(rows)/4, 64)}
	for word := range words {
		if starts[word+2] >= x.denseFrom {
			x.columns[uint32(word)] = make([]float64, len(rows))
		}
		starts[word+2] += starts[word+1]
	}
	x.rows, x.weights = make([]uint32, starts[words+1]), make([]float64, starts[words+1])
	for i, row := range rows {
		for _, t := range row {
			next := &starts[t.word+1] // moves from the word's start to its end, which is the next word's start
			x.rows[*next], x.weights[*next] = uint32(i), t.weight
			*next++
		}
	}
	for word, column := range x.columns {
		for i := starts[word]; i < starts[word+1]; i++ {
			column[x.rows[i]] = x.weights[i]
		}
	}
	return x
}

// addProducts adds to each score the dot product of query with that row.
func (x *index) addProducts(scores []float64, query []term) {
	for _, t := range query {
		if from, to := x.starts[t.word], x.starts[t.word+1]; to-from >= x.denseFrom {
			floats.AddScaled(scores, t.weight, x.columns[t.word])
		} else {
			scatter(scores, t.weight, x.rows[from:to], x.weights[from:to])
		}
	}
}

func scatter(scores []float64, factor float64, rows []uint32, weights []float64) {
	weights = weights[:len(rows)]
	for i, row := range rows {
		scores[row] += factor * weights[i]
	}
}
