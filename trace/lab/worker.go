package lab

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
)

// workerVariable marks a process as a worker. Its value says which network the process is on.
const (
	workerVariable = "TELLTALE_LAB_WORKER"
	ownNetwork     = "own"
	hostNetwork    = "host"
)

// An isolation is one way to start the worker.
type isolation struct {
	network    string
	attributes *syscall.SysProcAttr
}

// init turns a copy of any program that imports this package into the worker. A call that every
// main function had to remember would, once forgotten, have the program start copies of itself.
func init() {
	if network := os.Getenv(workerVariable); network != "" {
		os.Exit(work(network == ownNetwork)) //nolint:forbidigo // this is the main function of the worker
	}
}

// work is the worker's main function.
func work(isolated bool) (status int) {
	// With this, a write to a dead supervisor is an error and not the end, so cleaning up goes on.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	// Some systems grant a namespace but no rights in it. The supervisor then tries the next way.
	var order workOrder
	if gob.NewDecoder(os.Stdin).Decode(&order) != nil || isolated && raiseLoopback() != nil {
		return 1
	}
	defer os.RemoveAll(order.Dir)
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		fail(errors.New("told to stop"))
	}()

	out := gob.NewEncoder(os.Stdout)
	tell := func(n news) { _ = out.Encode(n) } // a supervisor that is gone has closed our input too
	tell(news{})
	if err := carryOut(ctx, fail, order, isolated, tell); err != nil {
		tell(news{Fatal: err.Error()})
	}
	return 0
}

// carryOut runs the network and the crawl. Whatever breaks in the background ends ctx through fail.
func carryOut(ctx context.Context, fail context.CancelCauseFunc, order workOrder, isolated bool, tell func(news)) error {
	n := &network{workOrder: order, fail: fail}
	defer n.stop()
	err := n.start(ctx)
	if err == nil {
		tell(news{Ready: &networkReady{n.client.version, isolated}})
		err = n.crawl(ctx, tell)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx) // the rest only followed from it
	}
	return err
}
