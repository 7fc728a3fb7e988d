package online_test

import (
	"context"
	"math"
	"testing"

	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/fingerprint"
	"github.com/telltale-privacy/telltale/trace/internal/attack"
)

// This file is all that it takes to add an attack.
func init() {
	attack.Register(attack.Kind{
		Name: "length", Title: "Length", Summary: "the site of the visit with the nearest number of cells", Year: 2100,
		New: func(attack.Config) (attack.Attack, error) { return byLength{}, nil },
	})
}

type byLength struct{ attack.TrainingSet }

func (byLength) Represent(_ context.Context, samples []attack.Sample) error {
	for i, s := range samples {
		samples[i] = attack.Sample{Features: []float32{float32(s.Trace.Len())}}
	}
	return nil
}

func (byLength) Train(_ context.Context, set attack.TrainingSet) (attack.Classifier, error) {
	return byLength{set}, nil
}

func (c byLength) Guess(_ context.Context, samples []attack.Sample) ([]attack.Guess, error) {
	guesses := make([]attack.Guess, len(samples))
	for i, s := range samples {
		guesses[i].Distance = 2
		for k, known := range c.Samples {
			a, b := float64(s.Features[0]), float64(known.Features[0])
			if distance := math.Abs(a-b) / (a + b); distance < guesses[i].Distance && c.Sites[k] != attack.Unmonitored {
				guesses[i] = attack.Guess{Site: c.Sites[k], Distance: distance}
			}
		}
	}
	return guesses, nil
}

func TestANewAttackRunsInEveryProtocol(t *testing.T) {
	data, ctx := &trace.Dataset{Traces: tracegen.World{Sites: 5, Cells: 200}.Crawl(30, 30)}, t.Context()
	beatsGuessing := func(metric string) func(*result.Result, error) {
		return func(r *result.Result, err error) {
			if err != nil {
				t.Fatal(err)
			}
			if m, _ := r.Metric(metric); !(m.Value > 0.4) {
				t.Errorf("%s is %v, and guessing gets 0.2", metric, m.Value)
			}
		}
	}
	beatsGuessing("generalized_f1")(fingerprint.Audit(ctx, data, fingerprint.Options{Attack: "length", SetSizes: []int{2}}))
	beatsGuessing("accuracy_5_shot")(fingerprint.FewShot(ctx, data, fingerprint.FewShotOptions{Attack: "length"}))
	beatsGuessing("exit_entry")(fingerprint.Transfer(ctx, data, data, fingerprint.TransferOptions{Attack: "length"}))
	if err := (fingerprint.Live{}).Check(fingerprint.Options{Attack: "length"}); err == nil {
		t.Error("an attack that keeps examples may follow a live stream")
	}
}
