package fingerprint

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
)

func TestFewShotImprovesWithShotsAndSaysWhatItCannotDo(t *testing.T) {
	c := world(1, 10, 30, 3, 1)
	for range 5 {
		c.add(traceOf("small"))
	}
	r := c.fewShot(t, 20, 1, 5, 30)
	expect(t, r, "accuracy_1_shot", 0.3, value(r, "accuracy_5_shot")-0.1)
	expect(t, r, "accuracy_20_shot", value(r, "accuracy_5_shot"), 1)
	expect(t, r, "baseline_accuracy_5_shot", 0.1, 0.1)
	expect(t, r, "unmonitored", 90, 90)
	expectUndefined(t, r, "accuracy_30_shot")
	if m, _ := r.Metric("accuracy_5_shot"); m.N != 250 || !strings.Contains(fmt.Sprint(r.Warnings), "5-shot accuracy leaves out 1 site") {
		t.Errorf("n = %d, warnings: %v", m.N, r.Warnings)
	}
	one := world(1, 1, 30, 3, 1)
	if _, err := FewShot(t.Context(), &one.data, FewShotOptions{Model: Given(one.vectors)}); err == nil {
		t.Error("a world of one site was accepted")
	}
}

func TestFewShotTestsOnPagesThatItDidNotEnroll(t *testing.T) {
	c := newCloud(1, 0.05) // the pages of a site have nothing in common
	for i := range 20 * 4 * 10 {
		c.add(trace.Trace{Site: site(i % 20), Page: fmt.Sprint("/", i/20%4)})
	}
	r := c.fewShot(t, 20)
	expect(t, r, "accuracy_20_shot", 0, 0.15)
	expect(t, r, "lowest_error", 0.5, 1)
	for i := range c.data.Traces {
		c.data.Traces[i].Page = ""
	}
	expect(t, c.fewShot(t, 20), "accuracy_20_shot", 0.35, 1)
}

func named(c *cloud) *cloud {
	for i := range c.data.Traces {
		c.data.Traces[i].Name = fmt.Sprint(i)
	}
	return c
}

func runTransfer(t testing.TB, exit, entry *cloud) (*result.Result, error) {
	t.Helper()
	return Transfer(t.Context(), &exit.data, &entry.data, TransferOptions{Model: Given(slices.Concat(exit.vectors, entry.vectors))})
}

func TestTransferScoresFourPairings(t *testing.T) {
	exit, entry := world(1, 30, 10, 1, 0.1), world(2, 30, 10, 1, 1.5) // the entry's vectors are unrelated, and noisier
	for _, tr := range entry.data.Traces {
		tr.Directions[23] = trace.Outgoing
	}
	r := must(t)(runTransfer(t, exit, entry))
	expect(t, r, "exit_exit", 1, 1)
	expect(t, r, "entry_entry", 0.3, 0.7)
	expect(t, r, "exit_entry", 0, 0.1)
	expect(t, r, "entry_exit", 0, 0.12)
	expect(t, r, "baseline_accuracy", 1./30, 1./30)
	expect(t, r, "distance_exit_entry", 1./24, 1./24)
	expect(t, r, "distance_visit_visit", 2./24, 9./24)
	sizes, got := column(t, r, "set_sizes", "sites"), rates(t, r, "set_sizes", "entry_entry")
	if !sameText(sizes, []int{2, 5, 10, 25, 30}) || got[0] < got[2] || got[2] < got[4] {
		t.Errorf("sizes %v have accuracies %v", sizes, got)
	}
}

func TestBothSidesOfAVisitFallInOneHalf(t *testing.T) {
	// Only a visit's own other side resembles it, so any success would come from a leak across the halves.
	exit, entry := named(world(1, 20, 4, 0, 100)), named(world(1, 20, 4, 0, 100))
	slices.Reverse(entry.data.Traces)
	slices.Reverse(entry.vectors)
	r := must(t)(runTransfer(t, exit, entry))
	expect(t, r, "exit_entry", 0, 0.12)
	expect(t, r, "exit_entry", value(r, "exit_exit"), value(r, "exit_exit"))
	expect(t, r, "distance_exit_entry", 0, 0)
}

func TestTransferLeavesOutWhatItCannotOrMayNotPair(t *testing.T) {
	exit, entry := named(world(1, 4, 6, 0, 0.1)), named(world(1, 4, 6, 0, 0.1))
	entry.data.Traces[0].Private = true
	entry.data.Traces[1].Name = "other"
	r := must(t)(runTransfer(t, exit, entry))
	expect(t, r, "visits", 22, 22)
	expect(t, r, "not_opt_in", 1, 1)
	expect(t, r, "unpaired", 3, 3)

	for want, entry := range map[string]*cloud{
		"opted in":     world(1, 4, 6, 0, 0).private(),
		"cannot pair":  world(1, 4, 5, 0, 0),
		"another site": world(1, 4, 6, 0, 0).shuffleLabels(),
	} {
		if _, err := runTransfer(t, exit, entry); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

// BenchmarkScoring times whole experiments on known vectors, which is all but reading where a GPU embeds.
func BenchmarkScoring(b *testing.B) {
	for _, size := range []struct{ sites, visits int }{{100, 40}, {100, 400}, {1000, 40}} {
		c := world(1, size.sites, size.visits, 0, 0.8)
		for i, v := range c.vectors {
			c.vectors[i] = slices.Repeat(v, 8)
		}
		for name, run := range map[string]func(*testing.B){
			"audit":    func(b *testing.B) { c.audit(b, Options{}) },
			"fewshot":  func(b *testing.B) { c.fewShot(b, 5) },
			"transfer": func(b *testing.B) { must(b)(runTransfer(b, c, c)) },
		} {
			b.Run(fmt.Sprintf("%s/sites=%d/visits=%d", name, size.sites, size.visits), func(b *testing.B) {
				for b.Loop() {
					run(b)
				}
				b.ReportMetric(float64(b.N*len(c.vectors))/b.Elapsed().Seconds(), "traces/s")
			})
		}
	}
}
