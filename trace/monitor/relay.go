package monitor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/torctl"
)

const (
	retryEvery     = 200 * time.Millisecond
	handshakeLimit = 10 * time.Second
	drainLimit     = 2 * time.Second
)

// A relay is one control socket.
type relay struct {
	position, path string
	wait           time.Duration
	handle         func(torctl.Event)
	notice         func(string)
	reconnections  *atomic.Int64
}

// listen passes events on until ctx ends. Only a failure of the first connection is an error:
// after that, giving up would throw away all that has been learned.
func (r *relay) listen(ctx context.Context) error {
	c, err := r.connectFirst(ctx)
	if err == nil {
		r.notice(fmt.Sprintf("listening to the %s at %s", r.position, r.path))
		r.stayConnected(ctx, c)
	}
	if ended(ctx) {
		return nil
	}
	return r.explain(err)
}

func ended(ctx context.Context) bool { return ctx.Err() != nil }

// stayConnected returns when ctx ends.
func (r *relay) stayConnected(ctx context.Context, c *connection) {
	for {
		if c.follow(ctx); ended(ctx) {
			return
		}
		r.notice(fmt.Sprintf("lost the connection to the %s; keeping what was learned, and trying again", r.position))
		if c = r.reconnect(ctx); c == nil {
			return
		}
		r.reconnections.Add(1)
		r.notice(fmt.Sprintf("listening to the %s again", r.position))
	}
}

func (r *relay) connectFirst(ctx context.Context) (*connection, error) {
	patience := time.After(r.wait)
	for {
		c, err := r.connect(ctx)
		if err == nil || refused(err) {
			return c, err
		}
		select {
		case <-ctx.Done():
			return nil, err
		case <-patience:
			return nil, err
		case <-time.After(retryEvery):
		}
	}
}

// reconnect returns nil if ctx ends.
func (r *relay) reconnect(ctx context.Context) *connection {
	told := false
	for pause := retryEvery; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
		c, err := r.connect(ctx)
		if err == nil {
			return c
		}
		if refused(err) && !told {
			r.notice(r.explain(err).Error())
			told, pause = true, 25*retryEvery // each attempt leaves a line in the relay's log
		}
	}
}

// refused reports whether Tor itself said no.
func refused(err error) bool {
	return errors.Is(err, torctl.ErrUnknownEvent) || errors.Is(err, torctl.ErrAuthentication)
}

func (r *relay) explain(err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return hint.Wrap(fmt.Errorf("cannot reach the %s at %s (%w); check the relay's ControlSocket", r.position, r.path, op.Err),
			hint.WaitForRelay{})
	}
	if errors.Is(err, torctl.ErrUnknownEvent) {
		return hint.Wrap(fmt.Errorf("the tor at %s does not know the %s event, which only a measuring relay has", r.path, eventName),
			hint.UseLab{})
	}
	return fmt.Errorf("the %s at %s: %w", r.position, r.path, err)
}

// A connection is subscribed to a relay's events.
type connection struct {
	socket *net.UnixConn
	client *torctl.Client
}

func (r *relay) connect(ctx context.Context) (*connection, error) {
	socket, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: r.path, Net: "unix"})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, handshakeLimit, errors.New("no answer; check that this is a control socket"))
	defer cancel()
	client, err := torctl.Connect(ctx, socket, r.handle)
	if err != nil {
		return nil, err
	}
	if err := client.Subscribe(ctx, eventName); err != nil {
		client.Close()
		return nil, err
	}
	return &connection{socket, client}, nil
}

// follow returns when the connection or ctx ends. Events that the relay has already sent are still read.
func (c *connection) follow(ctx context.Context) {
	defer c.client.Close()
	select {
	case <-c.client.Done():
		return
	case <-ctx.Done():
	}
	_ = c.socket.CloseRead() // if it fails, the limit below holds
	select {
	case <-c.client.Done():
	case <-time.After(drainLimit):
	}
}
