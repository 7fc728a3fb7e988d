package attack

import (
	"context"
	"slices"

	"github.com/telltale-privacy/telltale/internal/vec"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/feature"
)

func init() {
	Register(Kind{
		Name: Best, Title: "Best", Embeds: true, KeepsSums: true,
		Summary: "an ensemble that fits itself to the visits at hand",
		New:     func(c Config) (Attack, error) { return newBest(c), nil },
	})
}

// best is Telltale's own attack. No one classifier is the strongest on all traffic, so it runs several,
// and weighs them by how they did on visits that they had not yet learned.
//
// A sample's features are those of each view, then its embedding, and then more that only the forest reads.
type best struct {
	Config
	views []bestView
}

// A bestView is one side of a visit, with a discriminant of its own.
type bestView struct {
	Member
	features func(*feature.Visit, []float32) []float32
	score    int // its place among a candidate's scores
	from, to int // and among the features
}

func newBest(c Config) *best {
	b := &best{Config: c}
	b.add(Member{"counts", "how much went each way, in all and in bursts"}, (*feature.Visit).Counts, countsScore)
	b.add(Member{"order", "where the outgoing cells lie"}, (*feature.Visit).Order, orderScore)
	if !c.Untimed {
		b.add(Member{"timing", "when cells came, and the gaps between them"}, (*feature.Visit).Timing, timingScore)
	}
	if c.Sized {
		b.add(Member{"sizes", "how often each packet size occurs"}, (*feature.Visit).Sizes, sizesScore)
	}
	return b
}

func (b *best) add(m Member, features func(*feature.Visit, []float32) []float32, score int) {
	size := len(features(new(feature.Visit).Load(trace.Trace{}), nil))
	b.views = append(b.views, bestView{m, features, score, b.handMade(), b.handMade() + size})
}

// handMade returns the number of features in the views.
func (b *best) handMade() int {
	if len(b.views) == 0 {
		return 0
	}
	return b.views[len(b.views)-1].to
}

func (b *best) Members() (members []Member) {
	for _, view := range b.views {
		members = append(members, view.Member)
	}
	members = append(members, Member{NearestMean, "the model's embedding"}, Member{"discriminant", "all of the above"})
	if !b.SumsOnly {
		members = append(members, Member{"forest", "all of the above, and the features of k-FP and CUMUL"})
	}
	return members
}

// memberScores returns the place of each member among a candidate's scores.
func (b *best) memberScores() (places []int) {
	for _, view := range b.views {
		places = append(places, view.score)
	}
	return append(places, cosineScore, wholeScore, forestScore)[:len(b.Members())]
}

func (b *best) Represent(ctx context.Context, samples []Sample) error {
	if len(samples) == 0 {
		return nil
	}
	size := len(samples[0].Embedding)
	err := describe(ctx, samples, func(v *feature.Visit, features []float32) []float32 {
		features = append(b.describe(v, features), make([]float32, size)...)
		if b.SumsOnly {
			return features
		}
		return v.Slots(v.CUMUL(v.KFP(features)))
	})
	if err != nil {
		return err
	}
	for i, s := range samples {
		samples[i].Embedding = s.Features[b.handMade():][:size]
		vec.Normalize(samples[i].Embedding, s.Embedding)
	}
	return nil
}

func (b *best) describe(v *feature.Visit, features []float32) []float32 {
	for _, view := range b.views {
		features = view.features(v, features)
	}
	return features
}

func (b *best) Train(ctx context.Context, set TrainingSet) (Classifier, error) {
	if _, err := labelsOf(set); err != nil {
		return nil, err
	}
	held, err := b.validate(ctx, set)
	if err != nil {
		return nil, err
	}
	m, err := b.trainMembers(ctx, set, b.trees(len(set.Samples), 300))
	if err != nil {
		return nil, err
	}
	return &bestClassifier{m, validatedWeights(held), slices.Contains(set.Sites, Unmonitored)}, nil
}

// trees returns the size of a forest, which shrinks for many rows, where each tree is both dearer and better.
func (b *best) trees(rows, usual int) int {
	if b.SumsOnly {
		return 0
	}
	return min(max(usual*4000/rows, usual/3), usual)
}

func (b *best) trainMembers(ctx context.Context, set TrainingSet, trees int) (*members, error) {
	m := b.newMembers(set.Samples[0], set.Seed)
	classes := make([]int, len(set.Sites))
	for i, site := range set.Sites {
		classes[i] = m.enroll(set.Samples[i], site)
		m.model.Add(set.Samples[i].Features, classes[i])
	}
	m.model.Fit()
	return m, m.growForest(ctx, featuresOf(set.Samples), classes, trees)
}

const (
	validationFolds = 5
	enoughHeldOut   = 500
)

// validate scores visits of the set with members that were trained on its other visits.
func (b *best) validate(ctx context.Context, set TrainingSet) (held []outcome, err error) {
	folds := set.folds(validationFolds)
	for fold := 0; fold < validationFolds && len(held) < enoughHeldOut; fold++ {
		training, test := set.split(func(i int) bool { return folds[i] == fold })
		if len(test.Samples) == 0 {
			break
		}
		m, err := b.trainMembers(ctx, training, b.trees(len(training.Samples), 100))
		if err != nil {
			return nil, err
		}
		n := min(len(test.Samples), 4*enoughHeldOut)
		outcomes := make([]outcome, n)
		if err := m.scoreAll(ctx, test.Samples[:n], func(i int, s scores) { outcomes[i] = outcome{s, test.Sites[i]} }); err != nil {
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
