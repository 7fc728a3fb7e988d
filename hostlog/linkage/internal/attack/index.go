package attack

// A vocabulary numbers some of the hosts densely, as words. Emptying it costs nothing, whatever the log's size.
type vocabulary struct {
	hosts []uint32 // by word
	words []uint32 // by host; an entry counts only if hosts agrees with it
}

func (v *vocabulary) reset() { v.hosts = v.hosts[:0] }

func (v *vocabulary) size() int { return len(v.hosts) }

// find returns the word of host, if it has one. It is safe for concurrent use.
func (v *vocabulary) find(host uint32) (word uint32, ok bool) {
	if int(host) >= len(v.words) {
		return 0, false
	}
	word = v.words[host]
	return word, int(word) < len(v.hosts) && v.hosts[word] == host
}

// add returns the word of host, which is the next free one if the host is new.
func (v *vocabulary) add(host uint32) uint32 {
	if word, ok := v.find(host); ok {
		return word
	}
	v.words = extend(v.words, int(host)+1)
	v.words[host], v.hosts = uint32(len(v.hosts)), append(v.hosts, host)
	return v.words[host]
}

// extend pads s with zeros to at least n elements.
func extend[T any](s []T, n int) []T {
	if n <= len(s) {
		return s
	}
	return append(s, make([]T, n-len(s))...)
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
}

func newIndex(rows [][]term, words int) *index {
	starts := make([]int, words+2)
	for _, row := range rows {
		for _, t := range row {
			starts[t.word+2]++
		}
	}
	for word := range words {
		starts[word+2] += starts[word+1]
	}
	x := &index{starts: starts, rows: make([]uint32, starts[words+1]), weights: make([]float64, starts[words+1])}
	for i, row := range rows {
		for _, t := range row {
			next := &starts[t.word+1] // moves from the word's start to its end, which is the next word's start
			x.rows[*next], x.weights[*next] = uint32(i), t.weight
			*next++
		}
	}
	return x
}

// addProducts adds to each score the dot product of query with that row.
func (x *index) addProducts(scores []float64, query []term) {
	for _, t := range query {
		from, to := x.starts[t.word], x.starts[t.word+1]
		weights := x.weights[from:to]
		for i, row := range x.rows[from:to] {
			scores[row] += t.weight * weights[i]
		}
	}
}
