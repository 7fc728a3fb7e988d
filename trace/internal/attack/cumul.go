package attack

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/trace/internal/feature"
	"github.com/telltale-privacy/telltale/trace/internal/svm"
)

func init() {
	Register(Kind{
		Name: "cumul", Title: "CUMUL", Summary: "a support vector machine on the running sum of sizes (Panchenko et al.)", Year: 2016,
		New: func(Config) (Attack, error) { return cumul{}, nil },
	})
}

type cumul struct{}

// cumulSites bounds the work, which grows with the number of pairs of sites.
const cumulSites = 1000

func (cumul) Represent(ctx context.Context, samples []Sample) error {
	return describe(ctx, samples, (*feature.Visit).CUMUL)
}

func (cumul) Train(ctx context.Context, set TrainingSet) (Classifier, error) {
	l, err := labelsOf(set)
	if err != nil {
		return nil, err
	}
	if l.monitored > cumulSites {
		return nil, fmt.Errorf("CUMUL trains a machine for each pair of sites, and takes at most %d sites, not %d", cumulSites, l.monitored)
	}
	rows := featuresOf(set.Samples)
	c := &cumulClassifier{labels: l, low: slices.Clone(rows[0]), high: slices.Clone(rows[0])}
	for _, row := range rows {
		for i, x := range row {
			c.low[i], c.high[i] = min(c.low[i], x), max(c.high[i], x)
		}
	}
	for i, row := range rows {
		rows[i] = c.scaled(row)
	}
	parameters, err := svm.Search(ctx, rows, l.classes, powersOfTwo(11, 17), powersOfTwo(-3, 3))
	if err != nil {
		return nil, err
	}
	c.machine, err = svm.Train(ctx, rows, l.classes, parameters)
	return c, err
}

func powersOfTwo(first, last int) (powers []float64) {
	for exponent := first; exponent <= last; exponent++ {
		powers = append(powers, math.Ldexp(1, exponent))
	}
	return powers
}

type cumulClassifier struct {
	labels
	low, high []float32 // of each feature in training
	machine   *svm.Machine
}

// scaled maps the range that each feature had in training to [−1, 1].
func (c *cumulClassifier) scaled(features []float32) []float32 {
	row := make([]float32, len(features))
	for i, x := range features {
		if c.high[i] > c.low[i] {
			row[i] = 2*(x-c.low[i])/(c.high[i]-c.low[i]) - 1
		}
	}
	return row
}

func (c *cumulClassifier) Guess(ctx context.Context, samples []Sample) ([]Guess, error) {
	guesses := make([]Guess, len(samples))
	return guesses, parallel.Chunks(ctx, len(samples), 1, func(i, _ int) {
		standings := c.machine.Decide(c.scaled(samples[i].Features))
		best := svm.Winner(standings[:c.monitored])
		guesses[i] = Guess{Site: c.sites[best], Distance: 1 - math.Tanh(standings[best].Margin), Rejected: svm.Winner(standings) != best}
	})
}
