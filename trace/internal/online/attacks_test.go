package online

import (
	"context"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/extractor"
	"github.com/telltale-privacy/telltale/trace/internal/attack"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

// everyAttack runs a test for each attack, and again as the monitor would run it. Networks and forests are kept small.
func everyAttack(t *testing.T, test func(t *testing.T, setup visit.Setup, model visit.Model)) {
	t.Helper()
	builtin, err := extractor.Builtin()
	if err != nil {
		t.Fatal(err)
	}
	e, err := builtin.Open(extractor.Options{Device: extractor.CPU}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	for _, kind := range attack.Kinds() {
		if kind.Network && testing.Short() {
			continue
		}
		setup := visit.Setup{Kind: kind, Config: attack.Config{Epochs: 1, Trees: 20}}
		t.Run(kind.Name, func(t *testing.T) { test(t, setup, visit.Model{Extractor: e}) })
		if setup.Config.SumsOnly = true; kind.KeepsSums {
			t.Run(kind.Name+"/sums", func(t *testing.T) { test(t, setup, visit.Model{Extractor: e}) })
		}
	}
}

func crawl(sites, visits, unmonitored int) []trace.Trace {
	traces := tracegen.World{Sites: sites, Cells: 60}.Crawl(visits, unmonitored)
	visit.Shuffle(rand.New(rand.NewPCG(1, 1)), traces)
	return traces
}

func TestNoAttackLearnsFromShuffledLabels(t *testing.T) {
	everyAttack(t, func(t *testing.T, setup visit.Setup, model visit.Model) {
		t.Helper()
		traces := crawl(8, 6, 0)
		rand.New(rand.NewPCG(2, 2)).Shuffle(len(traces), func(i, j int) { traces[i].Site, traces[j].Site = traces[j].Site, traces[i].Site })
		// Guessing names 6 of the 48 rightly, and 16 once in 10,000 times. A leak would name nearly all.
		o, err := Audit(t.Context(), &trace.Dataset{Traces: traces}, Config{Setup: setup, Models: []visit.Model{model}, Threshold: 2})
		if err != nil {
			t.Fatal(err)
		}
		if o.Exit.Named < 40 || o.Exit.Recall.Value > 1./3 {
			t.Errorf("it named a site for %d of 48 visits, with a recall of %v", o.Exit.Named, o.Exit.Recall.Value)
		}
	})
}

// A recorder keeps the guesses of a learner, and the labels that it is told.
type recorder struct {
	attack.Learner
	guesses []attack.Guess
	labels  []int
}

func (r *recorder) Guess(ctx context.Context, i int) (attack.Guess, error) {
	g, err := r.Learner.Guess(ctx, i)
	r.guesses = append(r.guesses, g)
	return g, err
}

func (r *recorder) Learn(ctx context.Context, i, site int) error {
	r.labels = append(r.labels, site)
	return r.Learner.Learn(ctx, i, site)
}

func record(t *testing.T, a visit.Attacker, traces []trace.Trace, block int) *recorder {
	t.Helper()
	r, sites := &recorder{Learner: attack.Online(a.Attack, 1)}, visit.NewIndex(nil, true)
	protocol := &attacker{learner: r, known: map[int]bool{}}
	for visits := range slices.Chunk(visit.Of(traces, visit.Genuine), block) {
		var truths []visit.Truth
		for _, v := range visits {
			truths = append(truths, sites.Truth(v))
		}
		samples, err := a.Samples(t.Context(), visits, nil)
		if err == nil {
			err = protocol.take(t.Context(), visits, truths, samples)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return r
}

func TestNoAttackUsesALaterTrace(t *testing.T) {
	everyAttack(t, func(t *testing.T, setup visit.Setup, model visit.Model) {
		t.Helper()
		a, err := visit.NewAttacker(setup.Kind, setup.Config, model)
		if err != nil {
			t.Fatal(err)
		}
		const common = 16
		traces := crawl(3, 5, 5)
		changed := append(slices.Clone(traces[:common]), crawl(4, 1, 0)...)
		changed[common-1].Site = "another" // nor does a trace's own label change its guess, or the size of the blocks any
		want, got := record(t, a, traces, len(traces)), record(t, a, changed, 7)
		if !reflect.DeepEqual(got.guesses[:common], want.guesses[:common]) {
			t.Errorf("got  %v\nwant %v", got.guesses[:common], want.guesses[:common])
		}
		if len(want.labels) != len(traces) || !slices.Contains(want.labels, attack.Unmonitored) {
			t.Errorf("the learner was told of the sites %v", want.labels)
		}
	})
}
