package online

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

// minBatch is the fewest traces by which live figures move.
const minBatch = 100

// liveMemory is how many of the latest traces a live stream compares a new one with, to find copies.
const liveMemory = 1 << 19

// Live holds the settings that only a live stream has. Package fingerprint's Live describes the fields.
type Live struct {
	Batch    int
	OnBatch  func(soFar func() *Outcome)
	Crawls   bool
	Training Training
}

// Check reports the first setting that is out of range, or that a live stream cannot serve.
func (l Live) Check(c Config) error {
	trains := len(l.Training.PerSite) > 0
	switch {
	case l.Batch < minBatch:
		return fmt.Errorf("a batch has at least %d traces, so that no single visit shows; not %d", minBatch, l.Batch)
	case slices.ContainsFunc(l.Training.PerSite, func(n int) bool { return n < 2 }):
		return errors.New("training takes at least 2 traces of each site")
	case c.Monitored.all() && (c.hasSubsets() || trains):
		return errors.New("on a live stream, training and subsets need a known set of sites: monitor top:N, sampled:N or a list")
	case trains && !c.Kind.Embeds:
		return c.errNoModel()
	}
	c.Config.SumsOnly = true
	return c.Check()
}

// Follow runs the protocol on visits as they come, with an attack that keeps sums and no example. It returns when they end.
// The end of ctx stops a training stage, and with it the stream, but otherwise all visits that are yielded are scored.
func Follow(ctx context.Context, visits iter.Seq[visit.Visit], c Config, live Live) (*Outcome, error) {
	if err := live.Check(c); err != nil {
		return nil, err
	}
	if c.Kind.Embeds && len(c.Models)+len(live.Training.PerSite) == 0 {
		return nil, errors.New("a stream needs a model, or a training stage")
	}
	c.Config.SumsOnly = true
	s := newStream(c, liveMemory)
	s.crawls = s.crawls || live.Crawls
	s.trainer = newTrainer(ctx, live.Training)
	ctx = context.WithoutCancel(ctx)
	if err := s.follow(ctx, visits, live); err != nil && !errors.Is(err, errTrainingStopped) {
		return nil, err
	}
	return s.finalOutcome(ctx)
}

// follow holds back the latest few visits, so that the final outcome is never a single visit past a live one.
func (s *stream) follow(ctx context.Context, visits iter.Seq[visit.Visit], live Live) error {
	var pending []visit.Visit
	var row, shownPrivate int
	for v := range visits {
		if v.Role == visit.AtEntry && (v.Private || v.Site == "") {
			continue
		}
		v.Row, row = row, row+1
		if pending = append(pending, v); len(pending) < live.Batch+minAggregate {
			continue
		}
		if err := s.add(ctx, s.admit(pending[:live.Batch])); err != nil {
			return err
		}
		pending = slices.Delete(pending, 0, live.Batch)
		// A batch that the user filled with opt-in visits must not single out somebody else's.
		if fresh := s.private - shownPrivate; live.OnBatch != nil && (fresh == 0 || fresh >= minAggregate) {
			shownPrivate = s.private
			live.OnBatch(s.liveOutcome)
		}
	}
	if err := s.add(ctx, s.admit(pending)); err != nil {
		return err
	}
	return s.finish(ctx)
}
