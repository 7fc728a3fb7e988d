package benchmark

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/attack"
)

// crawl returns visits in the order of their sites. A site shows in the length of a trace alone: 100 cells and 10 for each number.
// Unmonitored visits have 50.
func crawl(sites, visits, unmonitored int) (traces []trace.Trace) {
	rng := rand.New(rand.NewPCG(uint64(sites), uint64(visits)))
	add := func(site, name string, cells int) {
		t := trace.Trace{Site: site, Name: name}
		for i := range cells {
			t.Directions, t.Times = append(t.Directions, int8(2*rng.IntN(2)-1)), append(t.Times, time.Duration(i)*10*time.Millisecond)
		}
		traces = append(traces, t)
	}
	for i := range sites * visits {
		add(strconv.Itoa(i/visits), fmt.Sprintf("%d-%d", i/visits, i%visits), 100+10*(i/visits))
	}
	for i := range unmonitored {
		add("", strconv.Itoa(i), 50)
	}
	return traces
}

// noise returns visits that say nothing of their sites.
func noise(sites, visits int) []trace.Trace {
	traces := crawl(sites, visits, 0)
	for i, t := range traces {
		traces[i].Directions, traces[i].Times = t.Directions[:100], t.Times[:100]
	}
	return traces
}

// A scripted attack calls its function for each fold.
type scripted struct {
	guess func(set attack.TrainingSet, row int, s attack.Sample) attack.Guess
	fold  func(set attack.TrainingSet, test []attack.Sample) error // may be nil
	set   attack.TrainingSet
}

func (scripted) Represent(context.Context, []attack.Sample) error { return nil }

func (a scripted) Train(_ context.Context, set attack.TrainingSet) (attack.Classifier, error) {
	a.set = set
	return a, nil
}

func (a scripted) Guess(_ context.Context, samples []attack.Sample) (guesses []attack.Guess, err error) {
	for row, s := range samples {
		guesses = append(guesses, a.guess(a.set, row, s))
	}
	if a.fold != nil {
		err = a.fold(a.set, samples)
	}
	return guesses, err
}

// options run the attack as a network, so that it meets the folds alone, and no curves.
func (a scripted) options() Options {
	kind := attack.Kind{Name: "scripted", Network: true, New: func(attack.Config) (attack.Attack, error) { return a, nil }}
	return Options{Attackers: []Attacker{{Kind: kind}}, Seed: 1}
}

// byLength names the site of the training visit with the nearest length.
func byLength(set attack.TrainingSet, _ int, s attack.Sample) attack.Guess {
	away := func(other attack.Sample) int {
		return max(s.Trace.Len()-other.Trace.Len(), other.Trace.Len()-s.Trace.Len())
	}
	best, nearest := 0, 1<<30
	for i, other := range set.Samples {
		if set.Sites[i] != attack.Unmonitored && away(other) < nearest {
			best, nearest = set.Sites[i], away(other)
		}
	}
	return attack.Guess{Site: best, Distance: float64(nearest) / 100, Rejected: nearest > 5}
}

// byMemory is right only about a visit whose first cells it has learned.
func byMemory(set attack.TrainingSet, _ int, s attack.Sample) attack.Guess {
	i := slices.IndexFunc(set.Samples, func(other attack.Sample) bool {
		return slices.Equal(other.Trace.Directions[:50], s.Trace.Directions[:50])
	})
	if i < 0 {
		return attack.Guess{}
	}
	return attack.Guess{Site: set.Sites[i]}
}

func run(t *testing.T, traces []trace.Trace, o Options) *Outcome {
	t.Helper()
	outcome, err := Run(t.Context(), traces, o)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func within(t *testing.T, name string, e result.Estimate, low, high float64) {
	t.Helper()
	if !(e.Value >= low-1e-9 && e.Value <= high+1e-9 && e.Low <= e.Value && e.High >= e.Value) {
		t.Errorf("%s is %+v, want %v to %v", name, e, low, high)
	}
}
