package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/fingerprint"
)

type traceAuditFlags struct {
	in         traceFlags
	protocol   protocolFlags
	embeddings embeddingsFlag
	crawl      []string
}

func newTracesAudit() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit PATH...",
		Short: "Measure how well sites can be told from their traces",
		Long: `Run the online protocol of Cherubin, Jansen and Troncoso (2022). For each trace,
guess the site with the nearest mean vector, or "unmonitored" past a threshold;
score the guess against the trace's label; and only then learn from the trace.`,
		Example: `  telltale traces audit traces/ --html report.html
  telltale traces audit exit.log --monitored top:100 --set-sizes 1,5,25,100
  telltale traces audit traces.npz --embeddings vectors.npy --base-rate 0.01`,
		Args: needPaths,
	}
	var f traceAuditFlags
	f.in.register(cmd)
	f.protocol.register(cmd, fingerprint.Monitored{})
	f.embeddings.register(cmd)
	cmd.Flags().StringArrayVar(&f.crawl, "crawl", nil, "seed the means with the crawl in `PATH`, and compare with learning online only")
	exclusive(cmd, "embeddings", "crawl")
	return reporting(cmd, f.run)
}

func (f *traceAuditFlags) run(ctx context.Context, j *job) (*result.Result, error) {
	options, err := f.protocol.check(j)
	if err != nil {
		return nil, err
	}
	data, err := f.in.read(ctx, j, j.args)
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

	ownModel := f.embeddings == ""
	defer f.protocol.close()
	if options.Models, err = f.protocol.openModels(ownModel, slices.Concat(data.Traces, options.Crawl)); err != nil {
		return nil, err
	}
	if !ownModel {
		given, err := f.embeddings.read(ctx)
		if err != nil {
			return nil, err
		}
		options.Models = slices.Insert(options.Models, 0, given)
	}
	options.Pseudonym, options.Progress = f.in.key.Once, j.progress("Auditing")
	r, err := fingerprint.Audit(ctx, data, options)
	if err != nil {
		return nil, err
	}
	f.in.record(r, data)
	f.protocol.record(r, ownModel)
	f.embeddings.record(r)
	if len(f.crawl) > 0 {
		r.Set("crawl", f.crawl)
	}
	return r, nil
}
