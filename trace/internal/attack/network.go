package attack

import (
	"context"
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/trace"
)

func tracesOf(samples []Sample) []trace.Trace {
	traces := make([]trace.Trace, len(samples))
	for i := range samples {
		traces[i] = samples[i].Trace
	}
	return traces
}

// classesOf numbers the classes of a network: the sites, and then one for unmonitored visits.
func classesOf(labels []int) (classes []int, sites int) {
	classes, sites = slices.Clone(labels), slices.Max(labels)+1
	for i, site := range labels {
		if site == Unmonitored {
			classes[i] = sites
		}
	}
	return classes, sites
}

// epoch returns the traces to train on in an epoch, counted from 0.
func (s TrainingSet) epoch(ctx context.Context, epoch int) ([]trace.Trace, error) {
	if epoch == 0 || s.Redraw == nil {
		return tracesOf(s.Samples), nil
	}
	return s.Redraw(ctx, epoch)
}

func gather[T any](all []T, rows []int) []T {
	some := make([]T, len(rows))
	for i, row := range rows {
		some[i] = all[row]
	}
	return some
}

// softmax turns logits into probabilities.
func softmax(logits []float32) {
	top, sum := slices.Max(logits), float32(0)
	for i, logit := range logits {
		logits[i] = float32(math.Exp(float64(logit - top)))
		sum += logits[i]
	}
	for i := range logits {
		logits[i] /= sum
	}
}
