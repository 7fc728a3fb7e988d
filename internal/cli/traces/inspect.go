package traces

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/tracefile"
)

func init() {
	command.Word(func(j *command.Job, _ hint.AuditDataset) string {
		return "To see how well its sites can be told apart, run " + j.AdviseAnew("traces audit") + "."
	})
}

func newInspect() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect PATH...",
		Short: "Say what is in a dataset, and what looks wrong with it",
		Long: `Count the traces, sites and cells of a dataset, and point out what would distort an audit:
repeated direction sequences, stubs, very uneven classes, missing times, and a length or
duration that alone tells monitored from unmonitored traces.

A PATH is a file, a folder, an archive, or - for standard input. It may hold Wang-style text
files, .npz arrays, pickles, traces of Maybenot, circpad or WFDefProxy, GWF event logs, or
packet captures.`,
		Example: `  telltale traces inspect traces/
  telltale traces inspect OW.npz --unmonitored 95`,
		Args: command.NeedPaths,
	}
	var in traceFlags
	in.register(cmd)
	return command.Reporting(cmd, func(ctx context.Context, j *command.Job) (*result.Result, error) {
		options, err := in.readOptions(j)
		if err != nil {
			return nil, err
		}
		r, err := tracefile.Inspect(ctx, j.Args, options)
		if err != nil {
			return nil, err
		}
		in.record(r)
		return r, nil
	}, command.Always(metric.TracesInspect))
}
