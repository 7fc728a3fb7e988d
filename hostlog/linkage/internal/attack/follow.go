package attack

import (
	"context"
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog"
)

// A Case is one of the six outcomes in the paper's table 2, under its number there.
type Case int

// The cases.
const (
	Linked      Case = iota + 1 // the user's next session was claimed for them, and no other
	Gone                        // the user is absent, and nothing was claimed
	ManyWrong                   // several sessions were claimed, and none is the user's
	AmongOthers                 // several were claimed, and one is the user's
	Lost                        // the user is back, but nothing was claimed
	Mistaken                    // one session was claimed, and it is somebody else's
)

// An Outcome says how the attempt to follow one user into the next period ended.
type Outcome struct {
	User     uint32
	Case     Case
	Returned bool
	Exposed  bool    // whether a forced guess was right
	Sure     bool    // whether the linker was sure of a link
	Chance   float64 // of a right link when each of the user's profiles gets a session at random
}

// A Follower plays the attacker's view of the paper's section 5.1: it tries to find each user of one period in the next.
type Follower struct {
	Linker Linker
	// Learning adds a session to the profile that it was claimed for, if it was the only one, right or wrong.
	Learning bool

	latest   *hostlog.Period
	profiles []Profile // one for each session of latest
}

// Watch takes in a period without trying to link it.
func (f *Follower) Watch(ctx context.Context, period *hostlog.Period) error {
	f.latest = nil
	_, err := f.Follow(ctx, period)
	return err
}

// Follow takes in the next period. If that comes right after the last, it returns an outcome for each user of the last.
func (f *Follower) Follow(ctx context.Context, period *hostlog.Period) ([]Outcome, error) {
	samples, err := f.Linker.Observe(ctx, period.Sessions)
	if err != nil {
		return nil, err
	}
	profiles := make([]Profile, len(samples))
	for i, s := range samples {
		profiles[i] = Profile{s}
	}
	var outcomes []Outcome
	if f.latest != nil && f.latest.Index+1 == period.Index {
		guesses, err := f.Linker.Link(ctx, f.profiles, samples)
		if err != nil {
			return nil, err
		}
		verdicts := judge(guesses, f.latest.Sessions, period.Sessions)
		outcomes = outcomesOf(verdicts, f.latest.Sessions, period.Sessions)
		if f.Learning {
			f.learn(profiles, verdicts, samples, period.Sessions)
		}
	}
	f.latest, f.profiles = period, profiles
	return outcomes, nil
}

// A verdict compares the guesses for one profile with the truth.
type verdict struct {
	claims, right int
	claimed       int // the sample of the last claim
	exposed, sure bool
}

func judge(guesses Guesses, before, after []hostlog.Session) []verdict {
	verdicts := make([]verdict, len(before))
	isRight := func(l Link) bool { return before[l.Profile].User == after[l.Sample].User }
	for i, link := range guesses.Claimed {
		v := &verdicts[link.Profile]
		v.claims, v.claimed, v.sure = v.claims+1, link.Sample, v.sure || i < guesses.Sure
		if isRight(link) {
			v.right++
		}
	}
	for _, link := range guesses.Forced {
		if isRight(link) {
			verdicts[link.Profile].exposed = true
		}
	}
	return verdicts
}

func outcomesOf(verdicts []verdict, before, after []hostlog.Session) []Outcome {
	outcomes := make([]Outcome, 0, len(before))
	for from := 0; from < len(before); {
		user := before[from].User
		_, to := sessionsOf(user, before)
		first, last := sessionsOf(user, after)
		own := verdicts[from:to]
		outcomes = append(outcomes, Outcome{
			User:     user,
			Case:     caseOf(own, first < last),
			Returned: first < last,
			Exposed:  slices.ContainsFunc(own, func(v verdict) bool { return v.exposed }),
			Sure:     slices.ContainsFunc(own, func(v verdict) bool { return v.sure }),
			Chance:   1 - math.Pow(1-float64(last-first)/float64(len(after)), float64(len(own))),
		})
		from = to
	}
	return outcomes
}

// caseOf sorts a user into table 2. One who has several profiles gets the case that is best for the attacker.
func caseOf(verdicts []verdict, returned bool) Case {
	has := func(test func(verdict) bool) bool { return slices.ContainsFunc(verdicts, test) }
	switch {
	case has(func(v verdict) bool { return v.right > 0 && v.right == v.claims }):
		return Linked
	case has(func(v verdict) bool { return v.right > 0 }):
		return AmongOthers
	case has(func(v verdict) bool { return v.claims == 1 }):
		return Mistaken
	case has(func(v verdict) bool { return v.claims > 1 }):
		return ManyWrong
	case returned:
		return Lost
	}
	return Gone
}

// learn replaces the fresh profile of each user who is back and had exactly one claim by the old one plus that claim.
func (f *Follower) learn(fresh []Profile, verdicts []verdict, samples []*Sample, after []hostlog.Session) {
	for i, v := range verdicts {
		first, last := sessionsOf(f.latest.Sessions[i].User, after)
		if v.claims != 1 || first == last {
			continue
		}
		heir := first
		if v.right == 1 {
			heir = v.claimed
		}
		fresh[heir] = slices.Concat(f.profiles[i], Profile{samples[v.claimed]})
	}
}

// sessionsOf returns the stretch of a period's sessions that are the user's.
func sessionsOf(user uint32, sessions []hostlog.Session) (from, to int) {
	from, _ = slices.BinarySearchFunc(sessions, user, func(s hostlog.Session, user uint32) int { return int(s.User) - int(user) })
	for to = from; to < len(sessions) && sessions[to].User == user; {
		to++
	}
	return from, to
}
