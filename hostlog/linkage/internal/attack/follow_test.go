package attack

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/telltale-privacy/telltale/hostlog"
)

// A script is a linker that gives prepared answers, and notes the profiles that it was shown.
type script struct {
	Bayes
	answers [][]Link
	shown   [][]uint32 // by profile, the host of each sample
}

func (s *script) Link(_ context.Context, profiles []Profile, _ []*Sample) (Guesses, error) {
	s.shown = make([][]uint32, len(profiles))
	for i, profile := range profiles {
		for _, sample := range profile {
			s.shown[i] = append(s.shown[i], sample.visits[0].Host)
		}
	}
	links := s.answers[0]
	s.answers = s.answers[1:]
	return Guesses{Claimed: links, Forced: links}, nil
}

// periodOf gives each user a session of one host, numbered 10 × period + user.
func periodOf(index int64, users ...uint32) *hostlog.Period {
	p := &hostlog.Period{Index: index}
	for _, user := range users {
		p.Sessions = append(p.Sessions, hostlog.Session{User: user, Visits: []hostlog.Visit{{Host: 10*uint32(index) + user, Count: 1}}})
	}
	return p
}

// follow returns the outcomes of all periods.
func follow(t testing.TB, f *Follower, periods ...*hostlog.Period) (outcomes []Outcome) {
	t.Helper()
	for _, p := range periods {
		next, err := f.Follow(t.Context(), p)
		if err != nil {
			t.Fatal(err)
		}
		outcomes = append(outcomes, next...)
	}
	return outcomes
}

func TestOutcomes(t *testing.T) {
	for name, c := range map[string]struct {
		before, after []uint32
		links         []Link
		want          Case
	}{
		"found":                 {[]uint32{0}, []uint32{0, 1}, []Link{{0, 0}}, Linked},
		"absent":                {[]uint32{0}, []uint32{1}, nil, Gone},
		"two strangers":         {[]uint32{0}, []uint32{0, 1, 2}, []Link{{0, 1}, {0, 2}}, ManyWrong},
		"absent, two strangers": {[]uint32{0}, []uint32{1, 2}, []Link{{0, 0}, {0, 1}}, ManyWrong},
		"found with a stranger": {[]uint32{0}, []uint32{0, 1}, []Link{{0, 0}, {0, 1}}, AmongOthers},
		"lost":                  {[]uint32{0}, []uint32{0}, nil, Lost},
		"a stranger":            {[]uint32{0}, []uint32{0, 1}, []Link{{0, 1}}, Mistaken},
		"absent, a stranger":    {[]uint32{0}, []uint32{1}, []Link{{0, 0}}, Mistaken},
		"one fragment of two":   {[]uint32{0, 0}, []uint32{0, 1}, []Link{{0, 1}, {1, 0}}, Linked},
		"two own fragments":     {[]uint32{0}, []uint32{0, 0}, []Link{{0, 0}, {0, 1}}, Linked},
	} {
		got := follow(t, &Follower{Linker: &script{answers: [][]Link{c.links}}}, periodOf(1, c.before...), periodOf(2, c.after...))
		exposed := c.want == Linked || c.want == AmongOthers
		if len(got) != 1 || got[0].Case != c.want || got[0].Returned != (c.after[0] == 0) || got[0].Exposed != exposed {
			t.Errorf("%s: got %+v, want case %d", name, got, c.want)
		}
	}
}

func TestChanceGrowsWithFragments(t *testing.T) {
	got := follow(t, &Follower{Linker: &script{answers: [][]Link{nil}}}, periodOf(1, 0, 0, 1, 2), periodOf(2, 0, 0, 1, 3))
	for i, want := range []float64{0.75, 0.25, 0} {
		if math.Abs(got[i].Chance-want) > 1e-12 {
			t.Errorf("user %d: got %v, want %v", i, got[i].Chance, want)
		}
	}
}

func TestOnlyAdjacentPeriodsAreCompared(t *testing.T) {
	if got := follow(t, &Follower{Linker: &Bayes{}}, periodOf(1, 0, 1), periodOf(3, 0, 1)); len(got) > 0 {
		t.Errorf("got %v", got)
	}
}

func TestLearning(t *testing.T) {
	all := []uint32{0, 1, 2, 3}
	// User 0 is found twice. User 1 gets user 2's session, and then none. User 2 gets two, and then user 3's.
	s := &script{answers: [][]Link{{{0, 0}, {1, 2}, {2, 1}, {2, 3}}, {{0, 0}, {2, 3}}, nil, nil}}
	f := &Follower{Linker: s, Learning: true}
	follow(t, f, periodOf(1, all...), periodOf(2, all...))
	for _, c := range []struct {
		periods []*hostlog.Period
		want    [][]uint32
	}{
		{[]*hostlog.Period{periodOf(3, all...)}, [][]uint32{{10, 20}, {11, 22}, {22}, {23}}},
		{[]*hostlog.Period{periodOf(4, all...)}, [][]uint32{{10, 20, 30}, {31}, {22, 33}, {33}}},
		{[]*hostlog.Period{periodOf(6, all...), periodOf(7, all...)}, [][]uint32{{60}, {61}, {62}, {63}}},
	} {
		if follow(t, f, c.periods...); !slices.EqualFunc(s.shown, c.want, slices.Equal) {
			t.Errorf("period %d: trained on %v, want %v", c.periods[0].Index, s.shown, c.want)
		}
	}
}
