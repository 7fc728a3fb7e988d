package audit

import (
	"context"
	"iter"
	"math"
	"slices"
	"testing"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker"
)

// A script is a linker that gives prepared answers, and notes the profiles that it was shown.
type script struct {
	answers [][][2]int // pairs of a profile and a session
	shown   [][]uint32 // by profile, the host of each session
}

func (*script) Observe(context.Context, []linker.Period) error { return nil }

func (s *script) Link(_ context.Context, profiles []linker.Profile, _ []*linker.Session) (linker.Guesses, error) {
	s.shown = make([][]uint32, len(profiles))
	for i, profile := range profiles {
		for _, session := range profile {
			s.shown[i] = append(s.shown[i], session.Visits[0].Host)
		}
	}
	var links []linker.Link
	for _, answer := range s.answers[0] {
		links = append(links, linker.Link{Profile: answer[0], Session: answer[1]})
	}
	s.answers = s.answers[1:]
	return linker.Guesses{Claimed: links, Forced: links}, nil
}

// periodOf gives each user a session of one host, numbered 10 × period + user.
func periodOf(index int64, users ...uint32) *hostlog.Period {
	p := &hostlog.Period{Index: index}
	for _, user := range users {
		p.Sessions = append(p.Sessions, hostlog.Session{User: user, Visits: []hostlog.Visit{{Host: 10*uint32(index) + user, Count: 1}}})
	}
	return p
}

func inOrder(periods ...*hostlog.Period) iter.Seq2[*hostlog.Period, error] {
	return func(yield func(*hostlog.Period, error) bool) {
		for i := 0; i < len(periods) && yield(periods[i], nil); {
			i++
		}
	}
}

// follow returns the attempts of all periods.
func follow(t testing.TB, f *follower, periods ...*hostlog.Period) (attempts []attempt) {
	t.Helper()
	for w, err := range windows(inOrder(periods...)) {
		if err != nil {
			t.Fatal(err)
		}
		for _, i := range w.steps() {
			next, err := f.follow(t.Context(), w, i)
			if err != nil {
				t.Fatal(err)
			}
			attempts = append(attempts, next...)
		}
	}
	return attempts
}

func TestOutcomes(t *testing.T) {
	for name, c := range map[string]struct {
		before, after []uint32
		links         [][2]int
		want          Case
	}{
		"found":                 {[]uint32{0}, []uint32{0, 1}, [][2]int{{0, 0}}, Linked},
		"absent":                {[]uint32{0}, []uint32{1}, nil, Gone},
		"two strangers":         {[]uint32{0}, []uint32{0, 1, 2}, [][2]int{{0, 1}, {0, 2}}, ManyWrong},
		"absent, two strangers": {[]uint32{0}, []uint32{1, 2}, [][2]int{{0, 0}, {0, 1}}, ManyWrong},
		"found with a stranger": {[]uint32{0}, []uint32{0, 1}, [][2]int{{0, 0}, {0, 1}}, AmongOthers},
		"lost":                  {[]uint32{0}, []uint32{0}, nil, Lost},
		"a stranger":            {[]uint32{0}, []uint32{0, 1}, [][2]int{{0, 1}}, Mistaken},
		"absent, a stranger":    {[]uint32{0}, []uint32{1}, [][2]int{{0, 0}}, Mistaken},
		"one fragment of two":   {[]uint32{0, 0}, []uint32{0, 1}, [][2]int{{0, 1}, {1, 0}}, Linked},
		"two own fragments":     {[]uint32{0}, []uint32{0, 0}, [][2]int{{0, 0}, {0, 1}}, Linked},
	} {
		got := follow(t, &follower{linker: &script{answers: [][][2]int{c.links}}}, periodOf(1, c.before...), periodOf(2, c.after...))
		found := c.want == Linked || c.want == AmongOthers
		if len(got) != 1 || got[0].outcome != c.want || got[0].returned != (c.after[0] == 0) || got[0].found != found {
			t.Errorf("%s: got %+v, want case %d", name, got, c.want)
		}
	}
}

func TestChanceGrowsWithFragments(t *testing.T) {
	got := follow(t, &follower{linker: &script{answers: [][][2]int{nil}}}, periodOf(1, 0, 0, 1, 2), periodOf(2, 0, 0, 1, 3))
	for i, want := range []float64{0.75, 0.25, 0} {
		if math.Abs(got[i].chance-want) > 1e-12 {
			t.Errorf("user %d: got %v, want %v", i, got[i].chance, want)
		}
	}
}

func TestOnlyAdjacentPeriodsAreCompared(t *testing.T) {
	if got := follow(t, &follower{linker: &script{}}, periodOf(1, 0, 1), periodOf(3, 0, 1)); len(got) > 0 {
		t.Errorf("got %v", got)
	}
}

func TestLearning(t *testing.T) {
	all := []uint32{0, 1, 2, 3}
	// User 0 is found twice. User 1 gets user 2's session, and then none. User 2 gets two, and then user 3's.
	answers := [][][2]int{{{0, 0}, {1, 2}, {2, 1}, {2, 3}}, {{0, 0}, {2, 3}}, nil, nil}
	periods := []*hostlog.Period{
		periodOf(1, all...), periodOf(2, all...), periodOf(3, all...), periodOf(4, all...), periodOf(6, all...), periodOf(7, all...),
	}
	for n, want := range map[int][][]uint32{
		3: {{10, 20}, {11, 22}, {22}, {23}},
		4: {{10, 20, 30}, {31}, {22, 33}, {33}},
		6: {{60}, {61}, {62}, {63}},
	} {
		s := &script{answers: answers}
		if follow(t, &follower{linker: s, learning: true}, periods[:n]...); !slices.EqualFunc(s.shown, want, slices.Equal) {
			t.Errorf("after %d periods: trained on %v, want %v", n, s.shown, want)
		}
	}
}
