package fingerprint

import (
	"context"
	"errors"

	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/defense"
	"github.com/telltale-privacy/telltale/trace/extractor"
	"github.com/telltale-privacy/telltale/trace/internal/benchmark"
	"github.com/telltale-privacy/telltale/trace/internal/narrate"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

// A Candidate is a defense to judge. Set either Defense or Traces.
type Candidate struct {
	Name string
	// Defense is simulated on the dataset, as by [defense.Apply] with the seed of the options, and drawn afresh for each epoch of training.
	Defense defense.Defense
	// Traces are the dataset's visits as defended elsewhere, in one copy each or several. They are paired with their
	// originals by site and name, or else by their order within each site.
	Traces []trace.Trace
	// Gaps says where visits are missing from Traces, as in a [trace.Dataset]. With gaps, order pairs them by row.
	Gaps []int
	// Uncut says that Traces may hold real cells that were cut from the dataset. Unless dummies are marked, overheads are then undefined.
	Uncut bool
	// Sweep is equal for the candidates that differ only in a setting. The figures join them by a line.
	Sweep string
}

// A Budget is the most that a defense may cost, as shares of a visit's data and time.
type Budget struct{ Data, Time float64 }

// DefendOptions say how to run [Defend]. Candidates must be set. The fields that [BenchmarkOptions] has mean the same here.
type DefendOptions struct {
	// Candidates holds the defense that the metrics describe, and any others to compare it with.
	Candidates []Candidate
	// MaxOverhead, if set, has the first folds choose the candidate that protects best within it.
	// The metrics then describe that one, on the other folds.
	MaxOverhead *Budget

	// LabelsOptional gives traces without any label their overheads, where they are otherwise refused.
	LabelsOptional bool

	Protocol
	Model *extractor.Model
	extractor.Options
	NoTuning bool
	// Passes, if set, gives Epochs in another unit: the traces that a network goes through in all, rounded up to whole epochs.
	Passes int

	Seed uint64
	// Progress returns the callback for a step of the work. It may be nil.
	Progress func(step string) func(done, total int)
}

// Defend measures what defenses cost, and what they buy against an attacker that knows of them. It runs [Benchmark] on the
// traces as they are, and on the same folds under each candidate. Traces too few to attack still get their overheads.
func Defend(ctx context.Context, data *trace.Dataset, options DefendOptions) (*result.Result, error) {
	o, err := BenchmarkOptions{
		Protocol: options.Protocol, Model: options.Model, Options: options.Options, NoTuning: options.NoTuning, Seed: options.Seed,
	}.internal()
	if err != nil {
		return nil, err
	}
	if n := len(data.Traces); options.Passes > 0 && n > 0 {
		o.Config.Epochs = 1 + (options.Passes-1)/n
	}
	if options.Progress != nil {
		o.Progress = options.Progress("Training and testing")
	}
	var candidates []benchmark.Candidate
	for _, c := range options.Candidates {
		candidates = append(candidates, benchmark.Candidate(c))
	}
	comparison, err := benchmark.Defend(ctx, data, candidates, (*benchmark.Budget)(options.MaxOverhead), o)
	if err != nil {
		return nil, err
	}
	if errors.Is(comparison.TooFew, visit.ErrNoLabels) && !options.LabelsOptional {
		return nil, comparison.TooFew
	}
	return narrate.Defend(comparison), nil
}
