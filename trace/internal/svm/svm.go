// Package svm trains support vector machines with a radial basis kernel, one for each pair of classes.
package svm

import (
	"context"
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/internal/parallel"
)

// Parameters are the price of a margin error, and the kernel's γ in exp(−γ·distance²).
type Parameters struct{ C, Gamma float64 }

// A Machine is safe for concurrent use.
type Machine struct {
	rows    [][]float32
	gamma   float64
	classes int
	pairs   []pair
	support []int // the rows that any pair uses
}

// A pair decides for its first class if the weighted sum of kernel values exceeds the offset.
type pair struct {
	classes [2]int
	rows    []int
	weights []float64
	offset  float64
}

// Train returns a machine for rows of features, with a class from 0 up for each. It keeps the rows.
func Train(ctx context.Context, rows [][]float32, classes []int, p Parameters) (*Machine, error) {
	m := &Machine{rows: rows, gamma: p.Gamma, classes: slices.Max(classes) + 1}
	members := make([][]int, m.classes)
	for row, class := range classes {
		members[class] = append(members[class], row)
	}
	m.pairs = pairsOf(members)
	err := parallel.Chunks(ctx, len(m.pairs), 1, func(i, _ int) {
		s := newSolver(members, m.pairs[i].classes, func(a, b int) float64 { return m.kernel(rows[a], rows[b]) })
		m.pairs[i] = s.solve(p.C)
	})
	for _, p := range m.pairs {
		m.support = append(m.support, p.rows...)
	}
	slices.Sort(m.support)
	m.support = slices.Compact(m.support)
	return m, err
}

func pairsOf(members [][]int) (pairs []pair) {
	for a := range members {
		for b := range a {
			if len(members[a]) > 0 && len(members[b]) > 0 {
				pairs = append(pairs, pair{classes: [2]int{b, a}})
			}
		}
	}
	return pairs
}

func (m *Machine) kernel(a, b []float32) float64 { return math.Exp(-m.gamma * squaredDistance(a, b)) }

func squaredDistance(a, b []float32) float64 {
	var even, odd float32
	for ; len(a) >= 2 && len(b) >= 2; a, b = a[2:], b[2:] {
		even, odd = even+(a[0]-b[0])*(a[0]-b[0]), odd+(a[1]-b[1])*(a[1]-b[1])
	}
	if len(a) > 0 {
		even += (a[0] - b[0]) * (a[0] - b[0])
	}
	return float64(even + odd)
}

// A Standing is how one class did against all others.
type Standing struct {
	Wins   int
	Margin float64 // the least; negative if it lost to any
}

// Decide returns the standing of each class for a row.
func (m *Machine) Decide(row []float32) []Standing {
	kernel := make([]float64, len(m.rows))
	for _, i := range m.support {
		kernel[i] = m.kernel(row, m.rows[i])
	}
	return decide(m.pairs, m.classes, kernel)
}

func decide(pairs []pair, classes int, kernel []float64) []Standing {
	standings := slices.Repeat([]Standing{{Margin: math.Inf(1)}}, classes)
	for _, p := range pairs {
		margin := -p.offset
		for i, row := range p.rows {
			margin += p.weights[i] * kernel[row]
		}
		first, second := &standings[p.classes[0]], &standings[p.classes[1]]
		first.Margin, second.Margin = min(first.Margin, margin), min(second.Margin, -margin)
		if margin > 0 {
			first.Wins++
		} else {
			second.Wins++
		}
	}
	return standings
}

// Winner returns the class with the most wins, and of several the one with the best margin.
func Winner(standings []Standing) (best int) {
	for class, s := range standings {
		if leader := standings[best]; s.Wins > leader.Wins || s.Wins == leader.Wins && s.Margin > leader.Margin {
			best = class
		}
	}
	return best
}
