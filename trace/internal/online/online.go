// Package online is the protocol of Cherubin, Jansen and Troncoso, "Online Website Fingerprinting" (USENIX Security 2022).
// For each visit of a stream an attack guesses, the guess is scored, and only then does the attack learn the label.
//
// [Audit] runs it on a dataset, and [Follow] on a live stream. Both give an [Outcome], which holds aggregates only:
// whatever would show a few circuits of other people is withheld here.
package online

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/internal/pseudonym"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/giveaway"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

// A Config says how to run the protocol. Package fingerprint's Options describe the fields.
type Config struct {
	visit.Setup
	Models    []visit.Model // none for an attack that reads no embedding
	Monitored Monitored
	CountFor  Stretch
	Pseudonym func(site string) string

	Threshold   float64
	Crawl       []trace.Trace
	SkipRepeats bool

	SetSizes                  []int
	RandomSets, RandomSetSize int
	BaseRate                  float64
	Window                    int

	Seed     uint64
	Progress func(done, total int)
}

const (
	minAggregate = pseudonym.MinAggregate
	maxSubsets   = 100  // nested sets, and random sets, in one run
	auditBatch   = 1024 // traces that are embedded at a time; results do not depend on it
)

// Check reports the first setting that is out of range. It does not look into the models.
func (c Config) Check() error {
	switch {
	case !(c.Threshold >= 0 && c.Threshold <= 2):
		return fmt.Errorf("the threshold is a distance from 0 to 2, not %v", c.Threshold)
	case !(c.Config.HalfLife >= 0):
		return fmt.Errorf("the half-life is a number of visits above 0, not %v", c.Config.HalfLife)
	case !(c.BaseRate >= 0 && c.BaseRate < 1):
		return fmt.Errorf("the base rate is the monitored sites' share of all visits, such as 0.05, not %v", c.BaseRate)
	case c.Window < 0:
		return fmt.Errorf("the window is a number of traces, not %d", c.Window)
	case slices.ContainsFunc(c.SetSizes, func(size int) bool { return size < 1 }), c.RandomSets > 0 && c.RandomSetSize < 1:
		return errors.New("a set needs at least 1 site")
	case c.RandomSets < 0 || max(c.RandomSets, len(c.SetSizes)) > maxSubsets:
		return fmt.Errorf("from 0 to %d nested or random sets can be scored in one run", maxSubsets)
	case c.CountFor != Stretch{} && !c.Monitored.byPopularity():
		return errors.New("visits are counted only to choose a top:N or sampled:N set")
	case len(c.Models) > 1 && !c.Kind.Embeds:
		return c.errNoModel()
	}
	if err := c.Setup.Check(); err != nil {
		return err
	}
	return c.Monitored.Check()
}

func (c Config) errNoModel() error {
	return hint.Wrap(fmt.Errorf("the attack %s uses no model, so there is none to train or compare", c.Kind.Name), hint.OtherAttack{})
}

func (c Config) hasSubsets() bool { return len(c.SetSizes) > 0 || c.RandomSets > 0 }

// An Order is the order in which a dataset is taken.
type Order string

// The orders.
const (
	AsLogged     Order = "as logged"
	ByCollection Order = "by collection time"
	AtRandom     Order = "random"
)

// Audit runs the protocol on a dataset.
func Audit(ctx context.Context, data *trace.Dataset, c Config) (*Outcome, error) {
	if err := c.checkDataset(data); err != nil {
		return nil, err
	}
	visits, order := inStreamOrder(data, c.Seed)
	if !slices.ContainsFunc(visits, func(v visit.Visit) bool { return v.Private }) {
		c.Pseudonym = nil // the user's own traces keep their names
	}
	s := newStream(c, len(visits)+len(c.Crawl))
	s.overlaps = !c.Kind.Network    // which fills the machine alone
	defer func() { _ = s.wait() }() // after an earlier error
	if c.Monitored.all() && c.hasSubsets() {
		for _, v := range visits { // subsets are drawn before the first guess
			s.sites.Add(s.label(v.Trace))
		}
	}
	if visits = s.admit(visits); s.sites != nil {
		s.observe(visits)
	}
	if err := s.checkStart(visits); err != nil {
		return nil, err
	}
	for from := 0; from < len(visits); from += auditBatch {
		to := min(from+auditBatch, len(visits))
		if err := s.add(ctx, visits[from:to]); err != nil {
			return nil, err
		}
		if c.Progress != nil {
			c.Progress(to, len(visits))
		}
	}
	if err := s.finish(ctx); err != nil {
		return nil, err
	}
	if err := s.checkEnd(); err != nil {
		return nil, err
	}
	o, err := s.finalOutcome(ctx)
	if o.Order = order; !c.Config.Untimed {
		o.Giveaway = giveaway.OfDurations(data.Traces)
	}
	return o, err
}

func (c Config) checkDataset(data *trace.Dataset) error {
	if err := c.Check(); err != nil {
		return err
	}
	if !slices.ContainsFunc(data.Traces, func(t trace.Trace) bool { return t.Site != "" }) {
		return visit.ErrNoLabels
	}
	if c.CountFor.Time > 0 && !allCollected(data.Traces) {
		return hint.Wrap(errors.New("these traces have no collection times"), hint.CountTraces{})
	}
	for _, m := range c.Models {
		if m.Extractor == nil && len(c.Crawl) > 0 {
			return errors.New("there are no vectors for the crawled traces; give a model in place of vectors")
		}
		if err := m.Check(len(data.Traces)); err != nil {
			return err
		}
	}
	return nil
}

// checkStart returns an error if the visits that passed the filter give nothing to measure.
func (s *stream) checkStart(visits []visit.Visit) error {
	switch {
	case s.filter.Check() != nil:
		return s.filter.Check()
	case len(visits) == 0:
		return errors.New("every trace is a copy of a crawled one or known to the model, so nothing is left to score")
	case len(s.Monitored.List) > 0 && len(s.observed) == 0:
		return hint.Wrap(errors.New("no trace is of a site on the monitored list"), hint.SeeSiteNames{})
	}
	return nil
}

func (s *stream) checkEnd() error {
	switch {
	case s.attackers == nil:
		return hint.Wrap(fmt.Errorf("choosing the monitored sites took all %s", prose.Count(s.counting.seen, "trace")), hint.CountLess{})
	case s.crawls && s.seeds == 0:
		return hint.Wrap(errors.New("no crawled trace is of a monitored site; check that both sides name the sites alike"), hint.SeeSiteNames{})
	}
	return nil
}

func allCollected(traces []trace.Trace) bool {
	return !slices.ContainsFunc(traces, func(t trace.Trace) bool { return t.Collected.IsZero() })
}

func inStreamOrder(data *trace.Dataset, seed uint64) ([]visit.Visit, Order) {
	visits := visit.Of(data.Traces, visit.Genuine)
	if data.Logged {
		return visits, AsLogged
	}
	if visits = visit.Shuffled(visits, seed); !allCollected(data.Traces) {
		return visits, AtRandom
	}
	slices.SortStableFunc(visits, func(a, b visit.Visit) int { return a.Collected.Compare(b.Collected) })
	return visits, ByCollection
}
