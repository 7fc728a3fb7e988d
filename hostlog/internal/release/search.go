package release

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/telltale-privacy/telltale/hostlog/internal/audit"
	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
	"github.com/telltale-privacy/telltale/hostlog/internal/utility"
	"github.com/telltale-privacy/telltale/hostlog/remedy"
	"github.com/telltale-privacy/telltale/result"
)

// A Candidate is a remedy with what is known of it.
type Candidate struct {
	Remedy remedy.Remedy
	Kept   utility.Kept
	Audit
	// Bound is the upper end of the link rate's interval, raised to allow for the number of tries. It is NaN if the
	// copy cannot be measured. It does not depend on the limit.
	Bound float64
}

// Meets reports whether an audited candidate is sure to stay within a limit.
func (c *Candidate) Meets(limit float64) bool { return c.Bound <= limit }

// LowestLimit returns the lowest limit of two decimals that an audited candidate meets, or NaN.
func (c *Candidate) LowestLimit() float64 { return (math.Floor(100*c.Bound) + 1) / 100 }

// A search looks for the mildest remedy that meets a limit.
//
// Its candidates form one sequence, in which each keeps less than the one before. The harshest is tried first, and
// only if it passes is the sequence bisected. Neither the sequence nor any bound depends on the limit, so a looser
// limit never ends on a later candidate.
type search struct {
	Options
	original *grouped.Log
	trials   []*Candidate
}

// run returns the candidate that it chose, or else the harshest that keeps all requests.
func (s *search) run(ctx context.Context, mayDrop bool) (*Candidate, error) {
	harshest := s.candidate(allMasked(s.Remedy, s.original, s.original.Cut.Length))
	if err := s.audit(ctx, harshest); err != nil {
		return nil, err
	}
	if harshest.Meets(s.Limit) {
		sequence := s.maskingSequence(ctx, harshest)
		return s.bisect(ctx, sequence, len(sequence)-1)
	}
	if !mayDrop {
		return harshest, nil
	}
	sequence := s.droppingSequence(harshest)
	if chosen, err := s.bisect(ctx, sequence, len(sequence)); chosen != nil || err != nil {
		return chosen, err
	}
	return harshest, nil
}

// bisect returns an early candidate that meets the limit, or nil. Those from the index passed on are known to.
//
// Each try is a chance to pass by luck, so the tries share the 2.5% that one interval leaves above it (Bonferroni).
func (s *search) bisect(ctx context.Context, sequence []*Candidate, passed int) (*Candidate, error) {
	const tail = 0.025
	tries := bits.Len(uint(passed))
	if passed == len(sequence) {
		tries++ // the one that failed before these
	}
	widening := distuv.UnitNormal.Quantile(1-tail/float64(max(tries, 1))) / distuv.UnitNormal.Quantile(1-tail)
	for first := 0; first < passed; {
		middle := (first + passed) / 2
		c := sequence[middle]
		if err := s.audit(ctx, c); err != nil {
			return nil, err
		}
		if c.Bound = min(c.Found.Value+(c.Bound-c.Found.Value)*widening, 1); c.Meets(s.Limit) {
			passed = middle
		} else {
			first = middle + 1
		}
	}
	if passed == len(sequence) {
		return nil, ctx.Err()
	}
	return sequence[passed], nil
}

func (s *search) candidate(r remedy.Remedy) *Candidate {
	copied := r.ApplyGrouped(s.original, s.Seed)
	defer copied.Discard()
	return &Candidate{Remedy: r, Kept: utility.Measure(s.original, copied, r.Split)}
}

// audit links a candidate's copy in each way that a reader can look at it, and keeps the worst.
// A reader may ignore the kept columns, and is assumed to put the fragments of a split together again.
func (s *search) audit(ctx context.Context, c *Candidate) error {
	remedies := []remedy.Remedy{c.Remedy}
	if c.Remedy.Split > 1 {
		remedies = append(remedies, c.Remedy.With("split", 0))
	}
	var audits []Audit
	for _, r := range remedies {
		copied := r.ApplyGrouped(s.original, s.Seed)
		for _, withValues := range slices.Compact([]bool{false, len(copied.Columns) > 0}) {
			a, err := NewAudit(audit.Expose(ctx, copied.Observed(withValues), audit.ExposeOptions{Seed: s.Seed}))
			if err != nil {
				return err
			}
			audits = append(audits, a)
		}
		copied.Discard()
	}
	c.Audit = audits[0]
	for _, a := range audits[1:] {
		if a.Found.Value > c.Found.Value {
			c.ByUser = a.ByUser
		}
		c.Found, c.Paper = higher(c.Found, a.Found), higher(c.Paper, a.Paper)
	}
	c.Bound, s.trials = c.Found.High, append(s.trials, c)
	if s.Audited != nil {
		s.Audited()
	}
	return nil
}

func higher(a, b result.Estimate) result.Estimate {
	return result.Estimate{Value: max(a.Value, b.Value), Low: max(a.Low, b.Low), High: max(a.High, b.High), N: a.N}
}

// Harshest audits the first try of a search that adds to no remedy. The search succeeds whenever that meets the limit.
func Harshest(ctx context.Context, log *grouped.Log, seed uint64) (*Candidate, error) {
	c := &Candidate{Remedy: allMasked(remedy.Remedy{}, log, log.Cut.Length)}
	return c, (&search{Options: Options{Seed: seed}, original: log}).audit(ctx, c)
}
