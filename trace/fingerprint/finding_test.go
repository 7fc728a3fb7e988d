package fingerprint

import (
	"strings"
	"testing"

	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
)

// shyObserver has 20 visits to each of 2 sites among 801 others. Only each site's first 8 are alike, and one of the others is like them.
func shyObserver() *cloud {
	c := world(1, 2, 8, 100, 0.01).logged(1)
	c.add(trace.Trace{})
	c.vectors[len(c.vectors)-1] = c.vectors[0]
	c.spread = 100
	for i := range 24 {
		c.add(trace.Trace{Site: site(i % 2)})
	}
	return c
}

func TestAdviceKeepsWithheldRatesToItself(t *testing.T) {
	for c, want := range map[*cloud]bool{shyObserver(): true, shyObserver().private(): false} {
		r := c.audit(t, Options{Threshold: 0.05, BaseRate: 0.01})
		if estimate(r, "r_precision").Defined() != want || strings.Contains(r.Advice, "would be right") != want {
			t.Errorf("the precision is %v, and the advice: %s", value(r, "r_precision"), r.Advice)
		}
	}
}

func TestFindingSaysWhyARecallBelowGuessingIsARisk(t *testing.T) {
	r := shyObserver().audit(t, Options{Threshold: 0.05})
	if !strings.Contains(r.Finding, "35 of 100 visits to them. Always guessing the most visited gets 50 of 100, but is right only 2 of 100") {
		t.Error(r.Finding)
	}
}

func TestAFindingInDoubtIsInconclusive(t *testing.T) {
	list := Options{Monitored: Monitored{List: []string{site(0)}}}
	mostlyOnce := world(1, 300, 1, 0, 0.2)
	mostlyOnce.add(traceOf(site(0)))
	for name, r := range map[string]*result.Result{
		"mostly first visits":  mostlyOnce.audit(t, Options{}),
		"one site":             world(1, 1, 30, 0, 0.2).audit(t, Options{}),
		"one visit a site":     world(1, 300, 1, 100, 0.2).audit(t, Options{}),
		"withheld":             world(1, 2, 3, 0, 0.2).private().audit(t, Options{}),
		"few monitored":        world(1, 30, 10, 0, 0.2).private().audit(t, list),
		"unclear":              world(1, 2, 3, 0, 0.2).audit(t, Options{}),
		"no monitored visit":   world(1, 0, 30, 2, 0.2).follow(t, list, Live{}, nil),
		"nothing":              world(1, 2, 3, 0, 0.2).follow(t, Options{}, Live{}, func(int) Role { return AtEntry }),
		"too few to enroll":    world(1, 3, 3, 0, 0.2).fewShot(t, 5),
		"unclear, in few-shot": world(1, 2, 3, 0, 100).fewShot(t, 2),
	} {
		if r.Inconclusive == "" {
			t.Errorf("%s: conclusive, with the finding: %s", name, r.Finding)
		}
	}
	for _, spread := range []float64{0.2, 100} {
		if c := world(1, 10, 50, 5, spread); c.audit(t, Options{}).Inconclusive+c.fewShot(t, 5).Inconclusive != "" {
			t.Errorf("750 traces with a spread of %v are inconclusive", spread)
		}
	}
}

func TestATestSetThatNumbersItsSitesDifferentlyIsInconclusive(t *testing.T) {
	const sites, trained = 12, 60
	for _, tc := range []struct {
		shift        int
		spread       float64
		inconclusive bool
	}{{0, 0.2, false}, {1, 0.2, true}, {0, 100, false}} {
		c := world(1, sites, 15, 0, tc.spread)
		test := c.data.Traces[trained:]
		for i := range test {
			test[i].Site = site((i + tc.shift) % sites)
		}
		o := BenchmarkOptions{Protocol: Protocol{Attacks: []string{"nearest-mean"}, Test: test}, Vectors: c.vectors}
		r := must(t)(Benchmark(t.Context(), &trace.Dataset{Traces: c.data.Traces[:trained]}, o))
		if (r.Inconclusive != "") != tc.inconclusive {
			t.Errorf("%+v: %s", tc, r.Finding)
		}
	}
}
