package command

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

// A Job is one run of a command.
type Job struct {
	Cmd  *cobra.Command
	Args []string
	Seed uint64
	// Refresh writes a result so far to the --html file, if one was asked for.
	Refresh func(*result.Result) error

	result *result.Result // once there is one
	meter  *meter
	files  jobFiles
}

// Running completes cmd with the function that does its work. The context ends at Ctrl-C.
// A command that has results uses [Reporting] instead.
func Running(cmd *cobra.Command, work func(context.Context, *Job) error) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		j := &Job{Cmd: cmd, Args: args, meter: startMeter(cmd.Context(), cmd.ErrOrStderr())}
		defer j.meter.stop()
		return withStatus(cmd.Context(), j.explain(work(j.files.watch(cmd.Context()), j)))
	}
	return cmd
}

// Progress returns a callback that shows on a terminal how far a step has come, and the time left.
// It is cheap and safe for concurrent use. A total of 0 means that the total is not known.
func (j *Job) Progress(step string) func(done, total int) { return j.meter.step(step) }

// Notef prints a note on standard error at once. What belongs in a report goes in the result's warnings.
// In a pipe a note stays on one line, where a search can find it.
func (j *Job) Notef(format string, args ...any) {
	note := "telltale: " + prose.Printable(fmt.Sprintf(format, args...))
	if width := j.meter.width; width > 0 {
		note = strings.Join(Fill(note, min(width, widestText)-3), "\n  ")
	}
	j.meter.note(note)
}

// Version returns that of the program.
func (j *Job) Version() string { return j.Cmd.Root().Version }

// TerminalWidth returns the columns of w, or 0 if it is no terminal that can be drawn on.
func TerminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

// CollectOften keeps the peak of memory near what is in use. Traces are large and hold few pointers, so they are cheap to collect.
func CollectOften() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25)
	}
}
