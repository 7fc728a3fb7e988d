package visit

import (
	"context"
	"fmt"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/pack"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/attack"
)

// Configure returns the configuration of an attack that suits the traces. It refuses traces of which only some have times,
// since those few would take the times from all. With ignoreTimes, that is what the caller wants.
func Configure(ignoreTimes bool, datasets ...[]trace.Trace) (c attack.Config, err error) {
	var all, untimed int
	var example string
	var long, lasting bool // a column of zeros is no times
	for _, traces := range datasets {
		for _, t := range traces {
			all, c.Sized = all+1, c.Sized || t.Sizes != nil
			long, lasting = long || t.Len() > 1, lasting || t.Duration() > 0
			if !t.Timed() {
				if untimed++; example == "" && t.Name != "" && !t.Private {
					example = fmt.Sprintf(", such as %q,", t.Name)
				}
			}
		}
	}
	if c.Untimed = ignoreTimes || untimed > 0 || long && !lasting; !ignoreTimes && untimed > 0 && untimed < all {
		return c, hint.Wrap(fmt.Errorf("there are no cell times in %s of the %s%s and an attacker without times would understate the risk",
			prose.Number(untimed), prose.Count(all, "trace"), example), hint.SomeTracesUntimed{})
	}
	return c, nil
}

// A Setup says which attack an experiment runs, and how.
type Setup struct {
	Kind        attack.Kind
	Config      attack.Config
	IgnoreTimes bool // Config.Untimed is then the user's choice, and no fact about the traces
}

// Check reports whether the attack can run as it is set up.
func (s Setup) Check() error {
	var lack string
	switch {
	case s.Kind.NeedsTimes && s.Config.Untimed:
		lack = "needs cell times, and has none here"
	case s.Config.SumsOnly && !s.Kind.KeepsSums:
		lack = "keeps examples, and on a live stream only sums may be kept"
	case s.Config.HalfLife > 0 && !s.Kind.KeepsSums:
		lack = "keeps no means that a half-life could weigh"
	default:
		return nil
	}
	return hint.Wrap(fmt.Errorf("the attack %s %s", s.Kind.Name, lack), hint.OtherAttack{})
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
	if err := (Setup{Kind: kind, Config: config}).Check(); err != nil {
		return a, err
	}
	if !kind.Embeds {
		model = Model{}
	} else if model.Extractor == nil && model.Vectors == nil {
		return a, fmt.Errorf("the attack %s needs a model", kind.Name)
	}
	config.Extractor = model.Extractor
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
			t = pack.Trace(trace.Trace{Directions: t.FirstDirections(t.Len()), Sizes: t.Sizes})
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
