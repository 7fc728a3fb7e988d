package fingerprint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
)

// The number of traces by which live figures move.
const (
	DefaultBatch = 500
	minBatch     = 100
)

// liveMemory is how many of the latest traces a live stream compares a new one with, to find copies.
const liveMemory = 1 << 19

// Live holds the options that only a live stream has.
type Live struct {
	// Batch is how many traces are scored at a time. The default is DefaultBatch.
	Batch int
	// OnBatch, if set, is called after a batch. Until it returns, it may call report for the figures so far.
	// They say nothing of single sites, since two such reports would show when one was visited.
	OnBatch func(report func() *result.Result)
	// Crawls says that visits with the role Crawled are to come.
	Crawls   bool
	Training Training
}

// Training is a stage between counting and scoring, which trains extractors on the monitored sites.
// Its zero value skips that stage.
type Training struct {
	// PerSite holds how many traces of each site an extractor gets. The attacker uses the extractor
	// of the first number, and is compared with the others and with Options.Models.
	PerSite []int
	// For ends the collection, if some site is still short of traces by then. The default is a day.
	For   Stretch
	Train func(ctx context.Context, traces []trace.Trace) (Model, error)
}

// Check reports the first option that is out of range, or that a live stream cannot serve.
func (l Live) Check(options Options) error {
	switch {
	case l.Batch != 0 && l.Batch < minBatch:
		return fmt.Errorf("a batch has at least %d traces, so that no single visit shows; not %d", minBatch, l.Batch)
	case slices.ContainsFunc(l.Training.PerSite, func(n int) bool { return n < 2 }):
		return errors.New("training takes at least 2 traces of each site")
	case options.Monitored.all() && (options.hasSubsets() || len(l.Training.PerSite) > 0):
		return errors.New("on a live stream, training and subsets need a known set of sites: monitor top:N, sampled:N or a list")
	}
	return options.Check()
}

// Follow runs the protocol of [Audit] on visits as they come, in memory that does not grow with their number.
// It returns when they end. The end of ctx stops a training stage, and with it the stream,
// but otherwise all visits that are yielded are scored.
func Follow(ctx context.Context, visits iter.Seq[Visit], options Options, live Live) (*result.Result, error) {
	if err := live.Check(options); err != nil {
		return nil, err
	}
	if len(options.Models)+len(live.Training.PerSite) == 0 {
		return nil, errors.New("a stream needs a model, or a training stage")
	}
	s := newStream(options, liveMemory)
	s.crawls = s.crawls || live.Crawls
	s.trainer = newTrainer(ctx, live.Training)
	if err := s.follow(context.WithoutCancel(ctx), visits, live); err != nil && !errors.Is(err, errTrainingStopped) {
		return nil, err
	}
	r := s.finalReport()
	r.Set("batch", cmp.Or(live.Batch, DefaultBatch))
	return r, nil
}

// follow holds back the latest few visits, so that the final result is never a single visit past a live one.
func (s *stream) follow(ctx context.Context, visits iter.Seq[Visit], live Live) error {
	size := cmp.Or(live.Batch, DefaultBatch)
	var pending []Visit
	var row, shownPrivate int
	for v := range visits {
		if v.Role == AtEntry && (v.Private || v.Site == "") {
			continue
		}
		v.row, row = row, row+1
		if pending = append(pending, v); len(pending) < size+minAggregate {
			continue
		}
		if err := s.add(ctx, pending[:size]); err != nil {
			return err
		}
		pending = slices.Delete(pending, 0, size)
		// A batch that the user filled with opt-in visits must not single out somebody else's.
		if fresh := s.private - shownPrivate; live.OnBatch != nil && (fresh == 0 || fresh >= minAggregate) {
			shownPrivate = s.private
			live.OnBatch(s.liveReport)
		}
	}
	if err := s.add(ctx, pending); err != nil {
		return err
	}
	return s.finish(ctx)
}
