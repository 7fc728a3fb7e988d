package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/internal/output"
	"github.com/telltale-privacy/telltale/report"
	"github.com/telltale-privacy/telltale/result"
)

// reportFlags are the flags of every command that has results.
type reportFlags struct {
	json    bool
	html    string
	figures string
	seed    uint64
	limits  limits
}

// reporting completes cmd with the function that does its work, and with the flags that say how to
// report the result. The context ends at Ctrl-C; a result that is returned after that is still reported.
func reporting(cmd *cobra.Command, work func(context.Context, *job) (*result.Result, error), metrics ...measured) *cobra.Command {
	defer section(cmd, reportSection)()
	f := reportFlags{limits: limits{metrics: metrics}}
	flags := cmd.Flags()
	flags.BoolVar(&f.json, "json", false, "print the result as one JSON document")
	flags.StringVar(&f.html, "html", "", "write a report for the browser to `FILE`")
	flags.StringVar(&f.figures, "figures", "", "write each figure as SVG, PDF and CSV, and each table as CSV and LaTeX, in `DIR`")
	flags.Uint64Var(&f.seed, "seed", 1, "seed every random choice, other than secrets, with `N`")
	flags.Var(&f.limits, "fail-above", "exit with status 3 if a metric is above its limit, as `NAME=VALUE`; may be repeated")
	completeValues(cmd)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error { return cmp.Or(checkFlags(cmd), f.limits.checkNames(cmd)) }

	return running(cmd, func(ctx context.Context, j *job) error {
		j.seed = f.seed
		if err := f.checkFiles(j); err != nil {
			return err
		}
		j.refresh = func(r *result.Result) error { return (&reportFlags{html: f.html}).writeFiles(j, j.stamp(r)) }
		r, err := work(ctx, j)
		if failure, ok := errors.AsType[*reportedError](err); ok {
			r = failure.result
		} else if err != nil {
			return err
		}
		j.stamp(r)
		reviewResult(j.cmd, r)
		if err := errors.Join(f.writeFiles(j, r), f.print(j, r), err); err != nil {
			return err
		}
		return f.limits.check(r)
	})
}

// reviewResult sees each result before it is reported. The tests replace it.
var reviewResult = func(*cobra.Command, *result.Result) {}

// commandName returns the words that name cmd, such as "logs audit".
func commandName(cmd *cobra.Command) string {
	return strings.TrimPrefix(cmd.CommandPath(), cmd.Root().Name()+" ")
}

// stamp records in r how it was asked for.
func (j *job) stamp(r *result.Result) *result.Result {
	r.Command = commandName(j.cmd)
	r.Set("seed", j.seed)
	r.Set("command_line", j.commandLine(r))
	j.wordHints(r)
	return r
}

func (f *reportFlags) print(j *job, r *result.Result) (err error) {
	j.meter.stop()
	out := j.cmd.OutOrStdout()
	if j.takesStdout() {
		out = j.cmd.ErrOrStderr()
	}
	if f.json {
		err = report.JSON(output.Interruptible(out), r, version())
	} else {
		width := terminalWidth(out)
		err = report.Terminal(output.Interruptible(out), r, report.Screen{Width: width, Color: width > 0 && wantsColor()})
	}
	for _, warning := range r.Warnings { // last, where they are seen
		j.notef("warning: %s", warning)
	}
	if errors.Is(err, syscall.EPIPE) { // a reader such as head has all that it wants
		return nil
	}
	return err
}

func wantsColor() bool {
	// The old console of Windows would print escape sequences as text. Terminals that know them set one of these.
	oldConsole := runtime.GOOS == "windows" && os.Getenv("WT_SESSION")+os.Getenv("TERM")+os.Getenv("TERM_PROGRAM") == ""
	return os.Getenv("NO_COLOR") == "" && !oldConsole
}

// A reportedError is a failure that comes with a result, which says how close the work came.
type reportedError struct {
	result *result.Result
	error
}
