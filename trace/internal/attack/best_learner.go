package attack

import (
	"context"
	"slices"

	"github.com/telltale-privacy/telltale/trace/internal/discriminant"
)

func (b *best) Learner(seed uint64) Learner {
	return &bestLearner{best: b, seed: seed, weights: streamWeights(), places: b.memberScores()}
}

// forestRows is how many of the latest visits a forest on a stream is grown on.
const forestRows = 50_000

// A bestLearner updates means and weights with each visit. It fits the covariance and grows the forest
// at growing intervals, so that time stays linear in the stream.
type bestLearner struct {
	best    *best
	seed    uint64
	members *members // nil before the first visit
	weights weights
	places  []int

	learned, fitted, grown int // visits: so far, at the last fit, and at the last forest
	rows                   [][]float32
	classes                []int

	block      []Sample
	comparison *comparison // of block[from:to]
	from, to   int
	scored     int // the sample that scores belongs to
	scores     scores
}

func (l *bestLearner) Next(ctx context.Context, block []Sample) error {
	l.block, l.comparison, l.to, l.scored, l.scores = block, nil, 0, -1, scores{}
	if l.members == nil && len(block) > 0 {
		l.members = l.best.newMembers(block[0], l.seed)
		l.members.model.Fit()
	}
	return ctx.Err()
}

func (l *bestLearner) score(ctx context.Context, i int) (err error) {
	if i == l.scored {
		return nil
	}
	if i >= l.to {
		l.from, l.to = i, min(i+discriminant.Block, len(l.block))
		if l.comparison, err = l.members.compare(ctx, l.block[l.from:l.to], l.to-l.from); err != nil {
			return err
		}
	}
	l.scored, l.scores = i, l.comparison.score(i-l.from)
	return nil
}

func (l *bestLearner) Guess(ctx context.Context, i int) (Guess, error) {
	if err := l.score(ctx, i); err != nil || len(l.scores.sites) == 0 {
		return Guess{Site: Unmonitored, Distance: 2, Rejected: true, Members: slices.Repeat([]int{Unmonitored}, len(l.places))}, err
	}
	return l.weights.guess(l.scores, l.places), nil
}

func (l *bestLearner) Learn(ctx context.Context, i, site int) error {
	if err := l.score(ctx, i); err != nil {
		return err
	}
	if len(l.scores.sites) > 0 {
		l.weights.learn(outcome{l.scores, site})
	}
	class := l.members.enroll(l.block[i], site)
	l.comparison.Learn(i-l.from, class)
	l.learned, l.scored = l.learned+1, -1
	if !l.best.SumsOnly {
		l.rows, l.classes = append(l.rows, l.block[i].Features), append(l.classes, class)
	}
	if len(l.members.sites) == 0 {
		return nil
	}
	if float64(l.learned) > 1.3*float64(l.fitted)+2 || l.learned > l.fitted+forestRows {
		l.members.model.Fit()
		l.fitted, l.to = l.learned, 0
	}
	if float64(l.learned) > 1.5*float64(l.grown) || l.learned > l.grown+forestRows {
		old := max(len(l.rows)-forestRows, 0)
		l.rows, l.classes, l.grown, l.to = slices.Delete(l.rows, 0, old), slices.Delete(l.classes, 0, old), l.learned, 0
		return l.members.growForest(ctx, l.rows, l.classes, l.best.trees(l.learned, 64))
	}
	return nil
}
