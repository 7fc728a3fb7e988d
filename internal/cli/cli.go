// Package cli is Telltale's command line. It turns flags into library calls, and holds no logic of its own.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/internal/output"
	"github.com/telltale-privacy/telltale/internal/prose"
)

// The exit statuses, on which users' scripts rely.
const (
	statusDone = iota
	statusFailed
	statusUsage
	statusAboveLimit
)

// Main runs the command that the process was started with, and returns its exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), stopSignals()...)
	defer stop()
	// A second Ctrl-C ends the process at once. A signal that comes twice over, as from timeout(1), is no second one.
	context.AfterFunc(ctx, func() { time.AfterFunc(300*time.Millisecond, stop) })
	defer context.AfterFunc(ctx, output.StopWaiting)()
	// A write to a closed pipe then fails, and does not end the process. Ctrl-C closes the pipe of "2>&1 | tee" too.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	cobra.EnableCommandSorting = false // help lists them in the order of use
	return execute(ctx, newRoot(), os.Args[1:], os.Stdout, os.Stderr)
}

// stopSignals returns the signals that ask a command to stop cleanly.
func stopSignals() []os.Signal {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // nohup ignores it, so that the work outlives its terminal
		signals = append(signals, syscall.SIGHUP)
	}
	return signals
}

func execute(ctx context.Context, root *cobra.Command, args []string, stdout, stderr io.Writer) int {
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return statusDone
	}
	status, message := statusUsage, err.Error() // an error without a status is one of cobra's, about usage
	if exit, ok := errors.AsType[*exitError](err); ok {
		status = exit.status
	}
	if status == statusUsage {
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

// usagef returns an error that blames the command line, and not the data.
func usagef(format string, args ...any) error {
	return &exitError{statusUsage, fmt.Errorf(format, args...)}
}

// withStatus marks an error that has no status yet as a failure.
func withStatus(ctx context.Context, err error) error {
	if _, ok := errors.AsType[*exitError](err); ok || err == nil {
		return err
	}
	if cause := context.Cause(ctx); cause != nil { // "context canceled" means nothing to a user
		err = errors.New(strings.NewReplacer(cause.Error(), "interrupted", ctx.Err().Error(), "interrupted").Replace(err.Error()))
	}
	return &exitError{statusFailed, err}
}
