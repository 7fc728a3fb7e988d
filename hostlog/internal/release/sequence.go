package release

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
	"github.com/telltale-privacy/telltale/hostlog/internal/utility"
	"github.com/telltale-privacy/telltale/hostlog/remedy"
)

// atLeast returns r with a step whose higher strengths are harsher, unless r asks for more of it.
func atLeast(r remedy.Remedy, step string, strength float64) remedy.Remedy {
	return r.With(step, max(r.Strength(step), strength))
}

// allMasked returns r with every host masked, which leaves only when a session is active and how much.
func allMasked(r remedy.Remedy, log *grouped.Log, step time.Duration) remedy.Remedy {
	r.TimeStep = step
	if r.SplitBy == remedy.ByTime && r.Split > 1 && time.Duration(r.Split)*step > log.Cut.Length {
		r.TimeStep = log.TimeStep // the fragments tell the time anyway
	}
	return atLeast(r, "mask", float64(len(log.Users)+1))
}

// maskingSequence returns the candidates that keep all requests, and ends with the harshest.
//
// Times stay as they are until little is unmasked. From there on, coarser times hide more than the last hosts do.
func (s *search) maskingSequence(ctx context.Context, harshest *Candidate) (sequence []*Candidate) {
	steps := []time.Duration{s.Remedy.TimeStep}
	for _, step := range []time.Duration{harshest.Remedy.TimeStep / 4, harshest.Remedy.TimeStep} {
		if step > s.Remedy.TimeStep && step%s.Remedy.TimeStep == 0 {
			steps = append(steps, step)
		}
	}
	until := []float64{0.3, 0.25, 0} // by step, against what the first candidate leaves unmasked
	until[len(steps)-1] = 0
	untried, base := s.searchable(false), s.Remedy
	for i, step := range steps {
		base.TimeStep = step
		for c := range s.masks(ctx, base, untried) {
			if c.Kept != harshest.Kept && (len(sequence) == 0 || keepsLess(c.Kept, sequence[len(sequence)-1].Kept)) {
				sequence = append(sequence, c)
			}
			if len(sequence) == 0 || c.Kept.Unmasked <= until[i]*sequence[0].Kept.Unmasked {
				break
			}
		}
	}
	return append(sequence, harshest)
}

// keepsLess reports whether a copy keeps no more than another by any measure, and differs enough to be worth a try.
func keepsLess(a, b utility.Kept) bool {
	const leastChange = 0.015
	return a.Total() <= b.Total() && a.Unmasked <= b.Unmasked && (a.Unmasked <= b.Unmasked-leastChange || a.TimeDetail < b.TimeDetail)
}

// A stepRange is a step with the strengths that are still to come.
type stepRange struct {
	name      string
	strengths []float64
}

// searchable returns the steps that a search may add, among those that drop requests or those that do not.
func (s *search) searchable(drops bool) (ranges []stepRange) {
	for _, step := range remedy.Steps {
		if step.Strengths != nil && step.Drops == drops {
			ranges = append(ranges, stepRange{step.Name, step.Strengths(len(s.original.Users))})
		}
	}
	return slices.DeleteFunc(ranges, func(r stepRange) bool { return len(r.strengths) == 0 })
}

// roundedTo returns a search whose original is rounded already. Every remedy begins with that, so it is done once for many.
func (s *search) roundedTo(step time.Duration) *search {
	if step <= s.original.TimeStep {
		return s
	}
	return &search{Options: s.Options, original: remedy.Remedy{TimeStep: step}.ApplyGrouped(s.original, s.Seed)}
}

// masks yields base with each step at each strength in turn. A step gives way once it masks as much as the next one's
// mildest. The strengths that it has gone past are removed from untried.
func (s *search) masks(ctx context.Context, base remedy.Remedy, untried []stepRange) iter.Seq[*Candidate] {
	rounded := s.roundedTo(base.TimeStep)
	next := func(r stepRange) *Candidate { return rounded.candidate(atLeast(base, r.name, r.strengths[0])) }
	return func(yield func(*Candidate) bool) {
		for i := range untried {
			r, floor := &untried[i], -1.0
			if i+1 < len(untried) && len(r.strengths) > 0 {
				floor = next(untried[i+1]).Kept.Unmasked
			}
			for ; len(r.strengths) > 0 && ctx.Err() == nil; r.strengths = r.strengths[1:] {
				c := next(*r)
				if c.Kept.Unmasked <= floor {
					r.strengths = nil
					break
				}
				if !yield(c) {
					return
				}
			}
		}
	}
}

// droppingSequence returns the candidates for a log whose sessions can be told apart by their size alone.
func (s *search) droppingSequence(harshest *Candidate) (sequence []*Candidate) {
	base, requests := atLeast(s.Remedy, "mask", 2), harshest.Kept.Requests
	base.TimeStep = harshest.Remedy.TimeStep
	rounded := s.roundedTo(base.TimeStep)
	for _, r := range s.searchable(true) {
		for _, strength := range r.strengths {
			if c := rounded.candidate(base.With(r.name, strength)); c.Kept.Requests < requests && c.Kept.Total() > 0 {
				sequence, requests = append(sequence, c), c.Kept.Requests
			}
		}
	}
	return sequence
}
