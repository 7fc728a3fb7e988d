package fingerprint

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/defense"
	"github.com/telltale-privacy/telltale/trace/extractor"
)

type defenseFunc func(trace.Trace) trace.Trace

func (f defenseFunc) Defend(t trace.Trace, _ *rand.Rand) trace.Trace { return f(t) }

// pushed sends dummies at once, and the visit after a delay.
func pushed(dummies int, delay time.Duration) defenseFunc {
	return func(t trace.Trace) trace.Trace {
		times := make([]time.Duration, dummies)
		for _, at := range t.Times {
			times = append(times, at+delay)
		}
		t.Padding = slices.Concat(slices.Repeat([]bool{true}, dummies), make([]bool, len(t.Times)))
		t.Directions, t.Times = slices.Concat(slices.Repeat([]int8{trace.Incoming}, dummies), t.Directions), times
		return t
	}
}

func trialOptions(t *testing.T, o DefendOptions, defenses ...defense.Defense) DefendOptions {
	t.Helper()
	var err error
	if o.Model, err = extractor.Builtin(); err != nil {
		t.Fatal(err)
	}
	for i, d := range defenses {
		o.Candidates = append(o.Candidates, Candidate{Name: fmt.Sprint("defense ", i), Defense: d})
	}
	o.Device = extractor.CPU
	return o
}

func smallCrawl(sites, visits, unmonitored int) *trace.Dataset {
	return &trace.Dataset{Traces: tracegen.World{Sites: sites, Cells: 100}.Crawl(visits, unmonitored)}
}

func defend(t *testing.T, data *trace.Dataset, o DefendOptions, defenses ...defense.Defense) *result.Result {
	t.Helper()
	return must(t)(Defend(t.Context(), data, trialOptions(t, o, defenses...)))
}

func TestTrialTellsAPerfectDefenseFromNone(t *testing.T) {
	data := smallCrawl(6, 8, 12)
	nothing := defenseFunc(func(t trace.Trace) trace.Trace { return t })
	perfect := defenseFunc(func(t trace.Trace) trace.Trace {
		t.Directions, t.Times = data.Traces[0].Directions, data.Traces[0].Times
		return t
	})
	r := defend(t, data, DefendOptions{Passes: 32}, nothing, perfect)
	expect(t, r, "sites", 3, 3)
	expect(t, r, "tuning_traces", 30, 30)
	expect(t, r, "data_overhead", 0, 0)
	if got := rates(t, r, "defenses", "accuracy"); got[0] < 0.6 || got[1] != got[0] || got[2] != 1.0/3 {
		t.Errorf("accuracy %v with no defense, an idle one and a perfect one", got)
	}
	if got := rates(t, r, "attacks", "accuracy"); len(got) != 6 || value(r, "accuracy_after") != max(got[2], got[3]) {
		t.Errorf("accuracy_after is not the better of the attacks %v", got)
	}
}

func TestPushingThePageOutOfSightBuysNothing(t *testing.T) {
	for view, d := range map[extractor.View]defenseFunc{extractor.Direction: pushed(5000, 0), extractor.Timing: pushed(1, 30*time.Minute)} {
		r := defend(t, smallCrawl(3, 7, 0), DefendOptions{NoTuning: true, Options: extractor.Options{View: view}}, d)
		expect(t, r, "accuracy_before", 0.6, 1)
		expect(t, r, "accuracy_after", value(r, "accuracy_before"), 1)
	}
}

func TestCellCountsAloneTellSizesApart(t *testing.T) {
	var traces []trace.Trace
	for _, cells := range []int{10_000, 10_100, 15_000} {
		traces = append(traces, trace.Trace{Directions: slices.Repeat([]int8{1, -1, -1}, cells)})
	}
	vectors := countVectors(traces)
	var known means
	known.learn(0, vectors[2])
	known.learn(1, vectors[0])
	if site, distance := known.lookUp(vectors, nil).nearest(1); site != 1 || distance > 0.01 {
		t.Errorf("nearest to site %d, at a distance of %v", site, distance)
	}
}

func TestTuningAndScoringShareNoSite(t *testing.T) {
	data := smallCrawl(9, 7, 10)
	data.Traces = data.Traces[3:] // too few of the first site to score it
	tr := &trial{DefendOptions: trialOptions(t, DefendOptions{}, pushed(1, 0)), data: data}
	_, rows, _ := tr.pair()
	if err := tr.open(); err != nil {
		t.Fatal(err)
	}
	defer tr.extractor.Close()
	tr.split(rows)
	for _, tuned := range pick(data.Traces, tr.tuning) {
		related := func(s trace.Trace) bool { return s.Name == tuned.Name || s.Site == tuned.Site && s.Site != "" }
		if slices.ContainsFunc(pick(data.Traces, tr.scored), related) {
			t.Fatalf("trace %s is of a scored site", tuned.Name)
		}
	}
	if len(tr.scored) != 4*7+5 || len(tr.tuning) != 4+4*7+5 {
		t.Errorf("%d traces to score and %d to tune on", len(tr.scored), len(tr.tuning))
	}
}

func TestTooFewTracesStillGetOverheads(t *testing.T) {
	r := defend(t, smallCrawl(3, 2, 0), DefendOptions{}, pushed(10, time.Second))
	expect(t, r, "data_overhead", 0.01, 1)
	expect(t, r, "time_overhead", 0.01, 10)
	expectUndefined(t, r, "accuracy_before", "accuracy_after")
}

func TestLiningUpTracesDefendedElsewhere(t *testing.T) {
	visits := func(text string) (traces []trace.Trace) { // site/name/page
		for word := range strings.FieldsSeq(text) {
			parts := strings.Split(word, "/")
			traces = append(traces, trace.Trace{Site: parts[0], Name: parts[1], Page: parts[2]})
		}
		return traces
	}
	for defended, want := range map[string]string{
		"b/2/z a/0/x":       "x z",
		"b/-/z a/-/x a/-/y": "xyz",
		"b//z a//x":         "cannot pair",
		"b//z b//x a//y":    "cannot pair",
	} {
		lined, err := lineUp(&trace.Dataset{Traces: visits("a/0/ a/1/ b/2/")}, &trace.Dataset{Traces: visits(defended)})
		var got strings.Builder
		for _, t := range lined {
			fmt.Fprintf(&got, "%1s", t.Page)
		}
		if got.String() != want && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %q, %v; want %q", defended, &got, err, want)
		}
	}
}

func TestTrialSaysWhichDefenseIsWorthItsCost(t *testing.T) {
	data := smallCrawl(10, 7, 0)
	perfect := defenseFunc(func(t trace.Trace) trace.Trace {
		t.Directions, t.Times, t.Padding = []int8{trace.Outgoing}, []time.Duration{0}, []bool{false}
		return t
	})
	r := defend(t, data, DefendOptions{NoTuning: true}, pushed(100, 0), perfect)
	for _, want := range []string{"High risk with defense 0:", "With defense 1 it is 10 of 100", "Prefer defense 1 to defense 0"} {
		if !strings.Contains(r.Finding+r.Advice, want) {
			t.Errorf("%q is not in %s %s", want, r.Finding, r.Advice)
		}
	}
}

func TestDurationsThatGiveUnmonitoredTracesAwayGetAWarning(t *testing.T) {
	data := smallCrawl(2, 7, 14)
	for _, tr := range data.Traces {
		if tr.Site == "" {
			tr.Times[len(tr.Times)-1] += time.Minute
		}
	}
	for view, want := range map[extractor.View]bool{extractor.Timing: true, extractor.Direction: false} {
		e, err := trialOptions(t, DefendOptions{}).Model.Open(extractor.Options{View: view, Device: extractor.CPU}, data.Traces)
		if err != nil {
			t.Fatal(err)
		}
		r := must(t)(Audit(t.Context(), data, Options{Models: []Model{Using(e)}}))
		if e.Close(); strings.Contains(fmt.Sprint(r.Warnings), "duration alone") != want {
			t.Errorf("with the %s view: %q", view, r.Warnings)
		}
	}
}

func TestPackedTracesGiveTheSameResults(t *testing.T) {
	plain, packed := smallCrawl(2, 7, 2), smallCrawl(2, 7, 2)
	for i, tr := range packed.Traces {
		packed.Traces[i] = tr.Pack()
	}
	e, err := trialOptions(t, DefendOptions{}).Model.Open(extractor.Options{Device: extractor.CPU}, packed.Traces)
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	results := func(data *trace.Dataset) []result.Result {
		entry := &trace.Dataset{}
		for _, tr := range plain.Traces {
			entry.Traces = append(entry.Traces, tracegen.AtEntry(tr, 30*time.Millisecond))
		}
		return []result.Result{
			*must(t)(Audit(t.Context(), data, Options{Models: []Model{Using(e)}})),
			*must(t)(Transfer(t.Context(), data, entry, TransferOptions{Model: Using(e)})),
			*defend(t, data, DefendOptions{NoTuning: true}, pushed(300, 3*time.Second)),
		}
	}
	if got, want := results(packed), results(plain); !sameText(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}
