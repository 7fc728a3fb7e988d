package traces

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/fingerprint"
)

type traceAuditFlags struct {
	in       traceFlags
	protocol protocolFlags
	crawl    []string
}

func newAudit() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit PATH...",
		Short: "Measure how well sites can be told from their traces",
		Long: withAttacks(`Run the online protocol of Cherubin, Jansen and Troncoso (2022). For each trace,
guess a site, or "unmonitored" past a threshold; score the guess against the
trace's label; and only then learn from the trace.`),
		Example: `  telltale traces audit traces/ --html report.html
  telltale traces audit traces/ --attack kfp
  telltale traces audit exit.log --monitored top:100 --set-sizes 1,5,25,100
  telltale traces audit traces.npz --embeddings vectors.npy --base-rate 0.01`,
		Args: command.NeedPaths,
	}
	var f traceAuditFlags
	f.in.register(cmd)
	f.protocol.register(cmd, fingerprint.Monitored{}, false)
	f.protocol.attack.embeddings.register(cmd)
	cmd.Flags().StringArrayVar(&f.crawl, "crawl", nil, "start the attacker from the crawl in `PATH`, and compare with learning online only")
	command.Exclusive(cmd, "embeddings", "crawl")
	return command.Reporting(cmd, f.run, protocolMetrics()...)
}

func (f *traceAuditFlags) run(ctx context.Context, j *command.Job) (*result.Result, error) {
	options, err := f.protocol.check(j)
	if err != nil {
		return nil, err
	}
	data, err := f.in.read(ctx, j, j.Args)
	if err != nil {
		return nil, err
	}
	if options.Monitored, err = f.protocol.monitored.sites(ctx, data.Logged); err != nil {
		return nil, err
	}
	if len(f.crawl) > 0 {
		crawl, err := f.in.read(ctx, j, f.crawl)
		if err != nil {
			return nil, err
		}
		options.Crawl, data.Warnings = crawl.Traces, append(data.Warnings, crawl.Warnings...)
	}

	defer f.protocol.attack.close()
	if options.Models, err = f.protocol.openModels(ctx, true, slices.Concat(data.Traces, options.Crawl)); err != nil {
		return nil, err
	}
	options.Pseudonym, options.Progress = f.in.key.Once, j.Progress("Auditing")
	r, err := fingerprint.Audit(ctx, data, options)
	if err != nil {
		return nil, err
	}
	f.in.record(r, data)
	f.protocol.record(r)
	if len(f.crawl) > 0 {
		r.Set("crawl", f.crawl)
	}
	return r, nil
}
