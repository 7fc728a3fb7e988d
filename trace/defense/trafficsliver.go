package defense

import (
	"math/rand/v2"
	"slices"

	"github.com/telltale-privacy/telltale/trace"
)

var trafficSliverKind = kind{
	name: "trafficsliver", summary: "splits a visit over paths, of which the attacker sees one",
	presets: func() []preset { return []preset{{"", &trafficSliver{3, 50, 70}}} },
}

// trafficSliver is TrafficSliver (De la Cadena et al., CCS 2020), with batched weighted random splitting.
type trafficSliver struct {
	pathCount int
	// Each direction draws a path anew after a number of cells between these.
	minBatch, maxBatch int
}

func (s *trafficSliver) settings() []setting {
	return []setting{
		{"paths", &s.pathCount, 2, 20},
		{"min-batch", &s.minBatch, 1, mostDummies},
		{"max-batch", &s.maxBatch, float64(s.minBatch), mostDummies},
	}
}

// All paths share the link, and none is slower than another.
func (s *trafficSliver) simulate(t trace.Trace, l *Link, _ *rand.Rand) (trace.Trace, error) {
	if l == nil {
		return withDummies(t, nil), nil
	}
	return l.run(t, nil, nil)
}

// paths returns the paths that carry a cell. Each starts its clock at its first, since its observer knows of no earlier one.
func (s *trafficSliver) paths(t trace.Trace, rng *rand.Rand) (paths []trace.Trace) {
	var sides [2]struct {
		weights    []float64 // running sums
		path, left int
	}
	for i := range sides {
		total := 0.0
		for range s.pathCount { // shares of a sum of exponential draws are Dirichlet(1, ..., 1)
			total += rng.ExpFloat64()
			sides[i].weights = append(sides[i].weights, total)
		}
	}
	cells := make([][]cell, s.pathCount)
	for _, c := range cellsOf(t) {
		from := &sides[side(c.direction)]
		if from.left == 0 {
			from.path, _ = slices.BinarySearch(from.weights, rng.Float64()*from.weights[s.pathCount-1])
			from.left = s.minBatch + rng.IntN(s.maxBatch-s.minBatch+1)
		}
		from.left--
		cells[from.path] = append(cells[from.path], c)
	}
	for _, carried := range cells {
		if len(carried) > 0 {
			path := withCells(t, carried)
			path.Rebase()
			paths = append(paths, path)
		}
	}
	return paths
}
