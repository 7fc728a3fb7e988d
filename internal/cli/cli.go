// Package cli is Telltale's command line. It turns flags into library calls, and holds no logic of its own.
package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/output"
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
	return command.Execute(ctx, newRoot(), os.Args[1:], os.Stdout, os.Stderr)
}

// stopSignals returns the signals that ask a command to stop cleanly.
func stopSignals() []os.Signal {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // nohup ignores it, so that the work outlives its terminal
		signals = append(signals, syscall.SIGHUP)
	}
	return signals
}
