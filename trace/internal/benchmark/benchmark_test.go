package benchmark

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/internal/property"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/extractor"
	"github.com/telltale-privacy/telltale/trace/internal/attack"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

func TestFoldsAreStratifiedAndKeepPagesTogether(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		folds, pages := rapid.IntRange(2, 6).Draw(t, "folds"), rapid.IntRange(1, 4).Draw(t, "pages")
		traces := crawl(rapid.IntRange(2, 5).Draw(t, "sites"), rapid.IntRange(4, 13).Draw(t, "visits"), rapid.IntRange(0, 9).Draw(t, "others"))
		for i := range traces {
			traces[i].Page = strconv.Itoa(i % pages)
		}
		w := newWorld(visit.Of(traces, visit.Genuine), nil, folds, rapid.Uint64().Draw(t, "seed"))
		sizes, pageFolds := map[string][]int{}, map[[2]string]int{}
		for _, v := range w.visits {
			if sizes[v.Site] == nil {
				sizes[v.Site] = make([]int, folds)
			}
			sizes[v.Site][v.fold]++
			if fold, met := pageFolds[[2]string{v.Site, v.Page}]; met && fold != v.fold && pages > 1 {
				t.Fatalf("page %s of site %s is in two folds", v.Page, v.Site)
			}
			pageFolds[[2]string{v.Site, v.Page}] = v.fold
		}
		for site, counts := range sizes {
			if pages == 1 && slices.Max(counts) > slices.Min(counts)+1 || site != "" && slices.Max(counts) == sum(counts) {
				t.Fatalf("site %s is spread as %v", site, counts)
			}
		}
		if len(w.visits) != len(traces) {
			t.Fatalf("%d of %d visits have a fold", len(w.visits), len(traces))
		}
	})
}

func TestLabelsAndRowOrderGiveNothingAway(t *testing.T) {
	traces := noise(10, 50)
	for i := range traces {
		site := i / 50
		traces[i].Page, traces[i].Collected, traces[i].Padding = traces[i].Site, time.Unix(int64(site), 0), make([]bool, 100)
		traces[i].Padding[site] = true
	}
	number := func(text string) int {
		n, _ := strconv.Atoi(text[:min(len(text), 1)])
		return n
	}
	for name, cheat := range map[string]func(set attack.TrainingSet, row int, t trace.Trace) int{
		"label":          func(_ attack.TrainingSet, _ int, t trace.Trace) int { return number(t.Site + t.Page + t.Name) },
		"time":           func(_ attack.TrainingSet, _ int, t trace.Trace) int { return int(max(t.Collected.Unix(), 0)) },
		"marks":          func(_ attack.TrainingSet, _ int, t trace.Trace) int { return max(slices.Index(t.Padding, true), 0) },
		"sorted rows":    func(_ attack.TrainingSet, row int, _ trace.Trace) int { return row / 10 },
		"dealt rows":     func(_ attack.TrainingSet, row int, _ trace.Trace) int { return row % 10 },
		"training order": func(set attack.TrainingSet, row int, _ trace.Trace) int { return set.Sites[4*row] },
	} {
		a := scripted{guess: func(set attack.TrainingSet, row int, s attack.Sample) attack.Guess {
			return attack.Guess{Site: cheat(set, row, s.Trace)}
		}}
		within(t, name, run(t, traces, a.options()).Scores[0].Accuracy, 0.04, 0.16)
	}
}

func TestNoExactCopyIsOnBothSides(t *testing.T) {
	traces, o := noise(4, 10), scripted{guess: byMemory}.options()
	twice := slices.Concat(traces, traces)
	for i := range twice {
		twice[i].Collected = time.Unix(int64(i), 0)
	}
	outcome := run(t, twice, o)
	if within(t, "in folds", outcome.Scores[0].Accuracy, 0.25, 0.25); outcome.Filtered.Copies != 40 {
		t.Errorf("%d copies", outcome.Filtered.Copies)
	}
	o.Test = slices.Concat(traces, noise(4, 5))
	within(t, "with a test set", run(t, traces, o).Scores[0].Accuracy, 0.25, 0.25)
}

func TestAFixedScheduleMakesNoCopies(t *testing.T) {
	traces := crawl(6, 10, 0)
	for i := range traces { // two sites to each length
		cells := 100 + 10*(i/20)
		traces[i].Directions, traces[i].Times = traces[59].Directions[:cells], traces[59].Times[:cells]
	}
	outcome := run(t, traces, scripted{guess: byLength}.options())
	if within(t, "accuracy", outcome.Scores[0].Accuracy, 0.5, 0.5); outcome.Filtered.Scheduled == 0 || outcome.Monitored != 60 {
		t.Errorf("%+v", outcome.World)
	}
}

func TestAGivenSplitSharesNoPage(t *testing.T) {
	train, test := crawl(3, 8, 0), crawl(4, 4, 0)
	for _, traces := range [][]trace.Trace{train, test} {
		for i := range traces {
			traces[i].Page = strconv.Itoa(i % 2)
		}
	}
	w := newWorld(visit.Of(train, visit.Genuine), visit.Of(test, visit.Genuine), 5, 1)
	s := w.splits(1, 5, 0)[0]
	for _, tested := range visit.Pick(w.visits, s.test) {
		samePage := func(v labeledVisit) bool { return v.Site == tested.Site && v.Page == tested.Page }
		if slices.ContainsFunc(visit.Pick(w.visits, s.train), samePage) {
			t.Fatalf("page %s of site %s is on both sides", tested.Page, tested.Site)
		}
	}
	if len(s.train) != 12 || len(s.test) != 6 || w.Unlearnable != 4 || w.SharedPages != 18 {
		t.Errorf("%d to train on, %d to test on, %+v", len(s.train), len(s.test), w.World)
	}
}

func TestResultsDoNotDependOnTheOrderOfTheInput(t *testing.T) {
	traces := noise(4, 10)
	o := scripted{guess: func(set attack.TrainingSet, row int, _ attack.Sample) attack.Guess {
		return attack.Guess{Site: set.Sites[row]}
	}}.options()
	want := run(t, traces, o).Scores[0]
	slices.Reverse(traces)
	if got := run(t, traces, o).Scores[0]; got.Accuracy != want.Accuracy || got.MacroF1 != want.MacroF1 {
		t.Errorf("got %v, want %v", got.Accuracy, want.Accuracy)
	}
}

// flawed takes site 1 for site 0, rejects site 2, and names a site for the unmonitored visits that begin with an outgoing cell.
func flawed(set attack.TrainingSet, row int, s attack.Sample) attack.Guess {
	g := byLength(set, row, s)
	switch {
	case g.Rejected && s.Trace.Directions[0] == trace.Outgoing:
		return attack.Guess{Site: 3, Distance: 0.2}
	case g.Site == 1:
		return attack.Guess{Site: 0, Distance: 0.1}
	case g.Site == 2:
		return attack.Guess{Site: 2, Distance: 0.3, Rejected: true}
	}
	return g
}

func TestRatesAreThoseOfTheirDefinitions(t *testing.T) {
	traces := crawl(4, 10, 40)
	for i := range 40 {
		traces[40+i].Directions[0] = int8(2*oneIf(i < 4) - 1)
	}
	o := scripted{guess: flawed}.options()
	o.Attackers = append(o.Attackers, scripted{guess: byLength}.options().Attackers...)
	scores := run(t, traces, o).Scores
	s := scores[0]
	check := func(name string, got, want float64) {
		if math.Abs(got-want) > 1e-9 || math.IsNaN(got) {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
	check("accuracy", s.Accuracy.Value, 0.75)
	check("macro F1", s.MacroF1.Value, (2.0/3+0+1+1)/4)
	check("recall", s.Recall.Value, 0.5)
	check("false positives", s.FalsePositiveRate.Value, 0.1)
	check("precision", s.Precision.Value, 20.0/34)
	check("r-precision", s.RPrecision.Value, 0.5/(0.75+20*0.1))
	check("average precision", s.AveragePrecision.Value, 0.75+0.25*40/44)
	within(t, "the difference", s.Minus(scores[1], 1), -0.25, -0.25)
	var curve []string
	for _, p := range s.Curve {
		curve = append(curve, fmt.Sprint(p.Distance, p.Recall, p.WrongPositiveRate, p.FalsePositiveRate))
	}
	if got := strings.Join(curve, "; "); got != "0 0.5 0 0; 0.2 0.5 0.25 0.1; 0.3 0.75 0.25 0.1; 0.5 0.75 0.25 1" {
		t.Error("the curve is", got)
	}
	if !slices.Equal(s.Confusions, []Confusion{{"1", "0", 10, 10}}) {
		t.Error(s.Confusions)
	}
	// Without a false positive in the sample, there may still be enough to swamp the true ones.
	if e := scores[1].RPrecision; e.Value != 1 || e.Low > 0.5 {
		t.Errorf("the r-precision of a flawless attack is %+v", e)
	}
}

func TestOtherPeoplesCircuitsStayAggregates(t *testing.T) {
	private := func(traces []trace.Trace) []trace.Trace {
		for i := range traces {
			traces[i].Private = true
		}
		return traces
	}
	o := scripted{guess: flawed}.options()
	if s := run(t, private(crawl(3, 6, 0)), o).Scores[0]; s.Accuracy.Defined() || s.Bits.Defined() || s.Recall.Defined() {
		t.Errorf("18 circuits give %+v", s)
	}
	if s := run(t, private(crawl(4, 10, 19)), o).Scores[0]; !s.Accuracy.Defined() || s.FalsePositiveRate.Defined() || s.Curve != nil {
		t.Errorf("19 unmonitored circuits give %+v", s.OpenWorld)
	}
	traces := private(crawl(4, 10, 40))
	if s := run(t, traces, o).Scores[0]; s.Confusions != nil || len(s.Curve) != 3 {
		t.Errorf("confusions %v, and a curve with steps of under 20 circuits: %v", s.Confusions, s.Curve)
	}
	saving, outside := o, o
	saving.SaveFolds = func([]Placement) error { panic("the folds are saved") }
	outside.Attackers, outside.Test = []Attacker{{Kind: attack.Command([]string{"go"}), Command: []string{"go"}}}, traces
	for options, traces := range map[*Options][]trace.Trace{&saving: traces, &outside: crawl(4, 3, 0)} {
		if _, err := Run(t.Context(), traces, *options); err == nil || !strings.Contains(err.Error(), "other people's circuits") {
			t.Error(err)
		}
	}
}

func TestWhatTheModelKnowsIsTrainedOnButNeverTested(t *testing.T) {
	known, fresh := crawl(2, 4, 0), crawl(2, 5, 0)
	model, _, err := extractor.Train(t.Context(), known, extractor.Training{Options: extractor.Options{View: extractor.Direction}, Passes: 1})
	if err != nil {
		t.Fatal(err)
	}
	o := scripted{guess: byLength}.options()
	o.Model, o.Attackers[0].Embeds = model, true
	if _, err := Run(t.Context(), known, o); !errors.Is(err, errTrainedOn) {
		t.Error(err)
	}
	if got := run(t, slices.Concat(known, fresh), o); got.Scores[0].Accuracy.N != 10 || got.Filtered.Trained != 8 || got.Training < 14 {
		t.Errorf("tested on %d, trained on %d", got.Scores[0].Accuracy.N, got.Training)
	}
	o.Test = fresh
	if got := run(t, known, o); got.Scores[0].Accuracy.Value != 1 || got.Training != 8 || got.Filtered.Trained != 0 {
		t.Errorf("%+v after %d visits", got.Scores[0].Accuracy, got.Training)
	}
}

func TestCurvesLimitWhatTheAttackHas(t *testing.T) {
	o := scripted{guess: func(set attack.TrainingSet, row int, s attack.Sample) attack.Guess {
		if len(set.Samples) < 4*5 {
			return attack.Guess{}
		}
		return byLength(set, row, s)
	}}.options()
	o.Attackers[0].Network = false
	c := run(t, crawl(4, 10, 5), o).Curves
	var got []string
	for _, p := range slices.Concat(c.ByVisits, c.BySeconds) {
		got = append(got, fmt.Sprint(p.X, p.Accuracy.Value))
	}
	// The shortest site ends just before a second.
	if got := strings.Join(got, "; "); got != "1 0.25; 2 0.25; 5 1; 0.1 0.25; 0.2 0.25; 0.5 0.25; 1 0.5" {
		t.Error(got)
	}
}

func TestAnAttackWithoutARuleGetsAThresholdFromItsTrainingSet(t *testing.T) {
	o := scripted{guess: func(set attack.TrainingSet, row int, s attack.Sample) attack.Guess {
		g := byLength(set, row, s)
		return attack.Guess{Site: g.Site, Distance: g.Distance}
	}}.options()
	o.Attackers[0].Fixed = true
	s := run(t, crawl(3, 10, 20), o).Scores[0]
	within(t, "recall", s.Recall, 1, 1)
	within(t, "false positives", s.FalsePositiveRate, 0, 0)
}

// BenchmarkProtocol times all but the attack: the folds, the digests for resuming, and the intervals.
func BenchmarkProtocol(b *testing.B) {
	traces := crawl(100, 90, 9000)
	o := scripted{guess: func(_ attack.TrainingSet, row int, _ attack.Sample) attack.Guess {
		return attack.Guess{Site: row % 100, Distance: float64(row) / 4000}
	}}.options()
	o.StateDir = b.TempDir()
	for b.Loop() {
		if _, err := Run(b.Context(), traces, o); err != nil {
			b.Fatal(err)
		}
	}
}
