package linkage

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/internal/loggen"
)

func measure(t *testing.T, log *hostlog.Log, cut hostlog.Cut, budget int) (*linkability, []signature) {
	l := newLinkability(cut)
	l.budget = budget
	for period, err := range log.Sessions(cut).Periods {
		if err := errors.Join(err, l.add(t.Context(), period)); err != nil {
			t.Fatal(err)
		}
	}
	return l, l.signatures()
}

func TestLinkabilityByHand(t *testing.T) {
	r := audit(t, logOf(
		"1 ann own shared", "9 ann shared", "25 ann own", // own is hers alone, on both days but in two of three hours
		"1 bob shared mostly mostly", "25 bob shared mostly", "49 bob shared", // 3 of 4 requests for mostly, on 2 of 3 days
		"25 cem mostly once", // one session makes any private host distinctive
	), Options{ShowNames: true})
	want := "[[1h 1 1 0] [6h 1 1 0] [24h 2 2 1] [48h 2 2 0]]"
	var got [][]any
	for _, row := range rows(r, "linkability") {
		got = append(got, row[:4])
	}
	if fmt.Sprint(got) != want {
		t.Errorf("got %v, want %v", got, want)
	}
	// For bob, shared has 3/5 × 3/3, and mostly has 3/4 × 2/3.
	for _, row := range rows(r, "most_exposed") {
		if want := map[any]string{"ann": "[1 own]", "bob": "[0.6 shared]", "cem": "[1 once]"}[row[0]]; fmt.Sprint(row[3:]) != want {
			t.Errorf("got %v, want %s", row, want)
		}
	}
}

// highestByDefinition returns a user's highest L, from the paper's sets.
func highestByDefinition(log *hostlog.Log, user uint32, seconds int64) (highest float64) {
	for host := range uint32(len(log.Hosts)) {
		var own, all float64
		sessions, withHost := map[int64]bool{}, map[int64]bool{}
		for _, r := range log.Requests {
			if r.Host == host {
				all++
			}
			if r.User == user {
				if sessions[r.Time/seconds] = true; r.Host == host {
					own, withHost[r.Time/seconds] = own+1, true
				}
			}
		}
		highest = max(highest, own/all*float64(len(withHost))/float64(len(sessions)))
	}
	return highest
}

func TestLinkabilityFollowsItsDefinition(t *testing.T) {
	line := rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprint(rapid.IntRange(0, 120).Draw(t, "hour"), " ", rapid.StringMatching("[uvw] [a-f]( [a-f]){0,3}").Draw(t, "rest"))
	})
	rapid.Check(t, func(rt *rapid.T) {
		log := logOf(rapid.SliceOfN(line, 1, 25).Draw(rt, "lines")...)
		l, signatures := measure(t, log, hostlog.Cut{}, pairBudget)
		for _, s := range signatures {
			for scale, got := range s.highest {
				if want := highestByDefinition(log, uint32(s.user), int64(l.length(scale).Seconds())); math.Abs(got-want) > 1e-12 {
					rt.Fatalf("user %d at %v: got %v, want %v", s.user, l.length(scale), got, want)
				}
			}
		}
	})
}

func TestPruningGivesALowerBound(t *testing.T) {
	log := loggen.Office(20, 10, 1).Log()
	_, exact := measure(t, log, hostlog.Cut{}, pairBudget)
	l, pruned := measure(t, log, hostlog.Cut{}, 1000)
	pairs, sumPruned, sumExact := 0, 0.0, 0.0
	for i, s := range pruned {
		pairs, sumPruned, sumExact = pairs+len(l.users[s.user].hosts), sumPruned+s.highest[whole], sumExact+exact[i].highest[whole]
		if s.highest[whole] > exact[i].highest[whole] {
			t.Errorf("user %d: got %v, above the true %v", s.user, s.highest, exact[i].highest)
		}
	}
	if !l.pruned || pairs > 1000 || sumPruned < 0.9*sumExact {
		t.Errorf("kept %d pairs, and %v of a linkability of %v", pairs, sumPruned, sumExact)
	}
}
