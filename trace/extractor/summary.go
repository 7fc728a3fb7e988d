package extractor

import (
	"fmt"
	"slices"
	"time"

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
	s.sites, s.traces = len(t.set.sites), len(t.set.traces)
	return s
}

// Result reports on the training, given how long it ran after its first report of progress.
func (s Summary) Result(elapsed time.Duration) *result.Result {
	r := &result.Result{
		Command: "traces train",
		Finding: fmt.Sprintf("The model learned from %s of %s.", prose.Count(s.traces, "trace"), prose.Count(s.sites, "site")),
		Advice:  "Judge it on other sites: give it to 'telltale traces fewshot' or 'telltale traces audit' with --model.",
		Figures: []result.Figure{s.lossFigure()},
	}
	r.AddCount("traces", "Traces trained on", s.traces)
	r.AddCount("sites", "Sites", s.sites)
	r.AddCount("passes", "Passes (traces sent forward and back)", s.Passes)
	if s.Resumed > 0 {
		r.AddCount("passes_resumed", "Passes done before the checkpoint", s.Resumed)
	}
	r.Metrics = append(r.Metrics, result.Metric{
		Name: "passes_per_second", Label: "Passes a second",
		Estimate: result.Exact(float64(s.Passes-s.Resumed) / max(elapsed, time.Microsecond).Seconds()),
	})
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
		for stretch := range slices.Chunk(s.losses[i*steps:][:steps], ceilDiv(steps, points)) {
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
