package attack

import (
	"context"
	"slices"

	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/extractor"
	"github.com/telltale-privacy/telltale/trace/internal/neural"
	"github.com/telltale-privacy/telltale/trace/internal/view"
)

// trainTuned fine-tunes a copy of each network of config.Extractor, or of the built-in model if that is nil.
// Each sends about so many traces forward and back. The samples must still have their traces.
func trainTuned(ctx context.Context, config Config, set TrainingSet, passes int) (*neural.Tuned, error) {
	networks, err := pretrained(config)
	if err != nil {
		return nil, err
	}
	classes, sites := classesOf(set.Sites)
	return neural.FineTune(ctx, networks, tracesOf(set.Samples), sites, set.forNetwork(classes), passes)
}

func pretrained(config Config) ([]view.Network, error) {
	if config.Extractor != nil {
		return config.Extractor.Networks(), nil
	}
	model, err := extractor.Builtin()
	if err != nil {
		return nil, err
	}
	options := extractor.Options{Device: extractor.CPU}
	if config.Untimed {
		options.View = extractor.Direction
	}
	e, err := model.Open(options, nil)
	if err != nil {
		return nil, err
	}
	return e.Networks(), e.Close()
}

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
