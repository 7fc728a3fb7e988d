package linkability

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/logtest"
	"github.com/telltale-privacy/telltale/internal/loggen"
	"github.com/telltale-privacy/telltale/internal/property"
)

func measure(t *testing.T, log *hostlog.Log, budget int) (*Tracker, []Signature) {
	var cut hostlog.Cut
	l := NewTracker(cut)
	l.budget = budget
	for period, err := range log.Sessions(cut).Periods {
		if err := errors.Join(err, l.Add(t.Context(), period)); err != nil {
			t.Fatal(err)
		}
	}
	return l, l.Signatures()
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
	property.Check(t, func(rt *rapid.T) {
		log := logtest.Of(rapid.SliceOfN(line, 1, 25).Draw(rt, "lines")...)
		l, signatures := measure(t, log, pairBudget)
		for _, s := range signatures {
			for scale, got := range s.highest {
				if want := highestByDefinition(log, uint32(s.User), int64(l.length(scale).Seconds())); math.Abs(got-want) > 1e-12 {
					rt.Fatalf("user %d at %v: got %v, want %v", s.User, l.length(scale), got, want)
				}
			}
		}
	})
}

func TestPruningGivesALowerBound(t *testing.T) {
	log := loggen.Office(20, 10, 1).Log()
	_, exact := measure(t, log, pairBudget)
	l, pruned := measure(t, log, 1000)
	pairs, sumPruned, sumExact := 0, 0.0, 0.0
	for i, s := range pruned {
		pairs, sumPruned, sumExact = pairs+len(l.users[s.User].hosts), sumPruned+s.highest[whole], sumExact+exact[i].highest[whole]
		if s.highest[whole] > exact[i].highest[whole] {
			t.Errorf("user %d: got %v, above the true %v", s.User, s.highest, exact[i].highest)
		}
	}
	if !l.pruned || pairs > 1000+len(log.Hosts) || sumPruned < 0.9*sumExact {
		t.Errorf("kept %d pairs, and %v of a linkability of %v", pairs, sumPruned, sumExact)
	}
}

func TestPruningKeepsEveryDistinctiveHost(t *testing.T) {
	own := func(user string) string {
		return " " + user + " shared " + user + "1 " + user + "2 " + user + "3 " + user + "4"
	}
	log := logtest.Of("1"+own("ann")+" once", "1"+own("bob"), "25"+own("ann"), "25"+own("bob")+" ann4", "49"+own("ann"), "73"+own("ann"))
	tracker, _ := measure(t, log, 4)
	if got := tracker.Summary(1); !got.Pruned || got.Hosts != 7 || got.Users != 2 {
		t.Errorf("got %+v, want three hosts of ann and four of bob", got.Distinction)
	}
}
