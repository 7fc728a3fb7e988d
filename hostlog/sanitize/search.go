package sanitize

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/linkage"
	"github.com/telltale-privacy/telltale/hostlog/remedy"
	"github.com/telltale-privacy/telltale/result"
)

// maxConfirmations bounds the tries on the held-out periods. Given enough tries, one would pass by luck.
const maxConfirmations = 5

// A search looks for the remedy that keeps the most of a log under the limit.
type search struct {
	*treatment
	division
	part     *remedy.Subject          // the requests of the periods for choosing
	planned  map[remedy.Remedy]*trial // one for each remedy, though it be on several ladders
	trials   []*trial                 // those that were measured
	tries    int                      // at confirming
	chosen   *trial
	harshest *trial // if it leaves anything of use
}

// A trial is a remedy with what is known of it.
type trial struct {
	remedy  remedy.Remedy
	kept    remedy.Kept
	rate    result.Estimate // on the periods for choosing
	chance  float64         // there
	heldOut result.Estimate // on the others, if it was tried there
	refuted bool
}

func newSearch(t *treatment, original *hostlog.Sessions) (*search, error) {
	days, err := divide(original)
	if err != nil {
		return nil, err
	}
	clock := t.Cut.Clock()
	part := t.subject.Part(func(r hostlog.Request) bool { return days.choosing[clock.Period(r.Time)] })
	return &search{treatment: t, division: days, part: part, planned: map[remedy.Remedy]*trial{}}, nil
}

// promising reports whether a rate on the periods for choosing would meet the limit on those for confirming,
// which are more, and so give a narrower interval.
func (s *search) promising(rate result.Estimate) bool {
	return rate.HasInterval() && rate.Value+(rate.High-rate.Value)*s.narrowing <= s.MaxLinkRate
}

func (s *search) meetsLimit(rate result.Estimate) bool {
	return rate.HasInterval() && rate.High <= s.MaxLinkRate
}

func (s *search) run(ctx context.Context) error {
	ladders := s.ladders()
	if last := s.ladder([]remedy.Remedy{s.lastResort()}); len(last) > 0 {
		s.harshest = last[0]
		if err := s.measure(ctx, s.harshest); err != nil {
			return err
		}
	}
	for s.tries < maxConfirmations {
		for i, ladder := range ladders {
			if err := s.climb(ctx, ladder, i == 0); err != nil {
				return err
			}
		}
		next := s.candidate()
		if next == nil {
			break
		}
		if err := s.confirm(ctx, next); err != nil || s.chosen != nil {
			return err
		}
	}
	return s.failure()
}

// candidate returns the trial to confirm next, or nil. The last two tries go to the one that seemed safest and to the
// harshest, so that a row of mild remedies that all just fail does not leave the search with nothing.
func (s *search) candidate() *trial {
	// Part of a log gives a wide interval, and confirmation has the last word.
	safest := s.least(func(rate result.Estimate) bool { return rate.Value <= s.MaxLinkRate }, func(t *trial) float64 { return t.rate.High })
	switch {
	case s.tries == maxConfirmations-1 && s.harshest != nil && !s.harshest.refuted:
		return s.harshest
	case s.tries >= maxConfirmations-2:
		return safest
	}
	return cmp.Or(s.leader(), safest)
}

// leader returns the promising trial that keeps the most, or nil.
func (s *search) leader() *trial {
	return s.least(s.promising, func(t *trial) float64 { return -t.kept.Total() })
}

// least returns the trial with the lowest cost, among those that are not refuted and whose rate will do, or nil.
func (s *search) least(willDo func(result.Estimate) bool, cost func(*trial) float64) *trial {
	var least *trial
	for _, t := range s.trials {
		if willDo(t.rate) && !t.refuted && (least == nil || cost(t) < cost(least)) {
			least = t
		}
	}
	return least
}

// climb tries a ladder's remedies from the harshest on, leaving out those that keep less than the leader. Unless
// the whole ladder is wanted for the trade-off curve, it stops at one that fails by more than guessing explains, since
// milder ones would too. One that only leaves too few users to hide among says nothing about milder ones.
func (s *search) climb(ctx context.Context, ladder []*trial, whole bool) error {
	for _, t := range ladder {
		if leader := s.leader(); !whole && leader != nil && t.kept.Total() <= leader.kept.Total() {
			continue
		}
		if err := s.measure(ctx, t); err != nil {
			return err
		}
		if !whole && t.rate.Value > s.MaxLinkRate && t.rate.Low > t.chance {
			break
		}
	}
	return nil
}

// measure audits a remedy on the periods for choosing, unless that has been done.
func (s *search) measure(ctx context.Context, t *trial) error {
	if slices.Contains(s.trials, t) {
		return nil
	}
	a, err := s.audit(ctx, s.part.Apply(t.remedy, s.Cut, s.Seed).Sessions(), linkage.ExposeOptions{})
	t.rate, t.chance, s.trials = a.Best, a.Chance.Value, append(s.trials, t)
	return err
}

// confirm applies a remedy to the whole log. It is chosen if it meets the limit on the held-out periods, and on all.
func (s *search) confirm(ctx context.Context, t *trial) error {
	s.tries, t.refuted = s.tries+1, true
	treated := s.subject.Apply(t.remedy, s.Cut, s.Seed)
	sessions := treated.Sessions()
	heldOut, err := s.audit(ctx, sessions, linkage.ExposeOptions{Within: func(index int64) bool { return !s.choosing[index] }})
	if t.heldOut = heldOut.Best; err != nil || !s.meetsLimit(t.heldOut) {
		return err
	}
	all, err := s.audit(ctx, sessions, linkage.ExposeOptions{Thorough: true})
	if err != nil || !s.meetsLimit(all.Best) {
		t.heldOut = all.Best
		return err
	}
	s.chosen, t.refuted = t, false
	s.applied, s.treated, s.after = t.remedy, treated, all
	return nil
}

// verdict returns the rate that a trial stands or falls by.
func (t *trial) verdict() result.Estimate {
	if t.refuted {
		return t.heldOut
	}
	return t.rate
}

func (s *search) failure() error {
	var closest *trial
	for _, t := range s.trials {
		unconfirmed := s.meetsLimit(t.verdict())
		if t.verdict().HasInterval() && !unconfirmed && (closest == nil || t.verdict().High < closest.verdict().High) {
			closest = t
		}
	}
	if closest == nil {
		return fmt.Errorf("%w: too few users return in the part of the log that remedies are tried on; use a longer log",
			linkage.ErrNoGroundTruth)
	}
	return &LimitError{Result: s.failureReport(closest), limit: s.MaxLinkRate, closest: closest.verdict()}
}
