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

const (
	// blockPeriods is the usual run of periods that goes to one side, choosing or confirming. Alternating weeks
	// gives both sides their share of holidays and busy times.
	blockPeriods = 7
	// enoughSessions is where choosing takes no more periods, since more would only cost time.
	enoughSessions = 3000
	// maxConfirmations bounds the tries on the held-out periods. Given enough tries, one would pass by luck.
	maxConfirmations = 5
)

// A search looks for the remedy that keeps the most of a log under the limit.
type search struct {
	*treatment
	choosing map[int64]bool  // by index, the periods that remedies are chosen on; the others confirm
	part     *remedy.Subject // the requests of those periods
	trials   []*trial
	tries    int // at confirming
	chosen   *trial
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
	var periods []*hostlog.Period
	for period, err := range original.Periods {
		if err != nil {
			return nil, err
		}
		periods = append(periods, period)
	}
	s := &search{treatment: t, choosing: map[int64]bool{}}
	pairs, sessions := map[bool]int{}, 0 // pairs of periods in a row, by whether they are for choosing
	for i, block := range blocks(periods) {
		choose := i%2 == 0 && (sessions < enoughSessions || pairs[true] == 0)
		for j, p := range block {
			if s.choosing[p.Index] = choose; choose {
				sessions += len(p.Sessions)
			}
			if j > 0 && block[j-1].Index+1 == p.Index {
				pairs[choose]++
			}
		}
	}
	if pairs[true] == 0 || pairs[false] == 0 {
		return nil, fmt.Errorf("%w: a search takes two sessions in a row to choose a remedy, and two others to confirm it; "+
			"use a log of four days or more", linkage.ErrNoGroundTruth)
	}
	clock := t.Cut.Clock()
	s.part = t.subject.Part(func(r hostlog.Request) bool { return s.choosing[clock.Period(r.Time)] })
	return s, nil
}

// blocks cuts periods into runs of about a week, or into halves if they are fewer than two weeks. The pair across a
// cut is lost to both sides, so each cut goes where that pair is smallest, such as a weekend.
func blocks(periods []*hostlog.Period) [][]*hostlog.Period {
	loss := func(cut int) int {
		before, after := periods[cut-1], periods[cut]
		if before.Index+1 != after.Index {
			return 0
		}
		return min(len(before.Sessions), len(after.Sessions))
	}
	var blocks [][]*hostlog.Period
	for size := min(blockPeriods, max(len(periods)/2, 1)); len(periods) >= 2*size; {
		cut := size
		for other := size - size/2; other <= size+size/2 && size == blockPeriods; other++ {
			if loss(other) < loss(cut) {
				cut = other
			}
		}
		blocks, periods = append(blocks, periods[:cut]), periods[cut:]
	}
	return append(blocks, periods)
}

func (s *search) meetsLimit(rate result.Estimate) bool {
	return rate.HasInterval() && rate.High <= s.MaxLinkRate
}

func (s *search) run(ctx context.Context) error {
	ladders := s.ladders()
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

// candidate returns the trial to confirm next, or nil. The last try goes to the safest, so that a row of mild remedies
// that all just fail does not leave the search with nothing.
func (s *search) candidate() *trial {
	if s.tries == maxConfirmations-1 {
		return s.safest()
	}
	return cmp.Or(s.leader(), s.safest())
}

// leader returns the trial that keeps the most among those that meet the limit so far, or nil.
func (s *search) leader() *trial {
	var leader *trial
	for _, t := range s.trials {
		if s.meetsLimit(t.rate) && !t.refuted && (leader == nil || t.kept.Total() > leader.kept.Total()) {
			leader = t
		}
	}
	return leader
}

// safest returns the safest trial whose rate is under the limit even if its interval is not, or nil. Half of a log
// gives a wider interval than all of it, and confirmation has the last word.
func (s *search) safest() *trial {
	var safest *trial
	for _, t := range s.trials {
		if t.rate.Value <= s.MaxLinkRate && !t.refuted && (safest == nil || t.rate.High < safest.rate.High) {
			safest = t
		}
	}
	return safest
}

// climb tries a ladder's remedies from the harshest on, leaving out those that keep less than the leader. Unless
// the whole ladder is wanted for the trade-off curve, it stops at one that fails by more than guessing explains, since
// milder ones would too. One that only leaves too few users to hide among says nothing about milder ones.
func (s *search) climb(ctx context.Context, ladder []*trial, whole bool) error {
	for _, t := range ladder {
		if leader := s.leader(); !whole && leader != nil && t.kept.Total() <= leader.kept.Total() {
			continue
		}
		if !slices.Contains(s.trials, t) {
			a, err := s.audit(ctx, s.part.Apply(t.remedy, s.Cut, s.Seed).Sessions(), nil)
			if err != nil {
				return err
			}
			t.rate, t.chance, s.trials = a.Worst(), a.Chance.Value, append(s.trials, t)
		}
		if !whole && t.rate.Value > s.MaxLinkRate && t.rate.Low > t.chance {
			break
		}
	}
	return nil
}

// confirm applies a remedy to the whole log. It is chosen if it meets the limit on the held-out periods, and on all.
func (s *search) confirm(ctx context.Context, t *trial) error {
	s.tries, t.refuted = s.tries+1, true
	treated := s.subject.Apply(t.remedy, s.Cut, s.Seed)
	sessions := treated.Sessions()
	heldOut, err := s.audit(ctx, sessions, func(index int64) bool { return !s.choosing[index] })
	if t.heldOut = heldOut.Worst(); err != nil || !s.meetsLimit(t.heldOut) {
		return err
	}
	all, err := s.audit(ctx, sessions, nil)
	if err != nil || !s.meetsLimit(all.Worst()) {
		t.heldOut = all.Worst()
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
