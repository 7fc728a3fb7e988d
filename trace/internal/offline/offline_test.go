package offline

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/internal/property"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/attack"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

func TestSplitKeepsTracesAndPagesApart(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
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
		pairs, _, err := pairUp(rows(sides[0]), rows(sides[1]))
		got := ""
		for _, p := range pairs {
			got += p[atExit].Page + p[atEntry].Page + " "
		}
		if got != want && !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%q: got %q (%v), want %q", sides, got, err, want)
		}
	}
}

func TestTestsTimesSitesGrowInStepWithTheSites(t *testing.T) {
	for sites, want := range map[int]int{2: 10, 1000: 10, 5000: 2, 10_000: 1, 100_000: 1} {
		if got := (&World{Sites: make([]visit.Site, sites)}).splits(); got != want {
			t.Errorf("%d sites have %d splits, want %d", sites, got, want)
		}
	}
}

// A parrot names the site that a sample's first feature holds. Trained on a sample whose second feature is set, it names site 0.
type parrot struct{ confused bool }

func (parrot) Represent(context.Context, []attack.Sample) error { return nil }

func (parrot) Train(_ context.Context, set attack.TrainingSet) (attack.Classifier, error) {
	return parrot{slices.ContainsFunc(set.Samples, func(s attack.Sample) bool { return s.Features[1] != 0 })}, nil
}

func (p parrot) Guess(_ context.Context, samples []attack.Sample) ([]attack.Guess, error) {
	guesses := make([]attack.Guess, len(samples))
	for i, s := range samples {
		if !p.confused {
			guesses[i].Site = int(s.Features[0])
		}
	}
	return guesses, nil
}

func TestTheShiftIsChosenOnTheTrainingHalfAlone(t *testing.T) {
	h := halving{learn: [][]int{{0, 2}, {1, 3}}, test: [][]int{{4}, {5}}}
	for confusing, want := range map[int]bool{atExit: true, shiftedExit: false, atEntry: false} {
		run := &transfer{attacker: visit.Attacker{Attack: parrot{}}}
		for side := range run.samples {
			run.samples[side] = make([]attack.Sample, 6) // a look at the test half would panic
			for i := range 4 {
				run.samples[side][i].Features = []float32{float32(i % 2), map[bool]float32{true: 1}[side == confusing]}
			}
		}
		if got, err := run.shiftHelps(t.Context(), h); got != want || err != nil {
			t.Errorf("where side %d misleads: got %v, %v", confusing, got, err)
		}
	}
}
