package traces

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/input"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/defense"
	"github.com/telltale-privacy/telltale/trace/fingerprint"
)

func init() {
	command.Say[hint.OwnDefense]("or give your own with --defended")
	command.Say[hint.LinkModel]("To count the delay that a real link adds, give --delay and --packets-per-second.")
}

type defendFlags struct {
	benchmarkFlags
	defenses, defended []string
	link               defense.Link
	maxOverhead        []float64
	out                string
	passes             int
	candidates         []fingerprint.Candidate
}

func newDefend() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "defend PATH... --defense NAME",
		Short: "Measure what a defense costs, and what it buys",
		Long: `Run "traces benchmark" before and after each defense, on the same folds. The attacks adapt: they train on defended traces.

A defense is a name, then a preset and settings if you like, separated by colons. A setting with several
values, as in front:client=500,1000,2000, gives a cost curve. The metrics describe the first defense.

` + defenseList() + `
For a defense of your own, give --defended one copy of each trace or several, named after it, in which dummy cells
have the direction 888 or -888 (in Maybenot's format, sp or rp).`,
		Example: `  telltale traces defend traces/ --defense front --out defended.npz
  telltale traces defend traces/ --defense front,regulator:light,tamaraw --attack all --figures figures
  telltale traces defend traces/ --defense front:client=500,1000,2000 --max-overhead 0.5
  telltale traces defend traces/ --defense maybenot:machines.def --delay 25ms
  telltale traces defend traces/ --defended mine=output/`,
		Args: command.NeedPaths,
	}
	var f defendFlags
	flags, names := cmd.Flags(), []string{}
	flags.SortFlags = false
	for _, k := range defense.Kinds() {
		names = append(names, k.Name)
	}
	flags.StringArrayVar(&f.defenses, "defense", nil, "simulate the defenses with these `NAMES`; may be repeated")
	flags.StringArrayVar(&f.defended, "defended", nil,
		"compare the same visits as defended elsewhere, read from `PATH`, or from NAME=PATH for a name in the report; may be repeated")
	flags.DurationVar(&f.link.Delay, "delay", defense.DefaultDelay,
		"simulate a link with this one-way delay; without this flag or the next, only maybenot has a link")
	flags.IntVar(&f.link.PacketsPerSecond, "packets-per-second", 0,
		"simulate a link that carries `N` cells a second each way (default: each trace's peak rate, but no less than is usual)")
	flags.Float64SliceVar(&f.maxOverhead, "max-overhead", nil,
		"choose the defense that protects best for at most this `SHARE` more data and time, or DATA,TIME for a limit on each")
	flags.StringVar(&f.out, "out", "", "write the defended traces to `PATH`: a .npz file, or a new folder of text files")
	f.register(cmd)
	flags.IntVar(&f.passes, "passes", 0, "set --epochs by the `N` traces that a network goes through in all")
	command.Exclusive(cmd, "passes", "epochs")
	command.Exclusive(cmd, "passes", "no-tuning")
	command.Exclusive(cmd, "defended", "test")
	command.Exclusive(cmd, "max-overhead", "test")
	command.Exclusive(cmd, "max-overhead", "first-fold")
	_ = cmd.RegisterFlagCompletionFunc("defense", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
	return command.Reporting(cmd, f.run, command.Always(metric.Defend), command.Always(metric.Filtered))
}

func defenseList() string {
	var list strings.Builder
	for _, k := range defense.Kinds() {
		lines := []string{k.Summary}
		if len(k.Presets) > 1 {
			lines = append(lines, "presets: "+strings.Join(k.Presets, " "))
		}
		if len(k.Settings) > 0 {
			lines = append(lines, command.Fill(strings.Join(k.Settings, " "), 60)...)
		}
		fmt.Fprintf(&list, "  %-15s%s\n", strings.TrimSuffix(k.Name+":"+k.Argument, ":"), strings.Join(lines, "\n"+strings.Repeat(" ", 17)))
	}
	return list.String()
}

func (f *defendFlags) run(ctx context.Context, j *command.Job) (*result.Result, error) {
	if err := f.check(ctx, j); err != nil {
		return nil, err
	}
	data, err := f.read(ctx, j)
	if err != nil {
		return nil, err
	}
	o := fingerprint.DefendOptions{
		Candidates: f.candidates, Protocol: f.options.Protocol, Model: f.options.Model, Options: f.options.Options,
		NoTuning: f.options.NoTuning, Passes: f.passes, Seed: j.Seed, Progress: j.Progress, LabelsOptional: f.out != "",
	}
	if n := len(f.maxOverhead); n > 0 {
		o.MaxOverhead = &fingerprint.Budget{Data: f.maxOverhead[0], Time: f.maxOverhead[n-1]}
	}
	r, err := fingerprint.Defend(ctx, data, o)
	if err != nil {
		return nil, err
	}
	if f.record(r, data); f.out == "" {
		return r, nil
	}
	if data.Traces, err = defense.Apply(ctx, f.candidates[0].Defense, data.Traces, j.Seed); err != nil {
		return nil, err
	}
	return r, writeTraces(ctx, f.out, data)
}

// read returns the originals, and adds the candidates of --defended.
func (f *defendFlags) read(ctx context.Context, j *command.Job) (data *trace.Dataset, err error) {
	if f.out == "" {
		data, err = f.in.read(ctx, j, j.Args)
	} else {
		data, err = f.in.readUnlabeled(ctx, j, j.Args)
	}
	if err != nil {
		return nil, err
	}
	kept, whole := meanCells(data)
	for _, value := range f.defended {
		name, path := nameAndPath(value)
		defended, err := f.in.readUncut(ctx, j, []string{path}) // or a defense would gain by delaying cells past the cut
		if err != nil {
			return nil, err
		}
		for _, warning := range defended.Warnings {
			data.Warnings = append(data.Warnings, name+": "+warning)
		}
		// Copies that are shorter than the whole originals were made after the cut, and a cut of under 1% hardly shows.
		copies, _ := meanCells(defended)
		uncut := copies >= whole && whole > 1.01*kept
		f.candidates = append(f.candidates, fingerprint.Candidate{Name: name, Traces: defended.Traces, Gaps: defended.Gaps, Uncut: uncut})
	}
	return data, f.readTest(ctx, j, data)
}

// meanCells returns the mean length of the traces, after and before the cut.
func meanCells(d *trace.Dataset) (kept, whole float64) {
	cells, n := 0, float64(len(d.Traces))
	for _, t := range d.Traces {
		cells += t.Len()
	}
	return float64(cells) / n, float64(cells+d.CutCells) / n
}

// nameAndPath takes NAME=PATH apart. A path that exists is its own name, whatever it holds.
func nameAndPath(value string) (name, path string) {
	if name, path, ok := strings.Cut(value, "="); ok && name != "" && command.IsMissing(value) {
		return name, path
	}
	return value, value
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// check goes through the flags, and lists the defenses to simulate.
func (f *defendFlags) check(ctx context.Context, j *command.Job) error {
	if err := f.parseDefenses(ctx, j); err != nil {
		return err
	}
	switch {
	case len(f.candidates)+len(f.defended) == 0:
		return command.Usagef("name a defense, as with --defense front, or give defended traces with --defended")
	case f.out != "" && len(f.candidates) != 1:
		return command.Usagef("--out saves the traces of one --defense, and there are %d", len(f.candidates))
	case j.Cmd.Flags().Changed("passes") && f.passes < 1:
		return command.Usagef("--passes must be at least 1, not %d; --no-tuning trains no network", f.passes)
	case len(f.maxOverhead) > 2 || slices.ContainsFunc(f.maxOverhead, func(share float64) bool { return !(share >= 0) }):
		return command.Usagef("--max-overhead takes a share such as 0.5 for 50%%, or one for data and one for time, such as 0.8,0.1")
	case f.maxOverhead != nil && f.options.Folds < 3:
		return command.Usagef("--max-overhead needs at least 3 folds: some to choose on, and others to confirm the choice")
	}
	inputs := slices.Clone(f.test)
	for _, value := range f.defended {
		_, path := nameAndPath(value)
		if inputs = append(inputs, path); command.IsMissing(path) {
			return fmt.Errorf("--defended %s does not exist; check the path", path)
		}
	}
	if f.out != "" {
		if err := checkTracesOut(j, f.out, inputs...); err != nil {
			return err
		}
	}
	return f.prepare(ctx, j)
}

func (f *defendFlags) parseDefenses(ctx context.Context, j *command.Job) error {
	linked := j.Cmd.Flags().Changed("delay") || j.Cmd.Flags().Changed("packets-per-second")
	if f.defenses == nil {
		if linked {
			return command.Usagef("--delay and --packets-per-second apply to a simulated --defense, and there is none")
		}
		return nil
	}
	named, err := input.Await(ctx, func() ([]defense.Named, error) { return defense.ParseList(f.defenses...) })
	if hint.Of(err) == (hint.DefenseFile{}) || ctx.Err() != nil {
		return cmp.Or(ctx.Err(), err)
	} else if i := slices.IndexFunc(f.defenses, isFile); err != nil && i >= 0 {
		return command.Usagef("%[1]s is a file and no defense; for Maybenot machines, write --defense maybenot:%[1]s", f.defenses[i])
	} else if err != nil {
		return command.Usagef("%w", err)
	}
	for _, n := range named {
		if linked {
			if n.Defense, err = f.link.Carry(n.Defense); err != nil {
				return command.Usagef("%w", err)
			}
		}
		if n.File != "" {
			if err := j.AddInput(n.File); err != nil {
				return err
			}
		}
		f.candidates = append(f.candidates, fingerprint.Candidate{Name: n.Name, Defense: n.Defense, Sweep: n.Sweep})
	}
	return nil
}
