// Package command is what all of Telltale's commands share: running a job, reporting its result, limits, hints,
// the checks on paths, help, usage errors, progress and completion. It imports no command.
package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/internal/prose"
)

// The exit statuses, on which users' scripts rely.
const (
	StatusDone = iota
	StatusFailed
	StatusUsage
	StatusAboveLimit
)

// Execute runs the command that args name, says what went wrong if anything did, and returns the exit status.
func Execute(ctx context.Context, root *cobra.Command, args []string, stdout, stderr io.Writer) int {
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return StatusDone
	}
	status, message := StatusUsage, err.Error() // an error without a status is one of cobra's, about usage
	if exit, ok := errors.AsType[*exitError](err); ok {
		status = exit.status
	}
	if status == StatusUsage {
		message += fmt.Sprintf(" (see '%s --help')", cmd.CommandPath())
	}
	fmt.Fprintln(stderr, "telltale:", prose.Printable(strings.ReplaceAll(message, "\n", "; ")))
	return status
}

// An exitError is an error with the exit status that it calls for.
type exitError struct {
	status int
	error
}

func (e *exitError) Unwrap() error { return e.error }

// Usagef returns an error that blames the command line, and not the data.
func Usagef(format string, args ...any) error {
	return &exitError{StatusUsage, fmt.Errorf(format, args...)}
}

// withStatus marks an error that has no status yet as a failure.
func withStatus(ctx context.Context, err error) error {
	if _, ok := errors.AsType[*exitError](err); ok || err == nil {
		return err
	}
	if cause := context.Cause(ctx); cause != nil { // "context canceled" means nothing to a user
		err = errors.New(strings.NewReplacer(cause.Error(), "interrupted", ctx.Err().Error(), "interrupted").Replace(err.Error()))
	}
	return &exitError{StatusFailed, err}
}
