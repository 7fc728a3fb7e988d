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
	summarized := metric.Set{
		{Name: "traces_" + metric.OnlineRecall.Name, Share: true}, {Name: "traces_" + metric.OnlineBlindRecall.Name, Share: true},
		{Name: "logs_link_rate", Share: true}, {Name: "logs_chance_link_rate", Share: true},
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
	}{{"traces", "Tor traces", traces}, {"logs", "Proxy log", logs}} {
		summarize(summary, audit.Result, audit.name, audit.label)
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

// summarize adds the first sentence of an audit's finding to the summary, with its first headline metric and the baseline of that.
func summarize(summary, audit *result.Result, name, label string) {
	opening, _, _ := strings.Cut(audit.Finding, ". ")
	summary.Finding += " " + strings.TrimSuffix(opening, ".") + "."
	add := func(m result.Metric) {
		m.Name, m.Baseline, m.Label = name+"_"+m.Name, name+"_"+m.Baseline, label+": "+m.Label
		summary.Metrics = append(summary.Metrics, m)
	}
	for _, m := range audit.Metrics {
		if baseline, ok := audit.Metric(m.Baseline); ok && m.Headline {
			add(m)
			add(baseline)
			return
		}
	}
}
