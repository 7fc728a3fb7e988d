package fingerprint

import (
	"cmp"
	"context"
	"time"

	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/attack"
	"github.com/telltale-privacy/telltale/trace/internal/narrate"
	"github.com/telltale-privacy/telltale/trace/internal/online"
)

// Options say how to run the online protocol. Only Models must be set, and only for an attack that uses one.
type Options struct {
	// Attack is one of the [Attacks]. The default is "best", but "nearest-mean" where the options ask about that rule:
	// with vectors that are [Given], several models, a training stage, a Threshold or a HalfLife.
	Attack string
	// Models holds the attacker's model, and then any others to compare it with on the same stream.
	Models []Model
	// IgnoreTimes hides all cell times from the attack. Without it, traces of which only some have times are refused.
	IgnoreTimes bool

	Monitored Monitored
	// CountFor is the stretch at the start of the stream whose visits choose a Top or Sampled set. It is not scored.
	// The default is 50 traces for each site to choose, but at most 5,000, and at most half of the stream.
	CountFor Stretch
	// Pseudonym gives the label that a site has in private traces. With it, a site's
	// private traces, its opt-in traces and its name in Monitored.List all match.
	Pseudonym func(site string) string

	// Threshold is the distance past which the guess is "unmonitored": a cosine distance for the nearest mean, and one minus
	// the site's probability for most other attacks. The default is the one with the best generalized F1 on the stream so far.
	Threshold float64
	// HalfLife weighs a site's visits exponentially: a visit's weight halves with each HalfLife
	// later visits to that site. The default is the paper's plain mean.
	HalfLife float64
	// Crawl holds the attacker's own labeled visits. It learns them first, and they are not scored.
	Crawl []trace.Trace

	SkipRepeats bool // score each direction sequence once

	// SetSizes adds nested subsets of the monitored sites that were visited, one of each size.
	SetSizes []int
	// RandomSets adds that many random subsets of those, of RandomSetSize sites each.
	RandomSets, RandomSetSize int
	// BaseRate adds the precision to expect if that share of all visits went to monitored sites.
	BaseRate float64
	// Window is how many traces instant accuracy is taken over. The default is 10,000, or a tenth of a shorter stream.
	Window int

	Seed     uint64
	Progress func(done, total int) // may be nil
}

// Monitored says which sites the attacker watches for. The zero value is every labeled site. At most one field may be set.
type Monitored struct {
	Top     int      // this many of the most visited sites
	Sampled int      // one site from each of this many equal parts of the popularity ranking
	List    []string // these labels
}

// String returns "all", "top:N", "sampled:N" or the size of the list. It names no site.
func (m Monitored) String() string { return online.Monitored(m).String() }

// A Stretch is a part of a stream: a number of traces, or else a length of collection time.
type Stretch struct {
	Traces int
	Time   time.Duration
}

// String returns the number or the duration.
func (s Stretch) String() string { return online.Stretch(s).String() }

// Audit runs the online protocol on a dataset. For each trace the attack guesses a site, or "unmonitored" past a threshold;
// the guess is scored; and only then does the attack learn the trace's label.
//
// It takes an event log in its own order, as [Follow] would have. It takes other traces in the order
// of their collection, or in seeded random order if they do not all have a collection time.
func Audit(ctx context.Context, data *trace.Dataset, options Options) (*result.Result, error) {
	config, err := options.internal(data.Traces)
	if err != nil {
		return nil, err
	}
	outcome, err := online.Audit(ctx, data, config)
	if err != nil {
		return nil, err
	}
	return narrate.Audit(outcome), nil
}

// Check reports the first option that is out of range. It does not look into Models.
func (o Options) Check() error {
	config, err := o.internal(nil)
	if err != nil {
		return err
	}
	return config.Check()
}

func (o Options) internal(traces []trace.Trace) (online.Config, error) {
	if o.Threshold != 0 || o.HalfLife != 0 || len(o.Models) > 1 {
		o.Attack = cmp.Or(o.Attack, attack.NearestMean)
	}
	setup, models, err := setUp(o.Attack, o.IgnoreTimes, o.Models, traces, o.Crawl)
	setup.Config.HalfLife = o.HalfLife
	return online.Config{
		Setup: setup, Models: models, Monitored: online.Monitored(o.Monitored), CountFor: online.Stretch(o.CountFor), Pseudonym: o.Pseudonym,
		Threshold: o.Threshold, Crawl: o.Crawl, SkipRepeats: o.SkipRepeats,
		SetSizes: o.SetSizes, RandomSets: o.RandomSets, RandomSetSize: o.RandomSetSize, BaseRate: o.BaseRate, Window: o.Window,
		Seed: o.Seed, Progress: o.Progress,
	}, err
}
