package svm

import (
	"context"
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/internal/parallel"
)

// A search looks at no more than this many classes, and rows of each.
const (
	searchClasses = 20
	searchRows    = 75
	searchFolds   = 3
)

// Search returns the point of a grid with the best accuracy under cross-validation, or the first of several.
// Cs must rise.
func Search(ctx context.Context, rows [][]float32, classes []int, cs, gammas []float64) (Parameters, error) {
	var sample [][]float32
	members := make([][]int, searchClasses)
	for i, class := range classes {
		if class < searchClasses && len(members[class]) < searchRows {
			members[class], sample = append(members[class], len(sample)), append(sample, rows[i])
		}
	}
	distances := make([][]float32, len(sample))
	if err := parallel.Chunks(ctx, len(sample), 1, func(i, _ int) {
		distances[i] = make([]float32, len(sample))
		for j := range sample {
			distances[i][j] = float32(squaredDistance(sample[i], sample[j]))
		}
	}); err != nil {
		return Parameters{}, err
	}
	right := make([]int, len(gammas)*len(cs))
	err := parallel.Chunks(ctx, len(gammas), 1, func(g, _ int) {
		kernel := make([][]float64, len(sample))
		for i, row := range distances {
			kernel[i] = make([]float64, len(row))
			for j, distance := range row[:i+1] {
				kernel[i][j] = math.Exp(-gammas[g] * float64(distance))
				kernel[j][i] = kernel[i][j]
			}
		}
		for fold := range searchFolds {
			validate(members, fold, kernel, cs, right[g*len(cs):])
		}
	})
	best := slices.Index(right, slices.Max(right))
	return Parameters{C: cs[best%len(cs)], Gamma: gammas[best/len(cs)]}, err
}

// validate adds, for each C, how many rows of a fold the other folds classify rightly.
func validate(members [][]int, fold int, kernel [][]float64, cs []float64, right []int) {
	training, held := make([][]int, len(members)), make([][]int, len(members))
	for class, rows := range members {
		for i, row := range rows {
			if i%searchFolds == fold && len(rows) > 1 {
				held[class] = append(held[class], row)
			} else {
				training[class] = append(training[class], row)
			}
		}
	}
	pairs := pairsOf(training)
	solvers := make([]*solver, len(pairs))
	for i, p := range pairs {
		solvers[i] = newSolver(training, p.classes, func(a, b int) float64 { return kernel[a][b] })
	}
	for c := range cs {
		for i, s := range solvers {
			pairs[i] = s.solve(cs[c])
		}
		for class, rows := range held {
			for _, row := range rows {
				if Winner(decide(pairs, len(members), kernel[row])) == class {
					right[c]++
				}
			}
		}
	}
}
