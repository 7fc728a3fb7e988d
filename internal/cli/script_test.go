package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/result"
)

func TestMain(m *testing.M) {
	command.ReviewResult = review
	testscript.Main(m, map[string]func(){"telltale": func() { os.Exit(Main()) }})
}

// review fails whichever test runs a command whose metrics are not as it declares, or whose figure has an axis without a name.
func review(cmd *cobra.Command, r *result.Result) {
	for _, f := range r.Figures {
		if columns := f.NamedTable().Columns; columns[1].Name == "x" || columns[2].Name == "y" {
			panic(fmt.Sprintf("the CSV of the figure %s would have a column x or y; label its axes", f.Name))
		}
	}
	listed := command.MetricsOf(cmd)
	for _, m := range r.Metrics {
		kind, ok := listed[m.Name]
		if !ok || kind.Share && (m.Value > 1 || m.High > 1) || kind.Needs != "" && !cmd.Flags().Changed(kind.Needs) {
			panic(fmt.Sprintf("%s reports %s = %v; declare it so in package metric", r.Command, m.Name, m.Value))
		}
	}
}

// scriptCommands are what scripts can use beside testscript's own commands.
var scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string){
	"status": scriptStatus,
	"metric": scriptMetric,
}

// TestScripts runs the commands as users type them. In a script, $REPO is the root of the repository,
// and the condition [data] holds if $TELLTALE_DATA names the real datasets.
func TestScripts(t *testing.T) {
	testscript.Run(t, scriptParams(t, "testdata/script"))
}

func scriptParams(t *testing.T, dir string) testscript.Params {
	t.Helper()
	repo, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	data := os.Getenv("TELLTALE_DATA")
	return testscript.Params{
		Dir:                 dir,
		Cmds:                scriptCommands,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("REPO", repo)
			env.Setenv("TELLTALE_DATA", data)
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "data" {
				return false, errors.New("unknown condition")
			}
			return data != "", nil
		},
	}
}

// scriptStatus runs a program and checks its exit status: status 2 telltale --nonsense.
func scriptStatus(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N program args...")
	}
	status, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// scriptMetric checks a metric in the JSON on standard output: metric NAME VALUE|null, or metric NAME LOW HIGH.
func scriptMetric(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 || len(args) > 3 {
		ts.Fatalf("usage: metric NAME VALUE|null, or metric NAME LOW HIGH")
	}
	var document struct {
		Metrics map[string]struct{ Value *float64 }
	}
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &document))
	metric, ok := document.Metrics[args[0]]
	if !ok {
		ts.Fatalf("no metric %s", args[0])
	}
	if metric.Value == nil {
		if args[1] != "null" {
			ts.Fatalf("%s is null, want %v", args[0], args[1:])
		}
		return
	}
	low, errLow := strconv.ParseFloat(args[1], 64)
	high, errHigh := strconv.ParseFloat(args[len(args)-1], 64)
	if errLow != nil || errHigh != nil || *metric.Value < low || *metric.Value > high {
		ts.Fatalf("%s is %v, want %v", args[0], *metric.Value, args[1:])
	}
}
