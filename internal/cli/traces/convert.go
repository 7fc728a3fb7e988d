package traces

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
)

func newConvert() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert PATH... --out PATH",
		Short: "Write traces as one .npz file, or as a folder of text files",
		Long: `Write traces as WFlib's .npz if --out ends in .npz, and otherwise as a new folder of
Wang-style text files. Every cell is kept, and so are times, packet sizes, labels, padding
marks and the order of the traces.`,
		Example: `  telltale traces convert traces/ --out traces.npz
  telltale traces convert OW.npz --unmonitored 95 --out text/`,
		Args: command.NeedPaths,
	}
	var in traceFlags
	in.options.BothSides, in.options.SingleVisits = true, true
	in.register(cmd)
	out := cmd.Flags().String("out", "", "write the traces to `PATH`: a .npz file, or a new folder of text files")
	return command.Reporting(cmd, func(ctx context.Context, j *command.Job) (*result.Result, error) {
		if *out == "" {
			return nil, command.MissingOut("traces.npz")
		}
		if err := checkTracesOut(j, *out); err != nil {
			return nil, err
		}
		d, err := in.read(ctx, j, j.Args)
		if err != nil {
			return nil, err
		}
		if err := writeTraces(ctx, *out, d); err != nil {
			return nil, err
		}
		r := &result.Result{Finding: fmt.Sprintf("Wrote the traces to %s.", *out)}
		r.Metrics = append(r.Metrics, metric.DatasetTraces.Exactly(len(d.Traces)))
		if d.Doubt != nil {
			hint.Warn(r, hint.Of(d.Doubt), "no command will score the copy: %v", d.Doubt)
		}
		if slices.ContainsFunc(d.Traces, func(t trace.Trace) bool { return t.Private }) {
			r.Warnf("circuits that did not opt in were written under pseudonyms and without their dates; guard the copy as you do the log")
		}
		in.record(r, d)
		return r, nil
	}, command.Always(metric.TracesConvert))
}
