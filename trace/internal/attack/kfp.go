package attack

import (
	"cmp"
	"context"
	"slices"

	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/trace/internal/feature"
	"github.com/telltale-privacy/telltale/trace/internal/forest"
)

func init() {
	Register(Kind{
		Name: "kfp", Title: "k-FP", Summary: "a random forest on 175 features (Hayes and Danezis)", Year: 2016,
		New: func(c Config) (Attack, error) { return kfp{trees: cmp.Or(c.Trees, 1000)}, nil },
	})
}

// kfp is k-fingerprinting. In a closed world it takes the forest's vote. In an open one it names a site only if
// the three training visits that share the most leaves with a trace all went there.
type kfp struct{ trees int }

const kfpNeighbors = 3

func (kfp) Represent(ctx context.Context, samples []Sample) error {
	return describe(ctx, samples, (*feature.Visit).KFP)
}

func (a kfp) Train(ctx context.Context, set TrainingSet) (Classifier, error) {
	l, err := labelsOf(set)
	if err != nil {
		return nil, err
	}
	c, rows := &kfpClassifier{labels: l}, featuresOf(set.Samples)
	if c.forest, err = forest.Grow(ctx, rows, l.classes, forest.Options{Trees: a.trees, Seed: set.Seed}); err != nil {
		return nil, err
	}
	if l.monitored < len(l.sites) {
		c.index, err = c.forest.Index(ctx, rows)
	}
	return c, err
}

type kfpClassifier struct {
	labels
	forest *forest.Forest
	index  *forest.Index // nil in a closed world
}

func (c *kfpClassifier) Guess(ctx context.Context, samples []Sample) ([]Guess, error) {
	leaves, err := c.forest.Leaves(ctx, featuresOf(samples))
	if err != nil {
		return nil, err
	}
	guesses := make([]Guess, len(samples))
	return guesses, parallel.Chunks(ctx, len(samples), 16, func(from, to int) {
		votes := make([]float32, len(c.sites))
		for i := from; i < to; i++ {
			clear(votes)
			c.forest.Vote(leaves[i], votes)
			if guesses[i] = c.guess(votes); c.index != nil {
				dissents := func(row int) bool { return c.sites[c.classes[row]] != guesses[i].Site }
				guesses[i].Rejected = slices.ContainsFunc(c.index.Nearest(leaves[i], kfpNeighbors), dissents)
			}
		}
	})
}
