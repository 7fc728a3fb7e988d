package visit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/internal/vec"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/extractor"
	"github.com/telltale-privacy/telltale/trace/internal/cosine"
)

// A Model is where embeddings come from: an extractor, or else vectors with a row for each trace of the input.
// The zero value serves an attack that reads no embedding.
type Model struct {
	Name      string
	Extractor *extractor.Extractor
	Vectors   [][]float32
}

// Check reports whether the model can embed a dataset of n traces.
func (m Model) Check(n int) error {
	if m.Extractor != nil {
		return nil
	}
	if len(m.Vectors) != n {
		return fmt.Errorf("there are %d vectors for %d traces; give one for each trace that is not empty, in input order", len(m.Vectors), n)
	}
	for row, v := range m.Vectors {
		if len(v) == 0 || len(v) != len(m.Vectors[0]) {
			return errors.New("the vectors must have one length, above 0")
		}
		if slices.ContainsFunc(v, func(x float32) bool { return math.IsNaN(float64(x - x)) }) {
			return fmt.Errorf("vector %d holds a value that is not a finite number", row)
		}
	}
	return checkSpread(m.Vectors)
}

// checkSpread refuses vectors with which every attack fails, whatever the traces give away.
func checkSpread(vectors [][]float32) error {
	const alike = 1e-6 // a cosine distance below this is lost in the rounding of 32-bit numbers
	var first, unit []float32
	zeros, differ := 0, false
	for _, v := range vectors {
		if !slices.ContainsFunc(v, func(x float32) bool { return x != 0 }) {
			zeros++
			continue
		}
		if first == nil {
			first, unit = make([]float32, len(v)), make([]float32, len(v))
			cosine.Normalize(first, v)
		}
		if !differ {
			cosine.Normalize(unit, v)
			differ = 1-vec.Dot(first, unit) > alike
		}
	}
	switch {
	case 2*zeros > len(vectors):
		return fmt.Errorf("%s of the %s are all zero, and say nothing of their traces; check the program that made them",
			prose.Number(zeros), prose.Count(len(vectors), "vector"))
	case !differ && len(vectors) > 1:
		return errors.New("the vectors all point the same way, so no cosine distance can tell sites apart; " +
			"check the program that made them, or subtract their mean")
	}
	return nil
}

func (m Model) trainedOn(t trace.Trace) bool {
	return m.Extractor != nil && m.Extractor.Model().TrainedOn(t)
}

// Embed returns the embedding of each visit. Progress may be nil.
func (m Model) Embed(ctx context.Context, visits []Visit, progress func(done, total int)) ([][]float32, error) {
	if m.Extractor != nil {
		return m.Extractor.Embed(ctx, Traces(visits), progress)
	}
	vectors := make([][]float32, len(visits))
	for i, v := range visits {
		if v.Row >= len(m.Vectors) {
			return nil, errors.New("there are fewer vectors than traces")
		}
		vectors[i] = m.Vectors[v.Row]
	}
	return vectors, ctx.Err()
}
