package fingerprint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/trace"
)

var errTrainingStopped = errors.New("training was stopped")

// A trainer collects traces of the monitored sites, and trains extractors on them.
type trainer struct {
	perSite []int
	train   func([]trace.Trace) (Model, error)
	stretch countdown

	traces   [][]trace.Trace // for each monitored site
	complete int             // sites that have all their traces
}

// newTrainer returns nil if there is nothing to train.
func newTrainer(ctx context.Context, t Training) *trainer {
	if len(t.PerSite) == 0 {
		return nil
	}
	train := func(traces []trace.Trace) (Model, error) {
		m, err := t.Train(ctx, traces)
		if err != nil && ctx.Err() != nil {
			err = errTrainingStopped
		}
		return m, err
	}
	return &trainer{perSite: t.PerSite, train: train, stretch: countdown{Stretch: cmp.Or(t.For, Stretch{Time: day})}}
}

// takes reports whether the collection goes on, and keeps the visit if it is wanted.
func (t *trainer) takes(v Visit, sites *register) bool {
	if t.traces == nil {
		t.traces = make([][]trace.Trace, len(sites.sites))
	}
	if t.complete == len(t.traces) || !t.stretch.takes(v.Collected) {
		return false
	}
	wanted := slices.Max(t.perSite)
	if site, monitored := sites.numbers[v.Site]; monitored && len(t.traces[site]) < wanted {
		if t.traces[site] = append(t.traces[site], v.Trace); len(t.traces[site]) == wanted {
			t.complete++
		}
	}
	return true
}

// models trains an extractor for each number of traces, and then forgets the traces.
func (t *trainer) models() ([]Model, error) {
	defer func() { t.traces = nil }()
	var models []Model
	for _, n := range t.perSite {
		var traces []trace.Trace
		for _, ofSite := range t.traces {
			traces = append(traces, ofSite[:min(n, len(ofSite))]...)
		}
		m, err := t.train(traces)
		if err != nil {
			return nil, fmt.Errorf("training on %s: %w", prose.Count(len(traces), "trace"), err)
		}
		m.Name = fmt.Sprintf("Trained on %d traces a site", n)
		models = append(models, m)
	}
	return models, nil
}
