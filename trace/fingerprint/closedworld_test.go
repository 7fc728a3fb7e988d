package fingerprint

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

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

func TestSplitKeepsTracesAndPagesApart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var pages [][]int
		var pageOf []int
		for page, size := range rapid.SliceOfN(rapid.IntRange(1, 9), 1, 6).Draw(t, "sizes") {
			pages = append(pages, nil)
			for range size {
				pages[page], pageOf = append(pages[page], len(pageOf)), append(pageOf, page)
			}
		}
		n := rapid.IntRange(1, 25).Draw(t, "shots")
		if !canSplit(pages, n) {
			return
		}
		enroll, test := split(rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), pages, n)
		if len(enroll) != n || len(test) == 0 {
			t.Fatalf("enrolled %v and tested %v", enroll, test)
		}
		for _, e := range enroll {
			if slices.ContainsFunc(test, func(x int) bool { return x == e || len(pages) > 1 && pageOf[x] == pageOf[e] }) {
				t.Fatalf("enrolled %v and tested %v", enroll, test)
			}
		}
	})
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

func TestRowsArePairedAcrossEmptyOnes(t *testing.T) {
	rows := func(text string) *trace.Dataset { // a letter is a visit, and a dot an empty row
		d := &trace.Dataset{}
		for _, row := range text {
			if row == '.' {
				d.Gaps = append(d.Gaps, len(d.Traces))
			} else {
				d.Traces = append(d.Traces, trace.Trace{Site: "site", Page: string(row)})
			}
		}
		return d
	}
	for sides, want := range map[[2]string]string{
		{"a.cde", "abc.e"}: "aa cc ee ",
		{".bcd", "abc."}:   "bb cc ",
		{"a.c", "abc"}:     "aa cc ",
		{"a.c", "ac"}:      "aa cc ",
		{"a.cd", "a..cd"}:  "cannot pair",
		{"a.", ".b"}:       "cannot pair",
	} {
		exit, entry := rows(sides[0]), rows(sides[1])
		var transferred, defended string
		pairs, _, transferErr := pairUp(exit, entry)
		for _, p := range pairs {
			transferred += p[atExit].Page + p[atEntry].Page + " "
		}
		lined, defendErr := lineUp(exit, entry)
		for i, tr := range lined {
			if tr.Page != "" {
				defended += exit.Traces[i].Page + tr.Page + " "
			}
		}
		refused := strings.HasPrefix(fmt.Sprint(transferErr), want) && defendErr != nil
		if !refused && (transferred != want || defended != want) {
			t.Errorf("%q: got %q (%v) and %q (%v), want %q", sides, transferred, transferErr, defended, defendErr, want)
		}
	}
}
