package fingerprint

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
)

// Options say how to run the online protocol. Only Models must be set.
type Options struct {
	// Models holds the attacker's model, and then any others to compare it with on the same stream.
	Models    []Model
	Monitored Monitored
	// CountFor is the stretch at the start of the stream whose visits choose a Top or Sampled set. It is not scored.
	// The default is 50 traces for each site to choose, but at most 5,000, and at most half of the stream.
	CountFor Stretch
	// Pseudonym gives the label that a site has in private traces. With it, a site's
	// private traces, its opt-in traces and its name in Monitored.List all match.
	Pseudonym func(site string) string

	// Threshold is the cosine distance past which the guess is "unmonitored".
	// The default is the one with the best generalized F1 on the stream so far.
	Threshold float64
	// HalfLife weighs a site's visits exponentially: a visit's weight halves with each HalfLife
	// later visits to that site. The default is the paper's plain mean.
	HalfLife float64
	// Crawl holds the attacker's own labeled visits. They seed the means, and are not scored.
	Crawl []trace.Trace

	SkipRepeats bool // score each direction sequence once

	// SetSizes adds nested subsets of the monitored set, one of each size.
	SetSizes []int
	// RandomSets adds that many random subsets of the monitored set, of RandomSetSize sites each.
	RandomSets, RandomSetSize int
	// BaseRate adds the precision to expect if that share of all visits went to monitored sites.
	BaseRate float64
	// Window is how many traces instant accuracy is taken over. The default is 10,000, or a tenth of a shorter stream.
	Window int

	Seed     uint64
	Progress func(done, total int) // may be nil
}

// maxSubsets is the most nested sets, and the most random sets, that one run scores.
const maxSubsets = 100

// Check reports the first option that is out of range. It does not look at Models.
func (o Options) Check() error {
	switch {
	case !(o.Threshold >= 0 && o.Threshold <= 2):
		return fmt.Errorf("the threshold is a cosine distance from 0 to 2, not %v", o.Threshold)
	case !(o.HalfLife >= 0):
		return fmt.Errorf("the half-life is a number of visits above 0, not %v", o.HalfLife)
	case !(o.BaseRate >= 0 && o.BaseRate < 1):
		return fmt.Errorf("the base rate is the monitored sites' share of all visits, such as 0.05, not %v", o.BaseRate)
	case o.Window < 0:
		return fmt.Errorf("the window is a number of traces, not %d", o.Window)
	case slices.ContainsFunc(o.SetSizes, func(size int) bool { return size < 1 }), o.RandomSets > 0 && o.RandomSetSize < 1:
		return errors.New("a set needs at least 1 site")
	case o.RandomSets < 0 || max(o.RandomSets, len(o.SetSizes)) > maxSubsets:
		return fmt.Errorf("from 0 to %d nested or random sets can be scored in one run", maxSubsets)
	case o.CountFor != Stretch{} && !o.Monitored.byPopularity():
		return errors.New("visits are counted only to choose a top:N or sampled:N set")
	}
	return o.Monitored.check()
}

func (o Options) hasSubsets() bool { return len(o.SetSizes) > 0 || o.RandomSets > 0 }

// auditBatch is how many traces are embedded at a time. Results do not depend on it.
const auditBatch = 2048

// Audit runs the online protocol on a dataset. For each trace it guesses the site with the nearest mean
// vector, or "unmonitored" past a threshold; scores the guess; and only then adds the trace to its site's mean.
//
// It takes an event log in its own order, as [Follow] would have. It takes other traces in the order
// of their collection, or in seeded random order if they do not all have a collection time.
func Audit(ctx context.Context, data *trace.Dataset, options Options) (*result.Result, error) {
	if err := checkAudit(data, options); err != nil {
		return nil, err
	}
	visits, order := inStreamOrder(data, options.Seed)
	if !slices.ContainsFunc(visits, func(v Visit) bool { return v.Private }) {
		options.Pseudonym = nil // the user's own traces keep their names
	}
	s := newStream(options, len(visits)+len(options.Crawl))
	if options.Monitored.all() && options.hasSubsets() {
		for _, v := range visits { // subsets are drawn before the first guess
			s.sites.enroll(s.label(v.Trace))
		}
	}
	done := 0
	for batch := range slices.Chunk(visits, auditBatch) {
		if err := s.add(ctx, batch); err != nil {
			return nil, err
		}
		if done += len(batch); options.Progress != nil {
			options.Progress(done, len(visits))
		}
	}
	if err := s.finish(ctx); err != nil {
		return nil, err
	}
	if err := s.checkScored(); err != nil {
		return nil, err
	}
	r := s.finalReport()
	warnOfDurations(r, options.Models[0].extractor, data.Traces)
	r.Set("order", order)
	return r, nil
}

func checkAudit(data *trace.Dataset, options Options) error {
	if err := options.Check(); err != nil {
		return err
	}
	if len(options.Models) == 0 {
		return errors.New("an audit needs a model")
	}
	if !slices.ContainsFunc(data.Traces, labeled) {
		return errNoLabels
	}
	if options.CountFor.Time > 0 && !allCollected(data.Traces) {
		return errors.New("these traces have no collection times; give --count-for a number of traces")
	}
	for _, m := range options.Models {
		if m.extractor == nil && len(options.Crawl) > 0 {
			return errors.New("there are no vectors for the crawled traces; use a model in place of --embeddings")
		}
		if err := m.check(len(data.Traces)); err != nil {
			return err
		}
	}
	return nil
}

func labeled(t trace.Trace) bool { return t.Site != "" }

func allCollected(traces []trace.Trace) bool {
	return !slices.ContainsFunc(traces, func(t trace.Trace) bool { return t.Collected.IsZero() })
}

func inStreamOrder(data *trace.Dataset, seed uint64) (visits []Visit, order string) {
	visits = visitsOf(data.Traces, Genuine)
	if data.Logged {
		return visits, "as logged"
	}
	shuffleVisits(visits, seed)
	if !allCollected(data.Traces) {
		return visits, "random"
	}
	slices.SortStableFunc(visits, func(a, b Visit) int { return a.Collected.Compare(b.Collected) })
	return visits, "by collection time"
}
