package visit

import (
	"context"
	"errors"
	"fmt"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/attack"
)

// Configure returns the configuration of an attack that suits the traces. It refuses traces of which only some have times,
// since those few would take the times from all. With ignoreTimes, that is what the caller wants.
func Configure(ignoreTimes bool, datasets ...[]trace.Trace) (c attack.Config, err error) {
	var all, untimed int
	var example string
	for _, traces := range datasets {
		for _, t := range traces {
			all, c.Sized = all+1, c.Sized || t.Sizes != nil
			if !t.Timed() {
				if untimed++; example == "" && t.Name != "" && !t.Private {
					example = fmt.Sprintf(", such as %q,", t.Name)
				}
			}
		}
	}
	if c.Untimed = ignoreTimes || untimed > 0; !ignoreTimes && untimed > 0 && untimed < all {
		return c, hint.Wrap(fmt.Errorf("there are no cell times in %s of the %s%s and an attacker without times would understate the risk",
			prose.Number(untimed), prose.Count(all, "trace"), example), hint.SomeTracesUntimed{})
	}
	return c, nil
}

// An Attacker is an attack with the model that embeds for it.
type Attacker struct {
	attack.Attack
	Kind   attack.Kind
	Config attack.Config
	Model  Model // zero unless Kind.Embeds
}

// NewAttacker sets up an attack. It fills in config.Extractor.
func NewAttacker(kind attack.Kind, config attack.Config, model Model) (a Attacker, err error) {
	if !kind.Embeds {
		model = Model{}
	}
	config.Extractor = model.Extractor
	switch {
	case kind.Embeds && model.Extractor == nil && model.Vectors == nil:
		return a, fmt.Errorf("the attack %s needs a model", kind.Name)
	case kind.NeedsTimes && config.Untimed:
		return a, hint.Wrap(fmt.Errorf("the attack %s needs cell times, and has none here", kind.Name), hint.OtherAttack{})
	case config.SumsOnly && !kind.KeepsSums:
		return a, hint.Wrap(errors.New("the attack "+kind.Name+" keeps examples, and on a live stream only sums may be kept"), hint.OtherAttack{})
	case config.HalfLife > 0 && !kind.KeepsSums:
		return a, hint.Wrap(errors.New("the attack "+kind.Name+" keeps no means that a half-life could weigh"), hint.OtherAttack{})
	}
	a = Attacker{Kind: kind, Config: config, Model: model}
	a.Attack, err = kind.New(config)
	return a, err
}

// Samples returns what the attack sees of each visit. Progress, which may be nil, follows the embedding.
func (a Attacker) Samples(ctx context.Context, visits []Visit, progress func(done, total int)) (samples []attack.Sample, err error) {
	var embeddings [][]float32
	if a.Kind.Embeds {
		if embeddings, err = a.Model.Embed(ctx, visits, progress); err != nil {
			return nil, err
		}
	}
	return a.SamplesWith(ctx, visits, embeddings)
}

// SamplesWith is Samples for embeddings that are at hand, so that several attacks can share them.
func (a Attacker) SamplesWith(ctx context.Context, visits []Visit, embeddings [][]float32) ([]attack.Sample, error) {
	samples := make([]attack.Sample, len(visits))
	for i, v := range visits {
		t := v.Trace
		if a.Config.Untimed && t.Timed() {
			t = t.Unpack()
			t.Times = nil
		}
		if samples[i] = attack.NewSample(t); a.Kind.Embeds {
			samples[i].Embedding = embeddings[i]
		}
	}
	return samples, a.Represent(ctx, samples)
}

// Members returns the members of an ensemble, and nothing for another attack.
func (a Attacker) Members() []attack.Member {
	if ensemble, ok := a.Attack.(attack.Ensemble); ok {
		return ensemble.Members()
	}
	return nil
}
