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
	"github.com/telltale-privacy/telltale/internal/loggen"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/internal/output"
	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/report"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/fingerprint"
)

const syntheticData = "The data is synthetic: it is made up, so these figures say nothing about Tor or about real people."

// The metrics that the demo takes from its two audits.
var (
	demoTraceMetrics = metric.Set{metric.OnlineRecall, metric.OnlineBlindRecall}
	demoLogMetrics   = metric.Set{metric.ForcedLinkRate, metric.LinkRate, metric.ChanceLinkRate}
)

type demoFlags struct {
	out    string
	attack attackFlags
}

func newDemo() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run both audits on synthetic data, and write their reports",
		Long: `Audit synthetic Tor traces and a synthetic proxy log, and write a report on each for the browser.
It shows what Telltale does. Its figures say nothing about Tor or about real people.`,
		Example: "  telltale demo\n  telltale demo --out reports",
		Args:    noArgs,
	}
	var f demoFlags
	cmd.Flags().StringVar(&f.out, "out", "telltale-demo", "write traces.html and logs.html in `DIR`")
	f.attack.register(cmd, false)
	var summarized metric.Set
	for prefix, set := range map[string]metric.Set{"traces_": demoTraceMetrics, "logs_": demoLogMetrics} {
		for _, m := range set {
			m.Name = prefix + m.Name
			summarized = append(summarized, m)
		}
	}
	return reporting(cmd, f.run, always(summarized))
}

func (f *demoFlags) run(ctx context.Context, j *job) (*result.Result, error) {
	if err := output.CheckReusableFolder(f.out, j.inputs()...); err != nil {
		return nil, err
	}
	traces, err := f.auditTraces(ctx, j)
	if err != nil {
		return nil, err
	}
	logs, err := linkage.Audit(ctx, loggen.Office(60, 14, j.seed).Log().Sessions(hostlog.Cut{}), linkage.Options{Seed: j.seed})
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
	}{{"traces", "Tor traces", traces, demoTraceMetrics}, {"logs", "Proxy log", logs, demoLogMetrics}} {
		summarize(summary, audit.Result, audit.name, audit.label, audit.metrics)
		j.stamp(audit.Result)
		audit.Command = audit.name + " audit, on synthetic data"
		audit.Warnings = append([]string{syntheticData}, audit.Warnings...)
		pages[audit.name+".html"] = func(w io.Writer) error { return report.HTML(w, audit.Result, version()) }
	}
	return summary, output.Files(f.out, pages, j.inputs()...)
}

func (f *demoFlags) auditTraces(ctx context.Context, j *job) (*result.Result, error) {
	data := &trace.Dataset{Traces: tracegen.World{Sites: 15, Cells: 300, Seed: j.seed}.Crawl(30, 250)}
	defer f.attack.close()
	model, err := f.attack.open(ctx, data.Traces)
	if err != nil {
		return nil, err
	}
	r, err := fingerprint.Audit(ctx, data, fingerprint.Options{
		Attack: f.attack.attack(j), Models: []fingerprint.Model{model}, IgnoreTimes: f.attack.ignoreTimes(),
		Seed: j.seed, Progress: j.progress("Auditing"),
	})
	if err != nil {
		return nil, err
	}
	f.attack.record(r)
	return r, nil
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
