package attack

import (
	"context"
	"math"

	"github.com/telltale-privacy/telltale/internal/parallel"
)

// A forest and a support vector machine learn no embedding. Their scores for the classes stand in for one.

// Embed returns the square roots of the forest's votes, which puts them on the unit sphere.
func (c *kfpClassifier) Embed(ctx context.Context, samples []Sample) ([][]float32, error) {
	leaves, err := c.forest.Leaves(ctx, featuresOf(samples))
	if err != nil {
		return nil, err
	}
	vectors := make([][]float32, len(samples))
	return vectors, parallel.Chunks(ctx, len(samples), 1, func(i, _ int) {
		vectors[i] = make([]float32, len(c.sites))
		c.forest.Vote(leaves[i], vectors[i])
		for class, vote := range vectors[i] {
			vectors[i][class] = float32(math.Sqrt(float64(vote)))
		}
	})
}

// Embed returns a value for each class that falls with every pairing that it lost.
func (c *cumulClassifier) Embed(ctx context.Context, samples []Sample) ([][]float32, error) {
	vectors := make([][]float32, len(samples))
	return vectors, parallel.Chunks(ctx, len(samples), 1, func(i, _ int) {
		for _, s := range c.machine.Decide(c.scaled(samples[i].Features)) {
			vectors[i] = append(vectors[i], 1/float32(len(c.sites)-s.Wins))
		}
	})
}
