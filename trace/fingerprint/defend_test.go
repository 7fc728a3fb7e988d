package fingerprint_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/fingerprint"
)

func TestADefenseIsGradedOnlyOnEvidence(t *testing.T) {
	traces := tracegen.World{Sites: 10, Cells: 60}.Crawl(10, 0)
	changed := func(change func(i int, t *trace.Trace)) []trace.Trace {
		copies := slices.Clone(traces)
		for i := range copies {
			change(i, &copies[i])
		}
		return copies
	}
	rng := rand.New(rand.NewPCG(1, 2))
	alike := changed(func(_ int, t *trace.Trace) { t.Directions, t.Times = traces[0].Directions, traces[0].Times })
	random := changed(func(_ int, t *trace.Trace) {
		t.Directions, t.Times = make([]int8, 50), make([]time.Duration, 50)
		for i := range 50 {
			t.Directions[i], t.Times[i] = int8(2*rng.IntN(2)-1), time.Duration(i)*time.Millisecond
		}
	})
	untimed := changed(func(_ int, t *trace.Trace) { t.Directions, t.Times = traces[0].Directions, nil })
	zeroTimes := changed(func(_ int, t *trace.Trace) {
		t.Directions, t.Times = traces[0].Directions, make([]time.Duration, traces[0].Len())
	})
	timesOnly := changed(func(i int, t *trace.Trace) {
		t.Directions, t.Times = []int8{1, -1}, []time.Duration{0, time.Duration(1+i/10) * time.Second}
	})
	for _, c := range []struct {
		before, after  []trace.Trace
		attacks        string
		opening, doubt string
	}{
		{traces, alike, "cumul", "No risk shown", ""},
		{traces, traces, "cumul", "High risk", ""},
		{random, alike, "cumul", "Inconclusive", "fails even with no defense"},
		{traces, alike, "nearest-mean", "Inconclusive", "did not adapt"},
		{traces, untimed, "cumul", "Inconclusive", "only the directions"},
		{traces, zeroTimes, "cumul", "Inconclusive", "only the directions"},
		{traces, timesOnly, "cumul kfp", "High risk", "kfp is stronger"},
		{traces[:2], traces[:2], "cumul", "Inconclusive", "too few"},
	} {
		r, err := fingerprint.Defend(t.Context(), &trace.Dataset{Traces: c.before}, fingerprint.DefendOptions{
			Candidates: []fingerprint.Candidate{{Name: "mine", Traces: c.after}},
			Protocol:   fingerprint.Protocol{Attacks: strings.Fields(c.attacks), Trees: 20},
		})
		if err != nil {
			t.Fatal(err)
		}
		passes := r.Under("accuracy_after", 1) == nil
		if !strings.HasPrefix(r.Finding, c.opening) || !strings.Contains(r.Inconclusive, c.doubt) || passes != (c.doubt == "") {
			t.Errorf("want %q and %q, got %q and %q", c.opening, c.doubt, r.Finding, r.Inconclusive)
		}
	}
}
