package fingerprint

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/extractor"
)

// A Model turns traces into vectors. Make one with [Using] or [Given].
type Model struct {
	Name string // for reports that compare models

	extractor *extractor.Extractor
	vectors   [][]float32
}

// Using returns the model that e runs. The traces that it was trained on are left out of every result.
func Using(e *extractor.Extractor) Model { return Model{extractor: e} }

// Given returns a model whose vectors are known: one for each trace, in the order of the input.
func Given(vectors [][]float32) Model { return Model{vectors: vectors} }

// check reports whether the model can embed a dataset of n traces.
func (m Model) check(n int) error {
	if m.extractor != nil {
		return nil
	}
	if len(m.vectors) != n {
		return fmt.Errorf("there are %d vectors for %d traces; give one for each trace that is not empty, in input order", len(m.vectors), n)
	}
	for row, v := range m.vectors {
		if len(v) == 0 || len(v) != len(m.vectors[0]) {
			return errors.New("the vectors must have one length, above 0")
		}
		if slices.ContainsFunc(v, func(x float32) bool { return math.IsNaN(float64(x - x)) }) {
			return fmt.Errorf("vector %d holds a value that is not a finite number", row)
		}
	}
	return nil
}

func (m Model) trainedOn(t trace.Trace) bool {
	return m.extractor != nil && m.extractor.Model().TrainedOn(t)
}

func (m Model) embed(ctx context.Context, visits []Visit, progress func(done, total int)) ([][]float32, error) {
	if m.extractor != nil {
		return m.extractor.Embed(ctx, tracesOf(visits), progress)
	}
	vectors := make([][]float32, len(visits))
	for i, v := range visits {
		if v.row >= len(m.vectors) {
			return nil, errors.New("there are fewer vectors than traces")
		}
		vectors[i] = m.vectors[v.row]
	}
	return vectors, ctx.Err()
}
