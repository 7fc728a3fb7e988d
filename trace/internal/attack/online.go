package attack

import "context"

// Online returns a Learner for any attack.
func Online(a Attack, seed uint64) Learner {
	if incremental, ok := a.(Incremental); ok {
		return incremental.Learner(seed)
	}
	return &retrainer{attack: a, set: TrainingSet{Seed: seed}}
}

// A retrainer trains its attack again whenever its examples have grown by a fifth, so that time stays linear in the stream.
type retrainer struct {
	attack     Attack
	set        TrainingSet
	trained    int // on that many examples
	classifier Classifier

	block   []Sample
	guesses []Guess // of the classifier, for the end of the block
}

func (r *retrainer) Next(_ context.Context, block []Sample) error {
	r.block, r.guesses = block, nil
	return nil
}

func (r *retrainer) Guess(ctx context.Context, i int) (guess Guess, err error) {
	if n := len(r.set.Samples); n > r.trained+r.trained/5 {
		if r.classifier, err = r.attack.Train(ctx, r.set); err != nil {
			return Guess{}, err
		}
		r.trained, r.guesses = n, nil
	}
	if r.classifier == nil {
		return Guess{Site: Unmonitored, Distance: 2, Rejected: true}, nil
	}
	if len(r.guesses) < len(r.block)-i {
		if r.guesses, err = r.classifier.Guess(ctx, r.block[i:]); err != nil {
			return Guess{}, err
		}
	}
	return r.guesses[len(r.guesses)-(len(r.block)-i)], nil
}

func (r *retrainer) Learn(_ context.Context, i, site int) error {
	if site != Unmonitored || len(r.set.Samples) > 0 { // a training set has at least one monitored visit
		r.set.Samples, r.set.Sites = append(r.set.Samples, r.block[i]), append(r.set.Sites, site)
	}
	return nil
}
