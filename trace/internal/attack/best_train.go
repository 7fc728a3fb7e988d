package attack

import (
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

const (
	validationFolds = 5
	enoughHeldOut   = 300
	// networkVisits is how many visits a site needs on average for a network to repay its training.
	networkVisits = 24
)

func (b *best) Train(ctx context.Context, set TrainingSet) (Classifier, error) {
	l, err := labelsOf(set)
	if err != nil {
		return nil, err
	}
	whole, held, err := b.validate(ctx, set)
	if err != nil {
		return nil, err
	}
	c := &bestClassifier{members: whole, weights: validatedWeights(held), open: l.monitored < len(l.sites)}
	monitored := len(slices.DeleteFunc(slices.Clone(set.Sites), func(site int) bool { return site == Unmonitored }))
	tunable := b.Extractor != nil && !b.NoNetworks && !b.SumsOnly
	if tunable && monitored >= networkVisits*l.monitored && c.weights.errorRate(held) > 0.005 {
		err = c.addNetwork(ctx, set, monitored)
	}
	return c, err
}

// addNetwork fine-tunes the model on most of the set, and weighs all members again on the rest.
// It would take as long again to train on the whole set afterward.
func (c *bestClassifier) addNetwork(ctx context.Context, set TrainingSet, monitored int) error {
	folds := set.folds(max(validationFolds, len(set.Samples)/(4*enoughHeldOut)))
	training, test := set.split(func(i int) bool { return folds[i] == 0 })
	m, err := c.trainMembers(ctx, training, 100)
	if err != nil {
		return err
	}
	spare := monitored / 3 // unmonitored visits teach it least
	taught, _ := training.split(func(i int) bool {
		if training.Sites[i] == Unmonitored {
			spare--
		}
		return training.Sites[i] == Unmonitored && spare < 0
	})
	passes := max(6*len(taught.Samples), 8000)
	if c.Epochs > 0 {
		passes = c.Epochs * len(taught.Samples)
	}
	if m.network, err = trainTuned(ctx, c.Config, taught, passes); err != nil {
		return err
	}
	held, err := m.outcomes(ctx, test)
	c.network, c.weights = m.network, validatedWeights(held)
	return err
}

// trees returns the size of a forest, which shrinks for many rows, where each tree is both dearer and better.
func (b *best) trees(rows, usual int) int {
	if b.SumsOnly {
		return 0
	}
	return min(max(usual*4000/rows, usual/3), usual)
}

func (b *best) trainMembers(ctx context.Context, set TrainingSet, trees int) (*members, error) {
	m, classes := b.newMembers(set.Samples[0], set.Seed), make([]int, len(set.Sites))
	if len(set.Sites) > len(slices.Compact(slices.Sorted(slices.Values(set.Sites))))+100 {
		m.jittered = 0 // real pairs of visits would outweigh them tenfold
	}
	for i, site := range set.Sites {
		classes[i] = m.enroll(set.Samples[i], site)
		m.model.Add(set.Samples[i].Features, classes[i])
	}
	m.model.Fit()
	return m, m.growForest(ctx, featuresOf(set.Samples), classes, b.trees(len(classes), trees))
}

// validate trains members on the whole set. Alongside, it scores visits with members that were trained on the other visits.
func (b *best) validate(ctx context.Context, set TrainingSet) (whole *members, held []outcome, err error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	group.Go(func() (err error) {
		whole, err = b.trainMembers(ctx, set, 200)
		return err
	})
	var outcomes [validationFolds][]outcome
	folds := set.folds(validationFolds)
	for fold, tests := 0, 0; fold < validationFolds && tests < enoughHeldOut; fold++ {
		training, test := set.split(func(i int) bool { return folds[i] == fold })
		if len(test.Samples) == 0 || !slices.ContainsFunc(training.Sites, func(site int) bool { return site != Unmonitored }) {
			break
		}
		tests += len(test.Samples)
		group.Go(func() error {
			m, err := b.trainMembers(ctx, training, 64)
			if err == nil {
				outcomes[fold], err = m.outcomes(ctx, test)
			}
			return err
		})
	}
	err = group.Wait()
	return whole, slices.Concat(outcomes[:]...), err
}

func (m *members) outcomes(ctx context.Context, test TrainingSet) ([]outcome, error) {
	outcomes := make([]outcome, min(len(test.Samples), 4*enoughHeldOut))
	return outcomes, m.scoreAll(ctx, test.Samples[:len(outcomes)], func(i int, s scores) { outcomes[i] = outcome{s, test.Sites[i]} })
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
