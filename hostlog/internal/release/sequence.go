package release

import (
	"context"
	"iter"
	"math"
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

// A stage is a time step, and the share of unmasked requests down to which the sequence keeps it.
type stage struct {
	step  time.Duration
	until float64
}

// stages says when times get coarser. Masking cannot hide when a user is active, so the more the times alone give away
// against the hosts, the sooner that is. Link rates grow roughly with the square of the share that is unmasked.
func (s *search) stages(ctx context.Context, harshest *Candidate) ([]stage, error) {
	stages := []stage{{step: s.Remedy.TimeStep}}
	for _, step := range []time.Duration{harshest.Remedy.TimeStep / 4, harshest.Remedy.TimeStep} {
		if step > s.Remedy.TimeStep && step%s.Remedy.TimeStep == 0 {
			stages = append(stages, stage{step: step})
		}
	}
	for i := range stages[1:] {
		times := s.candidate(allMasked(s.Remedy, s.original, stages[i].step))
		if err := s.audit(ctx, times); err != nil {
			return nil, err
		}
		const negligible = 0.02
		excess := times.Found.Value - harshest.Found.Value
		if !(excess > negligible) {
			break
		}
		stages[i].until = math.Sqrt(excess / max(s.before-harshest.Found.Value, excess))
	}
	return stages, nil
}

// maskingSequence returns the candidates that keep all requests, and ends with the harshest.
func (s *search) maskingSequence(ctx context.Context, harshest *Candidate) ([]*Candidate, error) {
	stages, err := s.stages(ctx, harshest)
	if err != nil {
		return nil, err
	}
	var sequence []*Candidate
	untried, base := s.searchable(false), s.Remedy
	for _, stage := range stages {
		base.TimeStep = stage.step
		for c := range s.masks(ctx, base, untried) {
			if len(sequence) == 0 || keepsLess(c.Kept, sequence[len(sequence)-1].Kept) {
				sequence = append(sequence, c)
			}
			if c.Kept.Unmasked <= stage.until*sequence[0].Kept.Unmasked {
				break
			}
		}
		if stage.until == 0 {
			sequence, untried = append(sequence, s.candidate(allMasked(base, s.original, stage.step))), nil
		}
	}
	sequence = slices.CompactFunc(sequence, func(a, b *Candidate) bool { return a.Kept == b.Kept })
	sequence = slices.DeleteFunc(sequence, func(c *Candidate) bool { return c.Kept == harshest.Kept })
	return append(sequence, harshest), ctx.Err()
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

// masks yields base with each step at each strength in turn. A step gives way once it masks as much as the next one's
// mildest. The strengths that it has gone past are removed from untried.
func (s *search) masks(ctx context.Context, base remedy.Remedy, untried []stepRange) iter.Seq[*Candidate] {
	next := func(r stepRange) *Candidate { return s.candidate(atLeast(base, r.name, r.strengths[0])) }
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
	for _, r := range s.searchable(true) {
		for _, strength := range r.strengths {
			if c := s.candidate(base.With(r.name, strength)); c.Kept.Requests < requests && c.Kept.Total() > 0 {
				sequence, requests = append(sequence, c), c.Kept.Requests
			}
		}
	}
	return sequence
}
