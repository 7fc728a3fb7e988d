package attack

import (
	"context"
	"errors"
	"slices"

	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/trace/internal/feature"
	"github.com/telltale-privacy/telltale/trace/internal/neural"
)

// labels numbers the sites of a training set from 0 without gaps. Unmonitored visits, if any, are the last class.
type labels struct {
	sites     []int // by class
	classes   []int // by sample
	monitored int   // the number of classes that are sites
}

func labelsOf(set TrainingSet) (labels, error) {
	l := labels{sites: slices.Compact(slices.Sorted(slices.Values(set.Sites)))}
	if l.monitored = len(l.sites); l.monitored > 0 && l.sites[0] == Unmonitored {
		l.sites, l.monitored = append(l.sites[1:], Unmonitored), l.monitored-1
	}
	if l.monitored == 0 {
		return l, errors.New("there is no visit to a monitored site to learn from")
	}
	for _, site := range set.Sites {
		class, found := slices.BinarySearch(l.sites[:l.monitored], site)
		if !found {
			class = l.monitored
		}
		l.classes = append(l.classes, class)
	}
	return l, nil
}

// guess names the likeliest site, from the probability of each class.
func (l labels) guess(probabilities []float32) Guess {
	best := neural.Argmax(probabilities[:l.monitored])
	return Guess{Site: l.sites[best], Distance: max(1-float64(probabilities[best]), 0), Rejected: neural.Argmax(probabilities) != best}
}

// describe sets the features of each sample, on all cores.
func describe(ctx context.Context, samples []Sample, features func(v *feature.Visit, into []float32) []float32) error {
	return parallel.Chunks(ctx, len(samples), 32, func(from, to int) {
		var v feature.Visit
		size := 0
		for i := from; i < to; i++ {
			samples[i].Features = features(v.Load(samples[i].Trace), make([]float32, 0, size))
			size = len(samples[i].Features)
		}
	})
}

func featuresOf(samples []Sample) [][]float32 {
	rows := make([][]float32, len(samples))
	for i, s := range samples {
		rows[i] = s.Features
	}
	return rows
}
