package cosine

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/combin"
	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker"
	"github.com/telltale-privacy/telltale/internal/property"
)

func TestAssignNearlyReachesTheHighestSum(t *testing.T) {
	const n, highest = 5, 20
	property.Check(t, func(t *rapid.T) {
		var scores [n][n]float32
		lists := make([]shortlist, n)
		for i := range scores {
			for row := range scores[i] {
				scores[i][row] = float32(rapid.IntRange(0, highest).Draw(t, "score"))
			}
			lists[i].fill(scores[i][:])
		}
		var got, want float32
		for _, rows := range combin.Permutations(n, n) {
			sum := float32(0)
			for i, row := range rows {
				sum += scores[i][row]
			}
			want = max(want, sum)
		}
		taken := map[int32]bool{}
		for i, choice := range assign(lists, n) {
			if choice >= 0 && !taken[lists[i][choice].row] {
				got, taken[lists[i][choice].row] = got+lists[i][choice].score, true
			}
		}
		if got != want { // the bids' steps add up to less than 1
			t.Fatalf("the sum is %v, want %v", got, want)
		}
	})
}

func TestTheOrderOfSessionsGivesNothingAway(t *testing.T) {
	var profiles []linker.Profile
	var sessions []*linker.Session
	for range 20 {
		alike := &linker.Session{Visits: []hostlog.Visit{{Host: 0, Count: 3}, {Host: 1, Count: 1}}}
		profiles, sessions = append(profiles, linker.Profile{alike}), append(sessions, alike)
	}
	for _, k := range Kinds {
		g, err := k.New(hostlog.Cut{}, 1).Link(t.Context(), profiles, sessions)
		right := 0
		for _, link := range g.Forced {
			if link.Profile == link.Session {
				right++
			}
		}
		if err != nil || len(g.Forced) != 20 || right > 4 {
			t.Errorf("%s: %d of %d guesses are right: %v", k.Variant, right, len(g.Forced), err)
		}
	}
}

func TestOtherPeriodsLinkSessionsThatShareNoHost(t *testing.T) {
	const users = 30
	window := make([]linker.Period, 6)
	for day := range uint32(len(window)) {
		for user := range uint32(users) { // each has five hosts, and asks for two a day: never one of the day before
			visits := []hostlog.Visit{{Host: 5*user + 2*day%5, Count: 1}, {Host: 5*user + (2*day+1)%5, Count: 1}}
			window[day].Sessions = append(window[day].Sessions, &linker.Session{Visits: visits})
		}
	}
	var profiles []linker.Profile
	for _, s := range window[2].Sessions {
		profiles = append(profiles, linker.Profile{s})
	}
	l := Kinds[0].New(hostlog.Cut{}, 1)
	if err := l.Observe(t.Context(), window); err != nil {
		t.Fatal(err)
	}
	g, err := l.Link(t.Context(), profiles, window[3].Sessions)
	if err != nil || len(g.Forced) != users || slices.ContainsFunc(g.Forced, func(l linker.Link) bool { return l.Profile != l.Session }) {
		t.Errorf("got %v, %v", g.Forced, err)
	}
}
