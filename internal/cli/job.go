package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/telltale-privacy/telltale/internal/input"
	"github.com/telltale-privacy/telltale/internal/output"
	"github.com/telltale-privacy/telltale/report"
	"github.com/telltale-privacy/telltale/result"
)

// A job is one run of a command.
type job struct {
	cmd  *cobra.Command
	args []string
	seed uint64
	// refresh writes a result so far to the --html file, if one was asked for.
	refresh func(*result.Result) error

	meter *meter
}

// running completes cmd with the function that does its work. The context ends at Ctrl-C.
// A command that has results uses reporting instead.
func running(cmd *cobra.Command, work func(context.Context, *job) error) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		j := &job{cmd: cmd, args: args, meter: startMeter(cmd.Context(), cmd.ErrOrStderr())}
		defer j.meter.stop()
		return withStatus(cmd.Context(), work(cmd.Context(), j))
	}
	return cmd
}

// progress returns a callback that shows on a terminal how far a step has come, and the time left.
// It is cheap and safe for concurrent use. A total of 0 means that the total is not known.
func (j *job) progress(step string) func(done, total int) { return j.meter.step(step) }

// notef prints a note on standard error at once. What belongs in a report goes in the result's warnings.
// In a pipe a note stays on one line, where a search can find it.
func (j *job) notef(format string, args ...any) {
	note := "telltale: " + report.Printable(fmt.Sprintf(format, args...))
	if width := j.meter.width; width > 0 {
		note = strings.Join(fill(note, min(width, widestText)-3), "\n  ")
	}
	j.meter.println(note)
}

// checkFile returns an error if path cannot be written, or is one of the job's inputs.
// Call it before long work, and write the file with output.File.
func (j *job) checkFile(path string) error { return output.CheckFile(path, j.inputs()...) }

// outputFlags are the flags that name something to write.
var outputFlags = []string{"out", "html", "figures"}

// checkOutputsDiffer returns an error if one output would replace another.
func (j *job) checkOutputsDiffer() error {
	var seen []*pflag.Flag
	for _, name := range outputFlags {
		if !j.cmd.Flags().Changed(name) {
			continue
		}
		flag := j.cmd.Flags().Lookup(name)
		for _, other := range seen {
			if output.Same(flag.Value.String(), other.Value.String()) {
				return usagef("--%s and --%s name the same path; give each its own", other.Name, name)
			}
		}
		seen = append(seen, flag)
	}
	return nil
}

// inputFlags are the flags that name something which is read only after other inputs.
var inputFlags = []string{"model", "compare-model", "embeddings", "crawl", "defended", "entry"}

// checkInputsExist returns an error if one of the inputFlags names nothing, so that a slip costs no wait.
func (j *job) checkInputsExist() error {
	if slices.Contains(j.inputs(), input.Stdin) && term.IsTerminal(int(os.Stdin.Fd())) {
		return usagef("- reads standard input, but nothing is piped in; name a file, or pipe one to telltale")
	}
	for _, flag := range givenFlags(j.cmd) {
		if !slices.Contains(inputFlags, flag.Name) || placeholder(flag) == "SOCKET" {
			continue
		}
		for _, path := range flagValues(flag) {
			if path != builtinModel && isMissing(path) {
				return fmt.Errorf("--%s %s does not exist; check the path", flag.Name, path)
			}
		}
	}
	return nil
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return path != input.Stdin && errors.Is(err, fs.ErrNotExist)
}

// inputs returns every word of the command line that might name something to read.
func (j *job) inputs() []string {
	inputs := slices.Clone(j.args)
	j.cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains(outputFlags, flag.Name) {
			inputs = append(inputs, flagValues(flag)...)
		}
	})
	for _, word := range inputs {
		if _, path, ok := strings.Cut(word, "="); ok { // as in --site NAME=DIR
			inputs = append(inputs, path)
		}
	}
	return inputs
}

func flagValues(flag *pflag.Flag) []string {
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		return list.GetSlice()
	}
	return []string{flag.Value.String()}
}

// terminalWidth returns the columns of w, or 0 if it is no terminal that can be drawn on.
func terminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}
