package traces

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/internal/npy"
	"github.com/telltale-privacy/telltale/internal/output"
	"github.com/telltale-privacy/telltale/result"
)

type embedFlags struct {
	in    traceFlags
	model modelFlags
	out   string
}

func newEmbed() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "embed PATH... --out FILE",
		Short: "Write each trace's vector to a NumPy file",
		Long: `Write each trace's vector to a .npy file: float32, a row for each trace, in input order.
One view gives the network's 64 outputs. Both give 128: the direction view's vector and then
the timing view's, each scaled to length 1. Compare vectors by cosine distance.`,
		Example: `  telltale traces embed traces/ --out vectors.npy
  telltale traces embed traces.npz --view direction --model model.safetensors --out vectors.npy`,
		Args: command.NeedPaths,
	}
	var f embedFlags
	f.in.register(cmd)
	f.model.register(cmd)
	cmd.Flags().StringVar(&f.out, "out", "", "write the vectors to `FILE`, in .npy format")
	return command.Reporting(cmd, f.run, command.Always(metric.TracesEmbed))
}

func (f *embedFlags) run(ctx context.Context, j *command.Job) (*result.Result, error) {
	if f.out == "" {
		return nil, command.MissingOut("vectors.npy")
	}
	if err := j.CheckFile(f.out); err != nil {
		return nil, err
	}
	data, err := f.in.readUnlabeled(ctx, j, j.Args)
	if err != nil {
		return nil, err
	}
	e, err := f.model.open(ctx, data.Traces)
	if err != nil {
		return nil, err
	}
	defer e.Close()
	vectors, err := e.Embed(ctx, data.Traces, j.Progress("Embedding"))
	if err != nil {
		return nil, err
	}
	r := &result.Result{Finding: fmt.Sprintf("Wrote a vector for each trace to %s, made on %s.", f.out, e.Device())}
	r.Metrics = []result.Metric{metric.EmbeddedTraces.Exactly(len(vectors)), metric.Dimensions.Exactly(e.Size())}
	f.in.record(r, data)
	f.model.record(r, e)
	return r, output.File(f.out, func(w io.Writer) error { return npy.WriteMatrix(w, vectors) })
}
