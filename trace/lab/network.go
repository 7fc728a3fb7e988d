package lab

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// stepTimeout bounds each step of the start. One takes seconds, but many times as long on a busy machine.
const stepTimeout = 3 * time.Minute

// A network is the tor processes, the taps between them and the web server behind the exit.
type network struct {
	workOrder
	layout
	fail context.CancelCauseFunc // ends the run, and with it every process

	taps      *taps
	server    *server
	client    *torClient
	processes sync.WaitGroup
}

// start returns once the network has carried a request. Call stop even if it fails.
// The network's goroutines and listeners end with the worker.
func (n *network) start(ctx context.Context) error {
	steps := []struct {
		doing string
		do    func(context.Context) error
	}{
		{"opening ports", n.listen},
		{"making keys", n.makeKeys},
		{"waiting for its relays to agree", n.startRelays},
		{"starting its client", n.startClient},
		{"trying its first request", n.warmUp},
	}
	for _, step := range steps {
		stuck := time.AfterFunc(stepTimeout, func() {
			n.fail(fmt.Errorf("the Tor network spent %s %s; try again when the machine is less busy", stepTimeout, step.doing))
		})
		err := step.do(ctx)
		stuck.Stop()
		if err != nil {
			return err
		}
	}
	return nil
}

func (n *network) stop() {
	n.fail(errors.New("the network was stopped"))
	n.processes.Wait()
}

// listen starts the web server and the taps, and finds free ports for tor.
func (n *network) listen(context.Context) (err error) {
	if n.server, n.site, err = startServer(); err != nil {
		return err
	}
	addresses := []*string{&n.relay[entryNode], &n.relay[middleNode], &n.relay[exitNode], &n.directory, &n.socks, &n.control}
	for _, address := range addresses {
		placeholder, err := listenOnLoopback()
		if err != nil {
			return err
		}
		defer placeholder.Close() // only when all are chosen, so that none is chosen twice
		*address = placeholder.Addr().String()
	}
	n.taps = newTaps(n.relay, n.Latency)
	for from := range nodes {
		if n.tap[from], err = n.taps.listen(from); err != nil {
			return err
		}
	}
	return nil
}

func listenOnLoopback() (net.Listener, error) { return net.Listen("tcp4", "127.0.0.1:0") }

func (n *network) startRelays(ctx context.Context) error {
	if err := n.startTor(ctx, middleNode); err != nil {
		return err
	}
	if err := poll(ctx, slowPoll, func() bool { return accepts(n.directory) }); err != nil {
		return err
	}
	if err := errors.Join(n.startTor(ctx, entryNode), n.startTor(ctx, exitNode)); err != nil {
		return err
	}
	// A client that fetches a consensus without all three relays waits a long time for the next.
	return poll(ctx, slowPoll, func() bool {
		consensus, _ := os.ReadFile(n.path(middleNode, "cached-consensus"))
		return bytes.Count(consensus, []byte("\nr ")) == 3
	})
}

func (n *network) startClient(ctx context.Context) (err error) {
	if err := n.startTor(ctx, clientNode); err != nil {
		return err
	}
	if err := poll(ctx, slowPoll, func() bool { return accepts(n.control) }); err != nil {
		return err
	}
	n.client, err = connectClient(ctx, &n.layout, n.fail)
	return err
}

// path returns the name of a file in a node's data directory.
func (n *network) path(of node, names ...string) string {
	return filepath.Join(n.Dir, of.String(), filepath.Join(names...))
}

func accepts(address string) bool {
	conn, err := net.Dial("tcp4", address)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

// How often to look at what is in another process, and at what is in memory.
const (
	slowPoll  = 100 * time.Millisecond
	quickPoll = 2 * time.Millisecond
)

// poll returns once done reports true, or with the reason for which ctx ended.
func poll(ctx context.Context, interval time.Duration, done func() bool) error {
	for !done() {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(interval):
		}
	}
	return nil
}
