package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/fingerprint"
)

type fewShotFlags struct {
	in         traceFlags
	model      modelFlags
	embeddings embeddingsFlag
	options    fingerprint.FewShotOptions
}

func newTracesFewShot() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fewshot PATH...",
		Short: "Measure how few visits it takes to learn a site, in a closed world",
		Long: `Enroll each site from a few of its traces, and give each of the others the site
with the nearest mean vector. Where a site has several pages, it is enrolled and
tested on different ones. Unmonitored traces play no part.`,
		Example: `  telltale traces fewshot traces/
  telltale traces fewshot traces/ --shots 1,2,5,10 --figures figures`,
		Args: needPaths,
	}
	var f fewShotFlags
	f.in.register(cmd)
	f.model.register(cmd)
	f.embeddings.register(cmd)
	cmd.Flags().IntSliceVar(&f.options.Shots, "shots", []int{1, 5, 20}, "the `NUMBERS` of traces to enroll for each site")
	cmd.Flags().BoolVar(&f.options.SkipRepeats, "skip-repeats", false, "score each direction sequence only once")
	return reporting(cmd, f.run)
}

func (f *fewShotFlags) run(ctx context.Context, j *job) (*result.Result, error) {
	if least := slices.Min(f.options.Shots); least < 1 {
		return nil, usagef("--shots takes numbers from 1 up, not %d", least)
	}
	data, err := f.in.read(ctx, j, j.args)
	if err != nil {
		return nil, err
	}
	f.options.Seed, f.options.Progress = j.seed, j.progress("Embedding")
	r, err := f.score(ctx, data)
	if err != nil {
		return nil, err
	}
	f.in.record(r, data)
	f.embeddings.record(r)
	return r, nil
}

func (f *fewShotFlags) score(ctx context.Context, data *trace.Dataset) (*result.Result, error) {
	experiment := func(m fingerprint.Model) (*result.Result, error) {
		f.options.Model = m
		return fingerprint.FewShot(ctx, data, f.options)
	}
	if f.embeddings == "" {
		return f.model.with(data.Traces, experiment)
	}
	given, err := f.embeddings.read(ctx)
	if err != nil {
		return nil, err
	}
	return experiment(given)
}
