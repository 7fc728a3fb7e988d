package extractor

import (
	"fmt"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

// A Summary says what a training did.
type Summary struct {
	// Passes counts the traces sent forward and back, over all views.
	// Resumed of them were done before the checkpoint.
	Passes, Resumed int

	training      Training
	device        string
	sites, traces int
	losses        []float32
}

func (t *trainer) summarize(s Summary) Summary {
	s.training, s.device, s.losses = t.Training, t.device.Name(), t.at.losses
	s.sites, s.traces = len(t.set.Sites), len(t.set.Traces)
	return s
}

// Result reports on the training, given how long it ran after its first report of progress.
func (s Summary) Result(elapsed time.Duration) *result.Result {
	r := &result.Result{
		Finding: fmt.Sprintf("The model learned from %s of %s.", prose.Count(s.traces, "trace"), prose.Count(s.sites, "site")),
		Figures: []result.Figure{s.lossFigure()},
	}
	r.Metrics = []result.Metric{metric.TrainedTraces.Exactly(s.traces), metric.TrainedSites.Exactly(s.sites), metric.Passes.Exactly(s.Passes)}
	if s.Resumed > 0 {
		r.Metrics = append(r.Metrics, metric.PassesResumed.Exactly(s.Resumed))
	}
	rate := float64(s.Passes-s.Resumed) / max(elapsed, time.Microsecond).Seconds()
	r.Metrics = append(r.Metrics, metric.PassesPerSecond.Of(result.Exact(rate)))
	hint.Advise(r, hint.JudgeModel{})
	r.Set("recipe", string(s.training.Recipe))
	r.Set("view", string(s.training.View))
	r.Set("device", s.device)
	r.Set("passes", s.Passes/len(s.training.View.parts()))
	r.Set("traces_per_site", s.training.TracesPerSite)
	return r
}

func (s Summary) lossFigure() result.Figure {
	figure := result.Figure{
		Name: "loss", Title: "Training loss",
		Caption: "Lower is better, but only sites that the model never saw can show how good it is.",
		X:       result.Axis{Label: "Step", Unit: result.Count}, Y: result.Axis{Label: "Loss"},
	}
	if s.training.Recipe == Paper {
		figure.Caption += " The loss rises when mining starts, after the first epoch."
	}
	const points = 100
	views := s.training.View.parts()
	steps := len(s.losses) / len(views)
	for i, view := range views {
		series, step := result.Series{Label: string(view)}, 0
		for stretch := range slices.Chunk(s.losses[i*steps:][:steps], (steps+points-1)/points) {
			sum := 0.0
			for _, loss := range stretch {
				sum += float64(loss)
			}
			step += len(stretch)
			series.X, series.Y = append(series.X, float64(step)), append(series.Y, sum/float64(len(stretch)))
		}
		figure.Series = append(figure.Series, series)
	}
	return figure
}
