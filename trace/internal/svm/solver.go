package svm

import (
	"math"
	"slices"
)

const (
	tolerance = 1e-3
	// stepsPerRow ends the search where classes overlap so much that it would crawl.
	stepsPerRow = 100
	// cachedValues bounds the kernel values that one solver keeps.
	cachedValues = 1 << 26
)

// A solver separates two classes by sequential minimal optimization. It chooses its pairs of rows as
// Fan, Chen and Lin do (JMLR 2005).
type solver struct {
	classes [2]int
	rows    []int
	first   int // that many rows are of the first class
	kernel  func(a, b int) float64
	columns [][]float32 // of the kernel matrix, as they are needed
	cached  int

	// weights are from 0 to C in the first class, and from −C to 0 in the second.
	// errors holds each row's label, 1 or −1, less its weighted sum of kernel values.
	weights, errors []float64
}

func newSolver(members [][]int, classes [2]int, kernel func(a, b int) float64) *solver {
	a, b := members[classes[0]], members[classes[1]]
	return &solver{
		classes: classes, rows: slices.Concat(a, b), first: len(a), kernel: kernel,
		columns: make([][]float32, len(a)+len(b)), weights: make([]float64, len(a)+len(b)),
		errors: append(slices.Repeat([]float64{1}, len(a)), slices.Repeat([]float64{-1}, len(b))...),
	}
}

func (s *solver) column(i int) []float32 {
	if s.columns[i] == nil {
		if s.cached += len(s.rows); s.cached > cachedValues {
			clear(s.columns)
			s.cached = len(s.rows)
		}
		s.columns[i] = make([]float32, len(s.rows))
		for j, row := range s.rows {
			s.columns[i][j] = float32(s.kernel(s.rows[i], row))
		}
	}
	return s.columns[i]
}

// bounds returns the range of a row's weight.
func (s *solver) bounds(i int, c float64) (low, high float64) {
	if i < s.first {
		return 0, c
	}
	return -c, 0
}

// solve goes on from the last solution, so a rising series of C costs little more than its last.
func (s *solver) solve(c float64) pair {
	p := pair{classes: s.classes}
	for range stepsPerRow * len(s.rows) {
		var done bool
		if p.offset, done = s.step(c); done {
			break
		}
	}
	for i, weight := range s.weights {
		if weight != 0 {
			p.rows, p.weights = append(p.rows, s.rows[i]), append(p.weights, weight)
		}
	}
	return p
}

// step moves weight from one row to another.
func (s *solver) step(c float64) (offset float64, done bool) {
	up, highest := 0, math.Inf(-1)
	for i, e := range s.errors {
		if _, high := s.bounds(i, c); e > highest && s.weights[i] < high {
			up, highest = i, e
		}
	}
	rising := s.column(up)
	down, lowest, gain, size := 0, math.Inf(1), 0.0, 0.0
	for i, e := range s.errors {
		if low, _ := s.bounds(i, c); s.weights[i] > low {
			lowest = min(lowest, e)
			if gap, curvature := highest-e, max(2-2*float64(rising[i]), 1e-12); gap > 0 && gap*gap > gain*curvature {
				down, gain, size = i, gap*gap/curvature, gap/curvature
			}
		}
	}
	if offset = -(highest + lowest) / 2; highest-lowest < tolerance {
		return offset, true
	}
	_, high := s.bounds(up, c)
	low, _ := s.bounds(down, c)
	size = min(size, high-s.weights[up], s.weights[down]-low)
	s.weights[up], s.weights[down] = min(s.weights[up]+size, high), max(s.weights[down]-size, low)
	for i, falling := range s.column(down) {
		s.errors[i] -= size * float64(rising[i]-falling)
	}
	return offset, false
}
