package attack

import (
	"context"

	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/trace/internal/neural"
)

// networkCells is how many cells of a trace DF, Tik-Tok and RF read.
const networkCells = 5000

// A network is an attack that trains a neural network from random weights.
type network neural.Design

func (n network) Represent(ctx context.Context, samples []Sample) error {
	return parallel.Chunks(ctx, len(samples), 64, func(from, to int) {
		for i := from; i < to; i++ {
			samples[i] = Sample{Features: n.Encode(samples[i].Trace)}
		}
	})
}

func (n network) Train(ctx context.Context, set TrainingSet) (Classifier, error) {
	l, err := labelsOf(set)
	if err != nil {
		return nil, err
	}
	trained, err := neural.Design(n).Train(ctx, featuresOf(set.Samples), len(l.sites), set.forNetwork(l.classes))
	if err != nil {
		return nil, err
	}
	return &networkClassifier{l, trained}, nil
}

func (s TrainingSet) forNetwork(classes []int) neural.Set {
	return neural.Set{Classes: classes, Groups: s.Groups, Redraw: s.Redraw, Seed: s.Seed, Progress: s.Progress}
}

type networkClassifier struct {
	labels
	trained *neural.Classifier
}

func (c *networkClassifier) Guess(ctx context.Context, samples []Sample) ([]Guess, error) {
	probabilities, err := c.trained.Predict(ctx, featuresOf(samples))
	guesses := make([]Guess, len(probabilities))
	for i, row := range probabilities {
		guesses[i] = c.guess(row)
	}
	return guesses, err
}

func (c *networkClassifier) Embed(ctx context.Context, samples []Sample) ([][]float32, error) {
	return c.trained.Embed(ctx, featuresOf(samples))
}
