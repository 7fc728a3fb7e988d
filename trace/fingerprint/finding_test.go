package fingerprint

import (
	"strings"
	"testing"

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
		r := c.audit(t, Options{Threshold: 0.05, BaseRate: rareVisits})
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
