package benchmark

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/attack"
)

type defenseFunc func(trace.Trace, *rand.Rand) trace.Trace

func (f defenseFunc) Defend(t trace.Trace, rng *rand.Rand) trace.Trace { return f(t, rng) }

func withDummies(t trace.Trace, before, after int) trace.Trace {
	dummies := func(n int) []bool { return slices.Repeat([]bool{true}, n) }
	t.Padding = slices.Concat(dummies(before), make([]bool, t.Len()), dummies(after))
	t.Times = slices.Concat(make([]time.Duration, before), t.Times, slices.Repeat([]time.Duration{t.Duration()}, after))
	t.Directions = slices.Concat(slices.Repeat([]int8{trace.Incoming}, before), t.Directions, slices.Repeat([]int8{trace.Incoming}, after))
	return t
}

// padded fills every trace up to a length.
func padded(length int) Candidate {
	return Candidate{Name: fmt.Sprint(length), Defense: defenseFunc(func(t trace.Trace, _ *rand.Rand) trace.Trace {
		return withDummies(t, 0, max(length-t.Len(), 0))
	})}
}

func compare(t *testing.T, traces []trace.Trace, budget *Budget, o Options, candidates ...Candidate) *Comparison {
	t.Helper()
	c, err := Defend(t.Context(), &trace.Dataset{Traces: traces}, candidates, budget, o)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestCostCurveMarksWhatIsBeaten(t *testing.T) {
	c := compare(t, crawl(4, 10, 0), nil, scripted{guess: byLength}.options(), padded(110), padded(130), padded(200))
	var got []string
	for _, d := range c.All() {
		got = append(got, fmt.Sprintf("%v %.3f %s", d.Accuracy().Value, d.Cost.Data.Value, d.BeatenBy))
	}
	if want := []string{"1 0.000 ", "0.75 0.022 ", "0.25 0.130 ", "0.25 0.739 130"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestTheFoldsThatConfirmPlayNoPartInTheChoice(t *testing.T) {
	key := func(t trace.Trace) string { return fmt.Sprint(t.Directions[:60]) }
	traces, heldOut, calls := crawl(4, 10, 0), map[string]bool{}, 0
	o := scripted{guess: byLength, fold: func(set attack.TrainingSet, test []attack.Sample) error {
		calls++
		// The choice comes first, with 3 folds for each of the 2 affordable defenses.
		if calls <= 6 && slices.ContainsFunc(slices.Concat(set.Samples, test), func(s attack.Sample) bool { return heldOut[key(s.Trace)] }) {
			t.Error("a held-out visit took part in the choice")
		}
		return nil
	}}.options()
	o.SaveFolds = func(folds []Placement) error {
		for _, p := range folds {
			heldOut[key(traces[p.Row])] = p.Fold > 3
		}
		return nil
	}
	c := compare(t, traces, &Budget{Data: 0.1}, o, padded(110), padded(120), padded(130)).Choice
	e := c.HeldOut.Accuracy()
	if c.Chosen != 1 || c.Affordable != 2 || e.Value != 0.5 || e.N != 16 || c.HeldOut.Cost.Data.N != 16 || calls != 26 {
		t.Errorf("chose %d of %d, with %+v, in %d folds", c.Chosen, c.Affordable, e, calls)
	}
}

func TestTrainingCanDrawTheDefenseAfresh(t *testing.T) {
	random := defenseFunc(func(t trace.Trace, rng *rand.Rand) trace.Trace { return withDummies(t, 0, rng.IntN(500)) })
	lengths, redrawn := map[string]bool{}, 0
	o := scripted{guess: byLength, fold: func(set attack.TrainingSet, _ []attack.Sample) error {
		for draw := 0; draw < 2 && set.Redraw != nil; draw++ {
			drawn, err := set.Redraw(t.Context(), draw)
			for i, d := range drawn {
				if d.Site != "" || d.Padding != nil || !slices.Equal(d.Directions[:100], set.Samples[i].Trace.Directions[:100]) {
					t.Errorf("row %d is labeled, or of another visit", i)
				}
			}
			if lengths[fmt.Sprint(drawn[0].Len(), drawn[1].Len(), drawn[2].Len())], redrawn = true, redrawn+1; err != nil {
				return err
			}
		}
		return nil
	}}.options()
	if compare(t, crawl(3, 5, 0), nil, o, Candidate{Defense: random}); redrawn != 10 || len(lengths) != 10 {
		t.Errorf("%d different draws among %d", len(lengths), redrawn)
	}
}

func TestPushingThePageOutOfSightBuysNothing(t *testing.T) {
	shortSighted := func(set attack.TrainingSet, row int, s attack.Sample) attack.Guess {
		if s.Trace.Len() > 5000 || s.Trace.Duration() > 80*time.Second {
			return attack.Guess{}
		}
		return byLength(set, row, s)
	}
	cells := defenseFunc(func(t trace.Trace, _ *rand.Rand) trace.Trace { return withDummies(t, 5000, 0) })
	late := defenseFunc(func(t trace.Trace, _ *rand.Rand) trace.Trace {
		t = withDummies(t, 1, 0)
		for i := 1; i < t.Len(); i++ {
			t.Times[i] += 30 * time.Minute
		}
		return t
	})
	c := compare(t, crawl(3, 5, 0), nil, scripted{guess: shortSighted}.options(), Candidate{Defense: cells}, Candidate{Defense: late})
	for _, d := range c.After {
		within(t, "accuracy", d.Accuracy(), 1, 1)
	}
}

func TestAllCopiesOfAVisitAreUsedAndShareItsFold(t *testing.T) {
	traces, tested := noise(4, 10), 0
	var copies []trace.Trace
	for i, original := range slices.Concat(traces, traces, traces) {
		original.Name += fmt.Sprint("-", i/len(traces))
		copies = append(copies, withDummies(original, 0, i))
	}
	o := scripted{guess: byMemory, fold: func(_ attack.TrainingSet, test []attack.Sample) error { tested += len(test); return nil }}.options()
	d := compare(t, traces, nil, o, Candidate{Traces: copies}).After[0]
	if within(t, "accuracy", d.Accuracy(), 0.25, 0.25); tested != 40+120 || d.Accuracy().N != 40 {
		t.Errorf("%d traces tested, and a sample size of %d", tested, d.Accuracy().N)
	}
	within(t, "data overhead", d.Cost.Data, 0.595, 0.595)
}
