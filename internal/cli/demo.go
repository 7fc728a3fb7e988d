package cli

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/linkage"
	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/cli/traces"
	"github.com/telltale-privacy/telltale/internal/loggen"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/internal/output"
	"github.com/telltale-privacy/telltale/report"
	"github.com/telltale-privacy/telltale/result"
)

const syntheticData = "The data is synthetic: it is made up, so these figures say nothing about Tor or about real people."

// The metrics that the demo takes from its two audits.
var (
	demoTraceMetrics = metric.Set{metric.OnlineRecall, metric.OnlineBlindRecall}
	demoLogMetrics   = metric.Set{metric.ForcedLinkRate, metric.LinkRate, metric.ChanceLinkRate}
)

type demoFlags struct {
	out    string
	traces traces.Demo
}

func newDemo() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run both audits on synthetic data, and write their reports",
		Long: `Audit synthetic Tor traces and a synthetic proxy log, and write a report on each for the browser.
It shows what Telltale does. Its figures say nothing about Tor or about real people.`,
		Example: "  telltale demo\n  telltale demo --out reports",
		Args:    command.NoArgs,
	}
	var f demoFlags
	cmd.Flags().StringVar(&f.out, "out", "telltale-demo", "write traces.html and logs.html in `DIR`")
	f.traces.Register(cmd)
	var summarized metric.Set
	for prefix, set := range map[string]metric.Set{"traces_": demoTraceMetrics, "logs_": demoLogMetrics} {
		for _, m := range set {
			m.Name = prefix + m.Name
			summarized = append(summarized, m)
		}
	}
	return command.Reporting(cmd, f.run, command.Always(summarized))
}

func (f *demoFlags) run(ctx context.Context, j *command.Job) (*result.Result, error) {
	if err := output.CheckReusableFolder(f.out, j.Inputs()...); err != nil {
		return nil, err
	}
	ofTraces, err := f.traces.Audit(ctx, j)
	if err != nil {
		return nil, err
	}
	ofLogs, err := linkage.Audit(ctx, loggen.Office(60, 14, j.Seed).Log().Sessions(hostlog.Cut{}), linkage.Options{Seed: j.Seed})
	if err != nil {
		return nil, err
	}
	summary := &result.Result{
		Finding: "This is a demo on synthetic data.",
		Advice: fmt.Sprintf("Open %s and %s in a browser. Then run 'telltale traces audit PATH' or 'telltale logs audit PATH' on your own data.",
			filepath.Join(f.out, "traces.html"), filepath.Join(f.out, "logs.html")),
	}
	pages := map[string]func(io.Writer) error{}
	for _, audit := range []struct {
		name, label string
		*result.Result
		metrics metric.Set
	}{{"traces", "Tor traces", ofTraces, demoTraceMetrics}, {"logs", "Proxy log", ofLogs, demoLogMetrics}} {
		summarize(summary, audit.Result, audit.name, audit.label, audit.metrics)
		j.Stamp(audit.Result)
		audit.Command = audit.name + " audit, on synthetic data"
		audit.Warnings = append([]string{syntheticData}, audit.Warnings...)
		pages[audit.name+".html"] = func(w io.Writer) error { return report.HTML(w, audit.Result, j.Version()) }
	}
	return summary, output.Files(f.out, pages, j.Inputs()...)
}

// summarize adds the first sentence of an audit's finding to the summary, with some of its metrics.
func summarize(summary, audit *result.Result, name, label string, metrics metric.Set) {
	opening, _, _ := strings.Cut(audit.Finding, ". ")
	summary.Finding += " " + strings.TrimSuffix(opening, ".") + "."
	for _, declared := range metrics {
		m, _ := audit.Metric(declared.Name)
		m.Name, m.Baseline, m.Label = name+"_"+m.Name, name+"_"+m.Baseline, label+": "+m.Label
		summary.Metrics = append(summary.Metrics, m)
	}
}
