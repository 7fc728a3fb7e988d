package audit

import (
	"context"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/bayes"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/registry"
	"github.com/telltale-privacy/telltale/internal/loggen"
	"github.com/telltale-privacy/telltale/internal/property"
)

func TestWindowsScoreEachPairOnceAndAreAllFull(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 3*WindowPeriods).Draw(t, "periods")
		visits := rapid.SampledFrom([]int{1, 7, 1000}).Draw(t, "thousands of visits")
		thousand := hostlog.Session{Visits: make([]hostlog.Visit, 1000)}
		var periods []*hostlog.Period
		for i := range min(n, 20_000/visits) {
			periods = append(periods, &hostlog.Period{Index: int64(i), Sessions: slices.Repeat([]hostlog.Session{thousand}, visits)})
		}
		next, want := int64(1), min(len(periods), WindowPeriods, windowVisits/1000/visits)
		for w, err := range windows(inOrder(periods...)) {
			if err != nil {
				t.Fatal(err)
			}
			for _, i := range w.steps() {
				if w.periods[i].Index != next || w.anonymous[i].Index != next {
					t.Fatalf("got period %d, want %d", w.periods[i].Index, next)
				}
				next++
			}
			if len(w.periods) != want {
				t.Fatalf("a window has %d periods, want %d", len(w.periods), want)
			}
		}
		if next != int64(len(periods)) {
			t.Fatalf("scored up to %d of %d periods", next, len(periods))
		}
	})
}

// blind is a linker that finds nobody, so that its rivals decide.
type blind struct{ script }

func (*blind) Link(context.Context, []linker.Profile, []*linker.Session) (linker.Guesses, error) {
	return linker.Guesses{}, nil
}

func TestASampleOfALargeCrowdShowsTheStrongestRival(t *testing.T) {
	crowd := loggen.Office(largeCrowd+200, 2, 1)
	crowd.Presence, crowd.Pages, crowd.Habit, crowd.Embeds = 1, 6, 0.8, 0
	sessions := crowd.Log().Sessions(hostlog.Cut{})
	run := func(lineup registry.Lineup) Exposure {
		lineup.Referee = lineup.Kinds[0]
		c := newContest(lineup, sessions.Cut, false, 1)
		if c.play(t.Context(), sessions, nil) != nil {
			t.Fatal("the log could not be measured")
		}
		return c.exposure()
	}
	paper := bayes.Kinds()[7]
	exact := run(registry.Lineup{Kinds: []linker.Kind{paper}}).Found

	weak := linker.Kind{Name: "blind", New: func(hostlog.Cut, uint64) linker.Linker { return &blind{} }}
	if got := run(registry.Lineup{Kinds: []linker.Kind{weak, paper}, Rivals: true, Reference: 1}).Found; got != exact {
		t.Errorf("a rival that leads gives %+v, want %+v", got, exact)
	}
	e := run(registry.Lineup{Kinds: []linker.Kind{registry.Linkers[0], paper}, Rivals: true, Reference: 1})
	if e.Paper.N != pilotSample || e.Paper.Low > exact.Value || e.Paper.High < exact.Value ||
		e.Found.N != exact.N || e.Found.Low < exact.Value {
		t.Errorf("got %+v and, for a rival that trails, %+v; it finds %v of all", e.Found, e.Paper, exact.Value)
	}
}

func TestWhichShortfallsPutNamesInDoubt(t *testing.T) {
	accidents := sharing{returns: 280, within: 8000, variance: 5000}
	for name, c := range map[string]struct {
		nameCheck
		want Doubt
	}{
		"too sure of weak links":           {nameCheck{[...]int{500, 1800, 9000}, [...]int{460, 1150, 3100}, 8500, sharing{}}, NoDoubt},
		"steady servers, changing clients": {nameCheck{[...]int{100, 300, 900}, [...]int{95, 100, 110}, 120, sharing{}}, NamesRefuted},
		"half of the names change hands":   {nameCheck{[...]int{100, 200, 400}, [...]int{50, 95, 170}, 280, sharing{}}, NamesRefuted},
		"most change, and no link is sure": {nameCheck{[...]int{0, 4, 120}, [...]int{0, 1, 20}, 110, sharing{}}, NamesRefuted},
		"accidents fool the linker":        {nameCheck{[...]int{5, 60, 630}, [...]int{3, 15, 80}, 370, accidents}, NoDoubt},
		"accidents excuse no sure link":    {nameCheck{[...]int{200, 300, 630}, [...]int{90, 100, 120}, 370, accidents}, NamesRefuted},
		"a few users have a double":        {nameCheck{[...]int{12, 12, 300}, [...]int{2, 2, 200}, 600, sharing{}}, NoDoubt},
	} {
		if got := c.doubt(); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
