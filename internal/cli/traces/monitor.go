package traces

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/extractor"
	"github.com/telltale-privacy/telltale/trace/fingerprint"
	"github.com/telltale-privacy/telltale/trace/monitor"
)

func init() {
	command.Say[hint.WaitForRelay]("or wait for it with --wait")
	command.Say[hint.UseLab]("'telltale lab run' makes such events on a private network")
}

type monitorFlags struct {
	protocol protocolFlags
	config   monitor.Config
	training extractor.Training
}

// Monitor returns the command "monitor".
func Monitor() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "monitor --exit SOCKET [--entry SOCKET]",
		Short: "Run the online audit on a measuring relay's live circuits, and keep nothing",
		Long: `Listen to a measuring Tor relay's "650 GWF" events, and run the protocol of
'traces audit' on them: count sites to choose the monitored set, optionally
train an extractor, then guess, score and learn. Ctrl-C ends it with the result.

Domains become pseudonyms at once. Traces and models stay in memory, and the attack
keeps sums, never examples. At an entry, only circuits that opted in are looked at.
No flag changes that.`,
		Example: `  telltale monitor --exit /run/tor/control --html report.html
  telltale monitor --exit exit.sock --entry entry.sock --monitored sites.txt`,
		Args: command.NoArgs,
	}
	f := monitorFlags{training: extractor.Training{Recipe: extractor.Fast}}
	f.protocol.register(cmd, fingerprint.Monitored{Top: 100}, true)
	flags, c := cmd.Flags(), &f.config
	flags.StringVar(&c.Exit, "exit", "", "the exit relay's control `SOCKET`")
	flags.StringVar(&c.Entry, "entry", "", "an entry relay's control `SOCKET`, whose opt-in circuits are guessed with what the exit taught")
	flags.DurationVar(&c.Wait, "wait", 3*time.Second, "keep trying for the first connection for this `DURATION`")
	flags.DurationVar(&c.Cut, "cut", 0, cutUsage)
	flags.IntVar(&c.Batch, "batch", fingerprint.DefaultBatch, "update the figures every `N` traces")
	flags.BoolVar(&c.OptInCrawl, "opt-in-crawl", false, "let opt-in circuits at the exit teach the attacker, and do not score them")
	flags.IntSliceVar(&c.Training.PerSite, "train", nil, "first train an extractor on `N` traces of each site; 100,25 compares two")
	flags.Var((*stretchFlag)(&c.Training.For), "train-for", "collect traces for --train for at most `TRACES|DURATION` (default 24h)")
	flags.IntVar(&f.training.Passes, "passes", 0, "send `N` traces forward and back in --train (default: the recipe's)")
	command.ChoiceFlag(cmd, &f.training.Recipe, "recipe", "how --train trains", extractor.Fast, extractor.Paper)
	command.Exclusive(cmd, "train", "model")
	return command.Reporting(cmd, f.run, protocolMetrics(command.Always(metric.Monitor), command.OnlyWith("entry", metric.OnlineAtEntry))...)
}

func (f *monitorFlags) run(ctx context.Context, j *command.Job) (*result.Result, error) {
	config := f.config
	var err error
	if config.Options, err = f.protocol.check(j); err != nil {
		return nil, err
	}
	if config.Options.Monitored, err = f.protocol.monitored.sites(ctx, true); err != nil {
		return nil, err
	}
	if err := config.Check(); err != nil {
		return nil, command.Usagef("%w", err)
	}
	// NVIDIA's driver would cache its compiled kernels in a file, and the monitor writes none.
	if err := os.Setenv("CUDA_CACHE_DISABLE", "1"); err != nil {
		return nil, err
	}
	defer f.protocol.attack.close()
	if config.Options.Models, err = f.protocol.openModels(ctx, len(config.Training.PerSite) == 0, nil); err != nil {
		return nil, err
	}
	config.Training.Train = func(ctx context.Context, traces []trace.Trace) (fingerprint.Model, error) {
		return f.train(ctx, j, traces)
	}
	config.Notice = func(message string) { j.Notef("%s", message) }
	config.Report = func(r *result.Result) {
		f.protocol.record(r)
		showLive(j, r)
	}
	command.CollectOften()
	r, err := monitor.Run(ctx, config)
	if err != nil {
		return nil, err
	}
	f.protocol.record(r)
	return r, nil
}

func (f *monitorFlags) train(ctx context.Context, j *command.Job, traces []trace.Trace) (fingerprint.Model, error) {
	j.Notef("training an extractor on %d traces, in memory", len(traces))
	training := f.training
	training.Options, training.Seed, training.Progress = f.protocol.attack.model.options, j.Seed, j.Progress("Training")
	training.TracesPerSite = slices.Max(f.config.Training.PerSite)
	model, _, err := extractor.Train(ctx, traces, training)
	if err != nil {
		return fingerprint.Model{}, err
	}
	e, err := model.Open(training.Options, nil)
	if err != nil {
		return fingerprint.Model{}, err
	}
	return f.protocol.attack.use(e), nil
}

// showLive prints the finding so far, and refreshes the report if one was asked for.
func showLive(j *command.Job, r *result.Result) {
	traces, _ := r.Metric(metric.OnlineTraces.Name)
	dropped, _ := r.Metric(metric.MonitorDropped.Name)
	j.Notef("%.0f scored, %.0f dropped. %s", traces.Value, dropped.Value, r.Finding)
	if err := j.Refresh(r); err != nil {
		j.Notef("warning: cannot refresh the report: %v", err)
	}
}
