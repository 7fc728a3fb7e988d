package command

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/result"
)

// runSample runs a command that reports a fixed result under the name of a real one, in the working folder.
func runSample(ctx context.Context, line string) (status int, stdout, stderr string, worked bool) {
	cmd := &cobra.Command{Use: "audit", Args: NeedPaths}
	cmd.Flags().String("model", "", "")
	cmd.Flags().String("out", "", "")
	cmd.Flags().String("server", "", "")
	Reporting(cmd, func(ctx context.Context, j *Job) (*result.Result, error) {
		worked = true
		if j.Args[0] == "damaged" {
			return nil, errors.Join(errors.New("bad \x1b[2J"), errors.New("worse"))
		}
		r := &result.Result{
			Finding: "Half are linked.", Warnings: []string{"few users"},
			Metrics: []result.Metric{{Name: "link_rate", Estimate: result.Proportion(5, 10)}, {Name: "link_f1", Estimate: result.Undefined()}},
			Figures: []result.Figure{{Name: "days"}}, Tables: []result.Table{{Name: "days"}},
		}
		if j.Args[0] == "doubtful" {
			r.Inconclusive = "the names change hands"
		}
		return r, ctx.Err()
	}, Always(metric.Set{{Name: "link_rate", Share: true}, {Name: "link_f1"}, {Name: "case_1"}, {Name: "accuracy"}}))
	root := Group(&cobra.Command{Use: "telltale", SilenceErrors: true, SilenceUsage: true}, Group(&cobra.Command{Use: "logs"}, cmd))
	var out, errs strings.Builder
	status = Execute(ctx, root, strings.Fields("logs audit "+line), &out, &errs)
	return status, out.String(), errs.String(), worked
}

func TestExitStatuses(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("in", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		line    string
		status  int
		worked  bool
		message string
	}{
		{"in --fail-above link_rate=0.5,case_1=2", StatusFailed, true, "cannot check the limit on case_1"},
		{"in --fail-above link_rate=0.8", StatusDone, true, "telltale: warning: few users\n"},
		{"in --fail-above link_rate=0.7", StatusFailed, true, "it is 0.5, but its interval reaches 0.763"},
		{"doubtful --fail-above link_rate=0.8", StatusFailed, true, "the names change hands"},
		{"doubtful --fail-above link_rate=0.4", StatusAboveLimit, true, "above the limit"},
		{"in --fail-above link_f1=1 --fail-above link_rate=0.4", StatusAboveLimit, true, "link_rate is 0.5, above the limit of 0.4"},
		{"in --fail-above link_f1=1", StatusFailed, true, "cannot check the limit on link_f1"},
		{"in --fail-above linkrate=1", StatusUsage, false, `did you mean "link_rate"?`},
		{"in --fail-above risk=1", StatusUsage, false, "choose from accuracy, "},
		{"in --fail-above link_rate=10", StatusUsage, false, "write 10% as 0.1"},
		{"in --fail-above link_rate=NaN", StatusUsage, false, "write it as NAME=VALUE"},
		{"in --html --json", StatusUsage, false, "--html needs a value after it: --html FILE"},
		{"in --model none", StatusFailed, false, "--model none does not exist"},
		{"", StatusUsage, false, "name a file"},
		{"damaged --html x", StatusFailed, true, `telltale: bad \x1b[2J; worse` + "\n"},
		{"in --html in", StatusFailed, false, "among the inputs"},
		{"other --model in --html ./in", StatusFailed, false, "among the inputs"},
		{"in --html none/x", StatusFailed, false, "there is no folder none"},
		{"in --figures in", StatusFailed, false, "cannot write in"},
		{"in --out x --html ./x", StatusUsage, false, "name the same path"},
	} {
		status, _, stderr, worked := runSample(t.Context(), c.line)
		if status != c.status || worked != c.worked || !strings.Contains(stderr, c.message) {
			t.Errorf("%s: status %d, work done: %v, %q; want %+v", c.line, status, worked, stderr, c)
		}
	}
	if left, _ := filepath.Glob("*"); !slices.Equal(left, []string{"in"}) {
		t.Errorf("failed runs left %v", left)
	}
}

func TestInterruptIsOneLine(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if status, stdout, stderr, _ := runSample(ctx, "in"); status != StatusFailed || stdout != "" || stderr != "telltale: interrupted\n" {
		t.Errorf("status %d, %q, %q", status, stdout, stderr)
	}
}

func TestReportsCanBeWrittenAgain(t *testing.T) {
	t.Chdir(t.TempDir())
	const line = "it's --server https://me:secret@host/a?key=secret --seed 7 --json --html r.html --figures f"
	for range 2 {
		status, stdout, stderr, _ := runSample(t.Context(), line)
		if want := `"telltale logs audit 'it'\\''s' --server https://host/a --seed 7"`; status != StatusDone || !strings.Contains(stdout, want) {
			t.Fatalf("status %d, %s, %s; want %s", status, stdout, stderr, want)
		}
	}
	for name := range strings.FieldsSeq("r.html f/days.svg f/days.pdf f/days.csv f/table_days.csv f/table_days.tex f/metrics.csv") {
		if content, err := os.ReadFile(name); len(content) == 0 {
			t.Errorf("%s is empty or missing: %v", name, err)
		}
	}
}

func TestProgress(t *testing.T) {
	now := time.Unix(100, 0)
	for want, s := range map[string]step{
		"Reading  1,200": {label: "Reading", done: 1200, heard: now},
		"Working":        {label: "Reading", done: 1200, heard: now.Add(-2 * quietFor)},
		"Training  ██████████░░░░░░░░░░  50%  50s left": {"Training", 40, 50, 100, now.Add(-10 * time.Second), now},
	} {
		var line strings.Builder
		if err := s.draw(&line, 80, now); err != nil || line.String() != want {
			t.Errorf("a terminal got %q, %v; want %q", line.String(), err, want)
		}
	}
}
