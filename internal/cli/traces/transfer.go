package traces

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/fingerprint"
)

type transferFlags struct {
	in          traceFlags
	attack      attackFlags
	exit, entry []string
	options     fingerprint.TransferOptions
}

func newTransfer() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "transfer --exit PATH --entry PATH",
		Short: "Measure what an attacker loses by learning at the exit and guessing at the entry",
		Long: withAttacks(`Take the same visits as seen at the exit and at the entry, paired by file name or
by row. Learn each site from half of its visits at one end, and test on the other
half at either end. Circuits that did not opt in are dropped.`),
		Example: `  telltale traces transfer --exit exit/ --entry entry/ --html transfer.html`,
		Args:    command.NoArgs,
	}
	var f transferFlags
	f.in.register(cmd)
	f.attack.register(cmd, false)
	cmd.Flags().StringArrayVar(&f.exit, "exit", nil, "the visits as seen at the exit, in `PATH`; may be repeated")
	cmd.Flags().StringArrayVar(&f.entry, "entry", nil, "the same visits as seen at the entry, in `PATH`; may be repeated")
	cmd.Flags().IntSliceVar(&f.options.SetSizes, "set-sizes", nil, "also score subsets of the sites, of these `SIZES` (default 2,5,10,25,...)")
	cmd.Flags().BoolVar(&f.options.NoShift, "no-shift", false, "never move exit cells to when the entry would see them; as in the paper")
	return command.Reporting(cmd, f.run, command.Always(metric.Transfer), command.Always(metric.Filtered))
}

func (f *transferFlags) run(ctx context.Context, j *command.Job) (*result.Result, error) {
	if len(f.exit) == 0 || len(f.entry) == 0 {
		return nil, command.Usagef("name both sides of the visits, with --exit and --entry")
	}
	if slices.ContainsFunc(f.options.SetSizes, func(size int) bool { return size < 2 }) {
		return nil, command.Usagef("--set-sizes takes numbers from 2 up")
	}
	f.attack.noteDevice(j)
	f.in.options.KeepOwnNames = true // the sides are paired by site, and other people's circuits are dropped
	exit, err := f.in.read(ctx, j, f.exit)
	if err != nil {
		return nil, err
	}
	entry, err := f.in.read(ctx, j, f.entry)
	if err != nil {
		return nil, err
	}
	r, err := f.attack.transfer(ctx, j, exit, entry, f.options)
	if err != nil {
		return nil, err
	}
	f.in.record(r, exit, entry)
	r.Set("exit", f.exit)
	r.Set("entry", f.entry)
	return r, nil
}

// transfer completes the options, and runs the experiment.
func (f *attackFlags) transfer(
	ctx context.Context, j *command.Job, exit, entry *trace.Dataset, o fingerprint.TransferOptions,
) (r *result.Result, err error) {
	o.Attack, o.IgnoreTimes, o.Seed, o.Progress = f.attack(j), f.ignoreTimes(), j.Seed, j.Progress("Attacking")
	defer f.close()
	if o.Model, err = f.open(ctx, slices.Concat(exit.Traces, entry.Traces)); err != nil {
		return nil, err
	}
	if r, err = fingerprint.Transfer(ctx, exit, entry, o); err == nil {
		f.record(r)
	}
	return r, err
}
