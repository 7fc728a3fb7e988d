package sanitize

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/hostlog/remedy"
	"github.com/telltale-privacy/telltale/result"
)

// ladders lists the remedies to search. Each ladder varies one thing, and runs from its harshest remedy to its mildest.
// All include the remedy that was asked for.
func (s *search) ladders() [][]*trial {
	var lists [][]remedy.Remedy
	for _, step := range s.timeSteps() {
		for _, domains := range slices.Compact([]bool{s.Remedy.Domains, true}) {
			base := s.Remedy
			base.TimeStep, base.Domains = step, domains
			shared := base
			shared.MinUsers = max(base.MinUsers, len(s.log.Users)/10, 2)
			lists = append(lists, bySession(base), bySession(shared), s.byUsers(base), s.byRank(base))
		}
	}
	lists = append(lists,
		vary(s.Remedy, []float64{0.001, 0.01, 0.1, 0.5}, func(r *remedy.Remedy, x float64) { r.SkipTop = max(r.SkipTop, x) }),
		vary(s.Remedy, []float64{0.5, 0.2, 0.1, 0.03}, func(r *remedy.Remedy, x float64) { r.Sample = min(cmp.Or(r.Sample, 1), x) }))
	if s.Remedy.Split <= 1 {
		for _, by := range []remedy.Strategy{remedy.AtRandom, remedy.ByTime, remedy.ByHost} {
			lists = append(lists, vary(s.Remedy, []int{2, 4}, func(r *remedy.Remedy, n int) { r.Split, r.SplitBy = n, by }))
		}
	}
	ladders := make([][]*trial, len(lists))
	for i, list := range lists {
		ladders[i] = s.ladder(list)
	}
	return ladders
}

// ladder sorts remedies that come mildest first, and leaves out those that keep nothing of use, or the same as a milder one.
func (s *search) ladder(remedies []remedy.Remedy) []*trial {
	var ladder []*trial
	for _, r := range remedies {
		if r.Validate(s.Cut) != nil {
			continue
		}
		if s.planned[r] == nil {
			s.planned[r] = &trial{remedy: r, kept: s.subject.Kept(r, s.Cut, s.Seed), heldOut: result.Undefined()}
		}
		if t := s.planned[r]; t.kept.Total() > 0 && (len(ladder) == 0 || ladder[len(ladder)-1].kept != t.kept) {
			ladder = append(ladder, t)
		}
	}
	slices.Reverse(ladder)
	return ladder
}

func vary[T any](base remedy.Remedy, values []T, set func(*remedy.Remedy, T)) []remedy.Remedy {
	remedies := slices.Repeat([]remedy.Remedy{base}, len(values))
	for i, value := range values {
		set(&remedies[i], value)
	}
	return remedies
}

// timeSteps returns the step that was asked for, a quarter of a session and a whole one.
func (s *search) timeSteps() []time.Duration {
	steps := []time.Duration{s.Remedy.TimeStep}
	for _, step := range []time.Duration{s.Cut.Length / 4, s.Cut.Length} {
		if step > s.Remedy.TimeStep {
			steps = append(steps, step)
		}
	}
	return steps
}

// lastResort leaves each session one domain, and no time but its period.
func (s *search) lastResort() remedy.Remedy {
	r := s.Remedy
	r.TimeStep, r.Domains, r.MaxHosts = s.Cut.Length, true, 1
	return r
}

// bySession keeps fewer and fewer of each session's hosts.
func bySession(base remedy.Remedy) []remedy.Remedy {
	limits := []int{100, 50, 30, 20, 14, 10, 7, 5, 4, 3, 2, 1}
	return append([]remedy.Remedy{base}, vary(base, limits, func(r *remedy.Remedy, n int) { r.MaxHosts = min(cmp.Or(r.MaxHosts, n), n) })...)
}

// byUsers keeps only the hosts that more and more users share.
func (s *search) byUsers(base remedy.Remedy) []remedy.Remedy {
	counts := []int{2, 5}
	for _, share := range []float64{0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95} {
		if n := int(share * float64(len(s.log.Users))); n > 5 {
			counts = append(counts, n)
		}
	}
	return vary(base, counts, func(r *remedy.Remedy, n int) { r.MinUsers = max(r.MinUsers, n) })
}

// byRank keeps only fewer and fewer of the most popular hosts.
func (s *search) byRank(base remedy.Remedy) []remedy.Remedy {
	hosts := float64(s.subject.Kept(remedy.Remedy{Domains: base.Domains}, s.Cut, s.Seed).Hosts)
	var shares []float64
	for _, n := range []float64{1000, 300, 100, 50, 20, 10, 7, 5, 4, 3, 2} {
		if n < hosts {
			scale := math.Pow(10, 1-math.Floor(math.Log10(n/hosts))) // two digits are enough to type
			shares = append(shares, math.Floor(n/hosts*scale)/scale)
		}
	}
	return vary(base, shares, func(r *remedy.Remedy, x float64) { r.KeepTop = min(cmp.Or(r.KeepTop, 1), x) })
}
