package audit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker"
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

// An attempt is how following one user into the next period ended.
type attempt struct {
	user     uint32
	outcome  Case
	returned bool
	found    bool    // whether a forced guess was right
	belief   float64 // the highest that the linker gave a claim
	chance   float64 // of a right link when each of the user's profiles gets a session at random
}

// A follower has a linker find each user of one period in the next.
type follower struct {
	linker linker.Linker
	// learning adds a session to the profile that it was claimed for, if it was the only one, right or wrong.
	learning bool

	learned  *hostlog.Period
	profiles []linker.Profile // one for each session of learned
}

func singleProfiles(period linker.Period) []linker.Profile {
	profiles := make([]linker.Profile, len(period.Sessions))
	for i := range profiles {
		profiles[i] = period.Sessions[i : i+1 : i+1]
	}
	return profiles
}

// follow returns an attempt for each user of the period before the ith of a window, which the linker has observed.
func (f *follower) follow(ctx context.Context, w *window, i int) ([]attempt, error) {
	before, after := w.periods[i-1], w.periods[i]
	if f.learned != before {
		f.profiles = singleProfiles(w.anonymous[i-1])
	}
	guesses, err := f.linker.Link(ctx, f.profiles, w.anonymous[i].Sessions)
	if err != nil {
		return nil, err
	}
	checks := check(guesses, before.Sessions, after.Sessions)
	if f.learning {
		f.learned, f.profiles = after, f.learn(checks, w, i)
	}
	return attemptsOf(checks, before.Sessions, after.Sessions), nil
}

// followSome is follow for some returning users, who are sorted. The linker gets all earlier sessions, but only their
// later ones, so it must be independent. That leaves only its forced guesses meaningful, and nothing to learn from.
func (f *follower) followSome(ctx context.Context, w *window, i int, users []uint32) ([]attempt, error) {
	before, after := w.periods[i-1].Sessions, w.periods[i].Sessions
	var places []int
	var sessions []*linker.Session
	for _, user := range users {
		for place, end := sessionsOf(user, after); place < end; place++ {
			places, sessions = append(places, place), append(sessions, w.anonymous[i].Sessions[place])
		}
	}
	guesses, err := f.linker.Link(ctx, singleProfiles(w.anonymous[i-1]), sessions)
	var forced linker.Guesses
	for _, link := range guesses.Forced {
		forced.Forced = append(forced.Forced, linker.Link{Profile: link.Profile, Session: places[link.Session]})
	}
	return slices.DeleteFunc(attemptsOf(check(forced, before, after), before, after), func(a attempt) bool {
		_, picked := slices.BinarySearch(users, a.user)
		return !picked
	}), err
}

// A profileCheck compares the guesses for one profile with the truth.
type profileCheck struct {
	claims, right int
	claimed       int // the session of the last claim
	belief        float64
	found         bool
}

func check(guesses linker.Guesses, before, after []hostlog.Session) []profileCheck {
	checks := make([]profileCheck, len(before))
	isRight := func(l linker.Link) bool { return before[l.Profile].User == after[l.Session].User }
	for i, link := range guesses.Claimed {
		c := &checks[link.Profile]
		if c.claims, c.claimed = c.claims+1, link.Session; guesses.Beliefs != nil {
			c.belief = max(c.belief, guesses.Beliefs[i])
		}
		if isRight(link) {
			c.right++
		}
	}
	for _, link := range guesses.Forced {
		if isRight(link) {
			checks[link.Profile].found = true
		}
	}
	return checks
}

func attemptsOf(checks []profileCheck, before, after []hostlog.Session) []attempt {
	attempts := make([]attempt, 0, len(before))
	for from, last := 0, 0; from < len(before); {
		user := before[from].User
		first, length := skip(after, last, user), skip(before, from, user+1)-from
		last = skip(after, first, user+1)
		own := checks[from:][:length]
		attempts = append(attempts, attempt{
			user:     user,
			outcome:  caseOf(own, first < last),
			returned: first < last,
			found:    slices.ContainsFunc(own, func(c profileCheck) bool { return c.found }),
			belief:   slices.MaxFunc(own, func(a, b profileCheck) int { return cmp.Compare(a.belief, b.belief) }).belief,
			chance:   1 - math.Pow(1-float64(last-first)/float64(len(after)), float64(len(own))),
		})
		from += length
	}
	return attempts
}

// caseOf sorts a user into table 2. One who has several profiles gets the case that is best for the attacker.
func caseOf(checks []profileCheck, returned bool) Case {
	has := func(test func(profileCheck) bool) bool { return slices.ContainsFunc(checks, test) }
	switch {
	case has(func(c profileCheck) bool { return c.right > 0 && c.right == c.claims }):
		return Linked
	case has(func(c profileCheck) bool { return c.right > 0 }):
		return AmongOthers
	case has(func(c profileCheck) bool { return c.claims == 1 }):
		return Mistaken
	case has(func(c profileCheck) bool { return c.claims > 1 }):
		return ManyWrong
	case returned:
		return Lost
	}
	return Gone
}

// learn returns the profiles of a window's ith period. That of a user who is back and had exactly one claim is their old
// one plus that claim. All others start afresh.
func (f *follower) learn(checks []profileCheck, w *window, i int) []linker.Profile {
	profiles := singleProfiles(w.anonymous[i])
	for j, c := range checks {
		first, last := sessionsOf(w.periods[i-1].Sessions[j].User, w.periods[i].Sessions)
		if c.claims != 1 || first == last {
			continue
		}
		heir := first
		if c.right == 1 {
			heir = c.claimed
		}
		profiles[heir] = append(slices.Clip(f.profiles[j]), w.anonymous[i].Sessions[c.claimed])
	}
	return profiles
}

// sessionsOf returns the stretch of a period's sessions that are the user's.
func sessionsOf(user uint32, sessions []hostlog.Session) (from, to int) {
	from, _ = slices.BinarySearchFunc(sessions, user, func(s hostlog.Session, user uint32) int { return int(s.User) - int(user) })
	return from, skip(sessions, from, user+1)
}

// skip returns the first place from i on whose session is that of the user or of a later one.
func skip(sessions []hostlog.Session, i int, user uint32) int {
	for i < len(sessions) && sessions[i].User < user {
		i++
	}
	return i
}
