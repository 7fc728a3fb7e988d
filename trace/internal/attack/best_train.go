package attack

import (
	"context"
	"slices"
)

const (
	validationFolds = 5
	enoughHeldOut   = 500
	// networkVisits is how many visits a site needs on average for a network to repay its training.
	networkVisits = 24
)

func (b *best) Train(ctx context.Context, set TrainingSet) (Classifier, error) {
	l, err := labelsOf(set)
	if err != nil {
		return nil, err
	}
	held, err := b.validate(ctx, set, validationFolds, 0)
	if err != nil {
		return nil, err
	}
	c := &bestClassifier{weights: validatedWeights(held), open: l.monitored < len(l.sites)}
	passes := b.networkPasses(set, l, c.weights.errorRate(held))
	if passes > 0 {
		first, second := set, set
		if set.Progress != nil {
			first.Progress = func(done, total int) { set.Progress(done, 3*total) }
			second.Progress = func(done, total int) { set.Progress(total/2+done, 3*total/2) }
		}
		if held, err = b.validate(ctx, first, 1, passes/2); err != nil {
			return nil, err
		}
		c.weights, set = validatedWeights(held), second
	}
	c.members, err = b.trainMembers(ctx, set, 300, passes)
	return c, err
}

// networkPasses returns how many traces the network trains on, or 0 if it could not help.
func (b *best) networkPasses(set TrainingSet, l labels, errorRate float64) int {
	visits := 0
	for _, site := range set.Sites {
		if site != Unmonitored {
			visits++
		}
	}
	switch {
	case b.NoNetworks || b.SumsOnly || errorRate < 0.005 || visits < networkVisits*l.monitored:
		return 0
	case b.Epochs > 0:
		return b.Epochs * len(set.Samples)
	default:
		return 10 * len(set.Samples)
	}
}

// trees returns the size of a forest, which shrinks for many rows, where each tree is both dearer and better.
func (b *best) trees(rows, usual int) int {
	if b.SumsOnly {
		return 0
	}
	return min(max(usual*4000/rows, usual/3), usual)
}

func (b *best) trainMembers(ctx context.Context, set TrainingSet, trees, passes int) (m *members, err error) {
	m = b.newMembers(set.Samples[0], set.Seed)
	classes := make([]int, len(set.Sites))
	for i, site := range set.Sites {
		classes[i] = m.enroll(set.Samples[i], site)
		m.model.Add(set.Samples[i].Features, classes[i])
	}
	m.model.Fit()
	if passes > 0 {
		if m.network, err = trainTuned(ctx, b.Config, set, passes); err != nil {
			return nil, err
		}
	}
	return m, m.growForest(ctx, featuresOf(set.Samples), classes, b.trees(len(classes), trees))
}

// validate scores visits of the set with members that were trained on its other visits. It goes through some of the folds.
func (b *best) validate(ctx context.Context, set TrainingSet, some, passes int) (held []outcome, err error) {
	folds := set.folds(validationFolds)
	for fold := 0; fold < some && len(held) < enoughHeldOut; fold++ {
		training, test := set.split(func(i int) bool { return folds[i] == fold })
		if len(test.Samples) == 0 || !slices.ContainsFunc(training.Sites, func(site int) bool { return site != Unmonitored }) {
			break
		}
		m, err := b.trainMembers(ctx, training, 100, passes)
		if err != nil {
			return nil, err
		}
		outcomes := make([]outcome, min(len(test.Samples), 4*enoughHeldOut))
		record := func(i int, s scores) { outcomes[i] = outcome{s, test.Sites[i]} }
		if err := m.scoreAll(ctx, test.Samples[:len(outcomes)], record); err != nil {
			return nil, err
		}
		held = append(held, outcomes...)
	}
	return held, nil
}

type bestClassifier struct {
	*members
	weights weights
	open    bool // it has learned of unmonitored visits
}

func (c *bestClassifier) Guess(ctx context.Context, samples []Sample) ([]Guess, error) {
	guesses, places := make([]Guess, len(samples)), c.memberScores()
	return guesses, c.scoreAll(ctx, samples, func(i int, s scores) {
		guesses[i] = c.weights.guess(s, places)
		guesses[i].Rejected = guesses[i].Rejected && c.open
	})
}

// Embed places a visit by how likely it is to be of each site, and of none.
func (c *bestClassifier) Embed(ctx context.Context, samples []Sample) ([][]float32, error) {
	vectors := make([][]float32, len(samples))
	return vectors, c.scoreAll(ctx, samples, func(i int, s scores) { vectors[i] = c.weights.embed(s) })
}
