package online

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

var errTrainingStopped = errors.New("training was stopped")

// Training is the stage between counting and scoring. Package fingerprint's Training describes the fields.
type Training struct {
	PerSite []int
	For     Stretch
	Train   func(ctx context.Context, traces []trace.Trace) (visit.Model, error)
}

// A trainer collects traces of the monitored sites, and trains extractors on them.
type trainer struct {
	perSite []int
	train   func([]trace.Trace) (visit.Model, error)
	stretch countdown

	traces   [][]trace.Trace // for each monitored site
	complete int             // sites that have all their traces
}

// newTrainer returns nil if there is nothing to train.
func newTrainer(ctx context.Context, t Training) *trainer {
	if len(t.PerSite) == 0 {
		return nil
	}
	train := func(traces []trace.Trace) (visit.Model, error) {
		m, err := t.Train(ctx, traces)
		if err != nil && ctx.Err() != nil {
			err = errTrainingStopped
		}
		return m, err
	}
	return &trainer{perSite: t.PerSite, train: train, stretch: countdown{Stretch: cmp.Or(t.For, Stretch{Time: day})}}
}

// takes reports whether the collection goes on, and keeps the visit if it is wanted.
func (t *trainer) takes(v visit.Visit, sites *visit.Index) bool {
	if t.traces == nil {
		t.traces = make([][]trace.Trace, len(sites.Sites))
	}
	if t.complete == len(t.traces) || !t.stretch.takes(v.Collected) {
		return false
	}
	wanted := slices.Max(t.perSite)
	if site, monitored := sites.Number(v.Site); monitored && len(t.traces[site]) < wanted {
		if t.traces[site] = append(t.traces[site], v.Trace); len(t.traces[site]) == wanted {
			t.complete++
		}
	}
	return true
}

// models trains an extractor for each number of traces, and then forgets the traces.
func (t *trainer) models() ([]visit.Model, error) {
	defer func() { t.traces = nil }()
	var models []visit.Model
	for _, n := range t.perSite {
		var traces []trace.Trace
		for _, ofSite := range t.traces {
			traces = append(traces, ofSite[:min(n, len(ofSite))]...)
		}
		m, err := t.train(traces)
		if err != nil {
			return nil, fmt.Errorf("training on %s: %w", prose.Count(len(traces), "trace"), err)
		}
		models = append(models, m)
	}
	return models, nil
}
