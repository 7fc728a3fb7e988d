package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/defense"
	"github.com/telltale-privacy/telltale/trace/fingerprint"
)

type defendFlags struct {
	in                 traceFlags
	model              modelFlags
	defenses, defended []string
	out                string
	options            fingerprint.DefendOptions
}

func newTracesDefend() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "defend PATH... --defense NAME",
		Short: "Measure what a padding defense costs, and what it buys",
		Long: `Simulate defenses on the traces, and attack them before and after. The attacker adapts: it
fine-tunes its model on half of the sites, and is scored on the others.

A defense is a name, then a preset and settings if you like, separated by colons:

  Name       Presets       Settings of the first preset, which is the default
  front      ft-1, ft-2    client=1700 proxy=1700 min-window=1s max-window=14s
  tamaraw    usual, fast   out=40ms in=12ms multiple=100
  regulator  heavy, light  rate=277 decay=0.94 threshold=3.55 budget=3550
                           ratio=3.95 cap=1.77s

With several defenses, the metrics describe the first, and a table and figures compare all.

For a defense of your own, give --defended a copy of the traces with the same file names, in which dummy cells
have the direction 888 or -888 (in Maybenot's format, sp or rp).`,
		Example: `  telltale traces defend traces/ --defense front --out defended.npz
  telltale traces defend traces/ --defense front,regulator:light,tamaraw:multiple=500 --html report.html
  telltale traces defend traces/ --defended maybenot-output/`,
		Args: needPaths,
	}
	var f defendFlags
	f.in.register(cmd)
	f.model.register(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&f.defenses, "defense", nil, "simulate the defense `NAME`: front, tamaraw or regulator; may be repeated")
	flags.StringArrayVar(&f.defended, "defended", nil, "compare the same visits as defended elsewhere, read from `PATH`; may be repeated")
	flags.StringVar(&f.out, "out", "", "write the defended traces to `PATH`: a .npz file, or a new folder of text files")
	flags.IntVar(&f.options.Passes, "passes", 0, "fine-tune each view for `N` passes (default 10 for each trace, at most 8000)")
	flags.BoolVar(&f.options.NoTuning, "no-tuning", false, "score all sites with the model as it is: quick, but it flatters a defense")
	exclusive(cmd, "passes", "no-tuning")
	_ = cmd.RegisterFlagCompletionFunc("defense",
		cobra.FixedCompletions([]string{"front", "tamaraw", "regulator"}, cobra.ShellCompDirectiveNoFileComp))
	return reporting(cmd, f.run)
}

func (f *defendFlags) run(ctx context.Context, j *job) (*result.Result, error) {
	if err := f.prepare(j); err != nil {
		return nil, err
	}
	data, err := f.in.read(ctx, j, j.args)
	if err != nil {
		return nil, err
	}
	for _, path := range f.defended {
		defended, err := f.in.readUncut(ctx, j, []string{path}) // or a defense would gain by delaying cells past the cut
		if err != nil {
			return nil, err
		}
		for _, warning := range defended.Warnings {
			data.Warnings = append(data.Warnings, path+": "+warning)
		}
		f.options.Candidates = append(f.options.Candidates, fingerprint.Candidate{Name: path, Traces: defended.Traces, Gaps: defended.Gaps})
	}
	r, err := fingerprint.Defend(ctx, data, f.options)
	if err != nil {
		return nil, err
	}
	f.in.record(r, data)
	r.Set("model", f.model.path)
	if f.out == "" {
		return r, nil
	}
	if data.Traces, err = defense.Apply(ctx, f.options.Candidates[0].Defense, data.Traces, j.seed); err != nil {
		return nil, err
	}
	return r, writeTraces(ctx, f.out, data)
}

// prepare checks the flags, and completes the options as far as that needs no traces.
func (f *defendFlags) prepare(j *job) (err error) {
	switch {
	case len(f.defenses)+len(f.defended) == 0:
		return usagef("name a defense with --defense front, tamaraw or regulator, or give defended traces with --defended")
	case f.out != "" && len(f.defenses) != 1:
		return usagef("--out saves the traces of one --defense, and there are %d", len(f.defenses))
	case j.cmd.Flags().Changed("passes") && f.options.Passes < 1:
		return usagef("--passes must be at least 1, not %d; --no-tuning turns fine-tuning off", f.options.Passes)
	}
	for _, name := range f.defenses {
		d, err := defense.Parse(name)
		if err != nil {
			return usagef("%w", err)
		}
		f.options.Candidates = append(f.options.Candidates, fingerprint.Candidate{Name: name, Defense: d})
	}
	if f.out != "" {
		if err := checkTracesOut(j, f.out); err != nil {
			return err
		}
	}
	f.options.Options, f.options.Seed, f.options.Progress = f.model.options, j.seed, j.progress
	f.options.Model, err = readModel(f.model.path)
	return err
}
