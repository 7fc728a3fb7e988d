package linkage

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/logtest"
	"github.com/telltale-privacy/telltale/internal/loggen"
	"github.com/telltale-privacy/telltale/result"
)

func simulate(t testing.TB, log *hostlog.Log, s Simulation) *result.Result {
	t.Helper()
	r, err := Simulate(t.Context(), log.Source(), s)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestSimulateByHand(t *testing.T) {
	// Ann and bob keep their hosts. Cem and dee swap theirs. Eva never returns.
	log := logtest.Of("1 ann a", "25 ann a", "1 bob b", "25 bob b", "73 cem c", "97 cem d", "73 dee d", "97 dee c", "1 eva e")
	r := simulate(t, log, Simulation{Attacker: Attacker{Linker: Paper}})
	if m, _ := r.Metric("accuracy"); m.Value != 0.5 || m.N != 1000 || m.Low > 0.16 || value(r, "baseline_accuracy") != 0.25 {
		t.Errorf("got %+v, want half of 25 × 10 × 4, as unsure as four cases are", r.Metrics)
	}
	if !strings.Contains(r.Warnings[0], "too small for the paper's 28 users: only 4") {
		t.Errorf("got warnings %q", r.Warnings)
	}
	if _, err := Simulate(t.Context(), log.Source(), Simulation{Users: 5}); !errors.Is(err, ErrNoGroundTruth) {
		t.Errorf("with more users than there are: got %v", err)
	}
}

func TestFactorsMoveAccuracyTheRightWay(t *testing.T) {
	log := loggen.Office(60, 14, 1).Log()
	r := simulate(t, log, Simulation{Attacker: Attacker{Transform: AllTransforms}, Vary: Factors(), Repeats: 2, Draws: 4})
	accuracy := func(table, series string, x float64) float64 {
		all := rows(r, table)
		return all[slices.IndexFunc(all, func(row []any) bool { return row[0] == series && row[1] == x })][2].(result.Estimate).Value
	}
	for _, c := range []struct {
		table, series string
		easy, hard    float64
	}{
		{"duration", "Adjacent sessions", 2880, 60},
		{"users", "24h sessions", 2, 50},
		{"training", "24h sessions, 24h later", 6, 1},
		{"proxies", "24h sessions, at random", 1, 20},
		{"proxies", "24h sessions, by time", 1, 20},
		{"proxies", "24h sessions, by host", 1, 20},
		{"keep_top", "24h sessions", 1, 0.01},
		{"skip_top", "24h sessions", 0, 0.5},
	} {
		if easy, hard := accuracy(c.table, c.series, c.easy), accuracy(c.table, c.series, c.hard); !(easy > hard+0.1) {
			t.Errorf("%+v: got %v and %v", c, easy, hard)
		}
	}
	if got := accuracy("offset", "24h sessions", 24); got != value(r, "accuracy") || len(rows(r, "transforms")) != 8 {
		t.Errorf("the default setting gives %v and %v", got, value(r, "accuracy"))
	}
	// Nobody works both day and night.
	if got := accuracy("offset", "1h sessions", 12); !math.IsNaN(got) || !strings.Contains(fmt.Sprint(r.Warnings), "too small for offset") {
		t.Errorf("got %v and the warnings %q", got, r.Warnings)
	}
}

func TestSimulationDependsOnItsSeedAlone(t *testing.T) {
	log := loggen.Office(12, 4, 1).Log()
	backward := &hostlog.Log{Users: log.Users, Hosts: log.Hosts}
	for _, r := range slices.Backward(log.Requests) {
		r.Host = uint32(len(log.Hosts)-1) - r.Host
		backward.Requests = append(backward.Requests, r)
	}
	run := func(log *hostlog.Log, seed uint64, cores int) string {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		return fmt.Sprint(simulate(t, log, Simulation{Vary: []Factor{Proxies}, Users: 6, Repeats: 3, Draws: 2, Seed: seed}))
	}
	if first := run(log, 1, 1); first != run(backward, 1, 4) || first == run(log, 2, 1) {
		t.Error("want the same result for the same seed, on any cores and in any order of rows, and another for another")
	}
}

func TestNoTransformBeatsTheBestLinkerInASimulation(t *testing.T) {
	log := ratioLog(30, 2)
	best := value(simulate(t, log, Simulation{Repeats: 3, Draws: 2}), "accuracy")
	for _, row := range rows(simulate(t, log, Simulation{Attacker: Attacker{Transform: AllTransforms}, Repeats: 3, Draws: 2}), "transforms") {
		if row[1].(result.Estimate).Value > best {
			t.Errorf("got %v, and %v by default", row, best)
		}
	}
}

func BenchmarkSimulate(b *testing.B) {
	log := loggen.Office(150, 30, 1).Log()
	for _, linker := range []Linker{Paper, Best} {
		b.Run(string(linker), func(b *testing.B) {
			for b.Loop() {
				simulate(b, log, Simulation{Attacker: Attacker{Linker: linker}})
			}
		})
	}
}

func TestFewReturningUsersAreDoubted(t *testing.T) {
	logWith := func(drifters int) *hostlog.Log {
		lines := []string{"1 ann a", "25 ann a", "1 bob b", "25 bob b"}
		for i := range drifters {
			lines = append(lines, fmt.Sprint("1 address", i, " c"))
		}
		return logtest.Of(lines...)
	}
	for _, r := range []*result.Result{runAudit(t, logWith(10), Options{}), simulate(t, logWith(10), Simulation{Repeats: 1})} {
		if !strings.Contains(fmt.Sprint(r.Warnings), "only 2 of 12 users ever return") {
			t.Errorf("got the warnings %q", r.Warnings)
		}
	}
	if _, err := Simulate(t.Context(), logWith(60).Source(), Simulation{}); !errors.Is(err, ErrNoGroundTruth) {
		t.Errorf("with 2 of 62: got %v", err)
	}
}
