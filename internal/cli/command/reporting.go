package command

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

// Reporting completes cmd with the function that does its work, and with the flags that say how to
// report the result. The context ends at Ctrl-C; a result that is returned after that is still reported.
func Reporting(cmd *cobra.Command, work func(context.Context, *Job) (*result.Result, error), metrics ...Measured) *cobra.Command {
	defer Section(cmd, reportSection)()
	f := reportFlags{limits: limits{metrics: metrics}}
	flags := cmd.Flags()
	flags.BoolVar(&f.json, "json", false, "print the result as one JSON document")
	flags.StringVar(&f.html, "html", "", "write a report for the browser to `FILE`")
	flags.StringVar(&f.figures, "figures", "", "write each figure as SVG, PDF and CSV, and each table as CSV and LaTeX, in `DIR`")
	flags.Uint64Var(&f.seed, "seed", 1, "seed every random choice, other than secrets, with `N`")
	flags.Var(&f.limits, "fail-above", "exit with status 3 if a metric is above its limit, as `NAME=VALUE`; may be repeated")
	completeValues(cmd)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error { return cmp.Or(checkFlags(cmd), f.limits.checkNames(cmd)) }

	return Running(cmd, func(ctx context.Context, j *Job) error {
		j.Seed = f.seed
		if err := f.checkFiles(j); err != nil {
			return err
		}
		j.Refresh = func(r *result.Result) error { return (&reportFlags{html: f.html}).writeFiles(j, j.Stamp(r)) }
		r, err := work(ctx, j)
		if failure, ok := errors.AsType[*reportedError](err); ok {
			r = failure.result
		} else if err != nil {
			return err
		}
		j.Stamp(r)
		ReviewResult(j.Cmd, r)
		if err := errors.Join(f.writeFiles(j, r), f.print(j, r), err); err != nil {
			return err
		}
		return f.limits.check(r)
	})
}

// ReviewResult sees each result before it is reported. The tests replace it.
var ReviewResult = func(*cobra.Command, *result.Result) {}

// commandName returns the words that name cmd, such as "logs audit".
func commandName(cmd *cobra.Command) string {
	return strings.TrimPrefix(cmd.CommandPath(), cmd.Root().Name()+" ")
}

// Stamp records in r how it was asked for.
func (j *Job) Stamp(r *result.Result) *result.Result {
	r.Command = commandName(j.Cmd)
	r.Set("seed", j.Seed)
	r.Set("command_line", j.CommandLine(r))
	j.WordHints(r)
	return r
}

func (f *reportFlags) print(j *Job, r *result.Result) (err error) {
	j.meter.stop()
	out := j.Cmd.OutOrStdout()
	if j.takesStdout() {
		out = j.Cmd.ErrOrStderr()
	}
	if f.json {
		err = report.JSON(output.Interruptible(out), r, j.Version())
	} else {
		width := TerminalWidth(out)
		err = report.Terminal(output.Interruptible(out), r, report.Screen{Width: width, Color: width > 0 && wantsColor()})
	}
	for _, warning := range r.Warnings { // last, where they are seen
		j.Notef("warning: %s", warning)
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

// WithResult returns a failure whose result is still reported.
func WithResult(r *result.Result, err error) error { return &reportedError{r, err} }
