package traces

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/fingerprint"
)

// Demo is the demo's audit of traces, with the flags that choose its attack.
type Demo struct{ attack attackFlags }

// Register adds the flags to cmd.
func (f *Demo) Register(cmd *cobra.Command) { f.attack.register(cmd, false) }

// Audit runs the online audit on synthetic traces.
func (f *Demo) Audit(ctx context.Context, j *command.Job) (*result.Result, error) {
	data := &trace.Dataset{Traces: tracegen.World{Sites: 15, Cells: 300, Seed: j.Seed}.Crawl(30, 250)}
	defer f.attack.close()
	model, err := f.attack.open(ctx, data.Traces)
	if err != nil {
		return nil, err
	}
	r, err := fingerprint.Audit(ctx, data, fingerprint.Options{
		Attack: f.attack.attack(j), Models: []fingerprint.Model{model}, IgnoreTimes: f.attack.ignoreTimes(),
		Seed: j.Seed, Progress: j.Progress("Auditing"),
	})
	if err != nil {
		return nil, err
	}
	f.attack.record(r)
	return r, nil
}
