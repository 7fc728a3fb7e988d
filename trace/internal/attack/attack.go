// Package attack holds the website fingerprinting attacks, one to a file. An attack learns from labeled traces and
// guesses the sites of others. It knows no protocol, and never sees the label of a trace that it is asked about.
//
// The package is internal so that no guess for a single trace leaves Telltale.
package attack

import (
	"context"

	"github.com/telltale-privacy/telltale/trace"
)

// Unmonitored stands in for a site's number where there is no monitored site.
const Unmonitored = -1

// A Sample is what an attacker knows of one visit.
type Sample struct {
	// Trace holds cells only: no label, name, collection time or mark on dummies. See [NewSample].
	Trace trace.Trace
	// Embedding is the model's vector. The protocol sets it if [Kind.Embeds].
	Embedding []float32
	// Features are set by [Attack.Represent].
	Features []float32
}

// NewSample returns what an observer sees of t.
func NewSample(t trace.Trace) Sample {
	t.Site, t.Page, t.Name, t.Private, t.Padding = "", "", "", false, nil
	t.Collected = trace.Trace{}.Collected
	return Sample{Trace: t}
}

// An Attack is one way of telling sites apart. It is safe for concurrent use.
type Attack interface {
	// Represent sets the features of each sample, from that sample alone, and drops what the attack has no use for.
	// So a dataset is represented once for all its splits. Each attack needs a slice of its own.
	Represent(ctx context.Context, samples []Sample) error
	// Train returns a classifier that has learned from the set and from nothing else.
	Train(ctx context.Context, set TrainingSet) (Classifier, error)
}

// A TrainingSet is labeled visits.
type TrainingSet struct {
	Samples []Sample
	// Sites holds each sample's site, as a number from 0, or Unmonitored. Some numbers may be unused.
	Sites []int
	// Groups, if set, has equal numbers for samples that a validation split must keep together, such as copies of a visit.
	Groups []int
	// Redraw, if set, returns the same visits under a fresh draw of a simulated defense, as for NewSample.
	Redraw func(ctx context.Context, draw int) ([]trace.Trace, error)

	Seed     uint64
	Progress func(done, total int) // may be nil
}

// A Classifier is an attack that has been trained.
type Classifier interface {
	// Guess returns a guess for each sample, which does not depend on the other samples.
	Guess(ctx context.Context, samples []Sample) ([]Guess, error)
}

// An Embedder is a Classifier that can show the space in which it compares visits, to estimate the lowest error there.
type Embedder interface {
	// Embed returns a vector for each sample. Visits that look alike have a small cosine distance.
	Embed(ctx context.Context, samples []Sample) ([][]float32, error)
}

// A Guess is an attack's answer for one visit.
type Guess struct {
	// Site is the likeliest monitored site, or Unmonitored if none is known yet.
	Site int
	// Distance is what thresholds are set on: 0 is certain, and 2 is the most. It is a cosine distance for the
	// nearest mean, and one minus the site's probability for most others.
	Distance float64
	// Rejected says that by the attack's own rule, the visit went to no monitored site.
	Rejected bool
	// Members holds the site that each of [Ensemble.Members] would have named.
	Members []int
}

// An Ensemble is an Attack that weighs the guesses of several members.
type Ensemble interface {
	Members() []Member
}

// A Member is one part of an Ensemble.
type Member struct {
	Name string // the key in JSON
	Sees string // what it looks at, in words
}

// A Learner is an attack that learns from a stream, one visit at a time. It is not safe for concurrent use.
// Its guesses do not depend on how the stream is cut into blocks.
type Learner interface {
	// Next shows it the next block of the stream, without labels, so that it can work on them together.
	Next(ctx context.Context, block []Sample) error
	// Guess returns its guess for one of the block, from the visits that it has learned so far.
	Guess(ctx context.Context, i int) (Guess, error)
	// Learn tells it the site of one of the block, which may be Unmonitored. Visits are taken in their order.
	Learn(ctx context.Context, i, site int) error
}

// An Incremental attack has a Learner of its own. Any other is trained again as the stream grows: see [Online].
type Incremental interface {
	Learner(seed uint64) Learner
}
