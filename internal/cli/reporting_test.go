package cli

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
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
	cmd := &cobra.Command{Use: "audit", Args: needPaths}
	cmd.Flags().String("model", "", "")
	cmd.Flags().String("out", "", "")
	cmd.Flags().String("server", "", "")
	reporting(cmd, func(ctx context.Context, j *job) (*result.Result, error) {
		worked = true
		if j.args[0] == "damaged" {
			return nil, errors.Join(errors.New("bad \x1b[2J"), errors.New("worse"))
		}
		r := &result.Result{
			Finding: "Half are linked.", Warnings: []string{"few users"},
			Metrics: []result.Metric{{Name: "link_rate", Estimate: result.Proportion(5, 10)}, {Name: "link_f1", Estimate: result.Undefined()}},
			Figures: []result.Figure{{Name: "days"}}, Tables: []result.Table{{Name: "days"}},
		}
		if j.args[0] == "doubtful" {
			r.Inconclusive = "the names change hands"
		}
		return r, ctx.Err()
	}, always(metric.Set{{Name: "link_rate", Share: true}, {Name: "link_f1"}, {Name: "case_1"}, {Name: "accuracy"}}))
	root := group(&cobra.Command{Use: "telltale", SilenceErrors: true, SilenceUsage: true}, group(&cobra.Command{Use: "logs"}, cmd))
	var out, errs strings.Builder
	status = execute(ctx, root, strings.Fields("logs audit "+line), &out, &errs)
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
		{"in --fail-above link_rate=0.5,case_1=2", statusFailed, true, "cannot check the limit on case_1"},
		{"in --fail-above link_rate=0.8", statusDone, true, "telltale: warning: few users\n"},
		{"in --fail-above link_rate=0.7", statusFailed, true, "it is 0.5, but its interval reaches 0.763"},
		{"doubtful --fail-above link_rate=0.8", statusFailed, true, "the names change hands"},
		{"doubtful --fail-above link_rate=0.4", statusAboveLimit, true, "above the limit"},
		{"in --fail-above link_f1=1 --fail-above link_rate=0.4", statusAboveLimit, true, "link_rate is 0.5, above the limit of 0.4"},
		{"in --fail-above link_f1=1", statusFailed, true, "cannot check the limit on link_f1"},
		{"in --fail-above linkrate=1", statusUsage, false, `did you mean "link_rate"?`},
		{"in --fail-above risk=1", statusUsage, false, "choose from accuracy, "},
		{"in --fail-above link_rate=10", statusUsage, false, "write 10% as 0.1"},
		{"in --fail-above link_rate=NaN", statusUsage, false, "write it as NAME=VALUE"},
		{"in --html --json", statusUsage, false, "--html needs a value after it: --html FILE"},
		{"in --model none", statusFailed, false, "--model none does not exist"},
		{"", statusUsage, false, "name a file"},
		{"damaged --html x", statusFailed, true, `telltale: bad \x1b[2J; worse` + "\n"},
		{"in --html in", statusFailed, false, "among the inputs"},
		{"other --model in --html ./in", statusFailed, false, "among the inputs"},
		{"in --html none/x", statusFailed, false, "there is no folder none"},
		{"in --figures in", statusFailed, false, "cannot write in"},
		{"in --out x --html ./x", statusUsage, false, "name the same path"},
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
	if status, stdout, stderr, _ := runSample(ctx, "in"); status != statusFailed || stdout != "" || stderr != "telltale: interrupted\n" {
		t.Errorf("status %d, %q, %q", status, stdout, stderr)
	}
}

func TestAClosedPipeCostsNoReportAndOpensNoGate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no SIGPIPE")
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	reader.Close()
	cmd := exec.CommandContext(t.Context(), "telltale", "logs", "inspect", "-", "--html", "r.html", "--fail-above", "requests=0")
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.TempDir(), writer, writer
	cmd.Stdin = strings.NewReader("time,user,host\n2024-03-04 08:00:00,a,a.example\n")
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != statusAboveLimit {
		t.Errorf("got %v, want status %d", err, statusAboveLimit)
	}
	if _, err := os.Stat(filepath.Join(cmd.Dir, "r.html")); err != nil {
		t.Error(err)
	}
}

func TestReportsCanBeWrittenAgain(t *testing.T) {
	t.Chdir(t.TempDir())
	const line = "it's --server https://me:secret@host/a?key=secret --seed 7 --json --html r.html --figures f"
	for range 2 {
		status, stdout, stderr, _ := runSample(t.Context(), line)
		if want := `"telltale logs audit 'it'\\''s' --server https://host/a --seed 7"`; status != statusDone || !strings.Contains(stdout, want) {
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
