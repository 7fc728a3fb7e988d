// Package torctl speaks Tor's control protocol (control-spec): a Client for the monitor and the lab,
// and a Server that stands in for a relay that emits one kind of event.
//
// No error of this package holds the text of an event, which may name a site that somebody visited.
package torctl

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
)

var (
	// ErrUnknownEvent means that Tor does not know an event that was asked for.
	ErrUnknownEvent = errors.New("tor does not know the event")
	// ErrAuthentication means that Tor was reached but cannot be logged in to. Trying again will not help.
	ErrAuthentication = errors.New("cannot authenticate to tor")
	// errClosed means that the connection has ended, from either side.
	errClosed = errors.New("the control connection is closed")
)

// An Event is an asynchronous message from Tor, such as "650 CIRC 3 BUILT".
type Event struct {
	Name string // "CIRC"
	Body []byte // "3 BUILT"; the Client reuses these bytes once the handler returns
	// Malformed marks an event that was too long or cut off, or a line that is not of the protocol.
	// Name and Body are then empty.
	Malformed bool
}

// A Client is an authenticated control connection. Its methods may be called concurrently.
type Client struct {
	conn    net.Conn
	turn    sync.Mutex    // held from sending a command until its reply
	replies chan message  // holds the one reply that may be due
	done    chan struct{} // closed by read, after its last call of the handler
}

// Connect authenticates over conn, which the Client then owns, and closes it on failure.
//
// The Client calls handle for each event, in order, on the goroutine that reads conn. While handle
// runs, events pile up in the relay, so it should be quick. It must not call the Client's methods.
func Connect(ctx context.Context, conn net.Conn, handle func(Event)) (*Client, error) {
	c := &Client{conn: conn, replies: make(chan message, 1), done: make(chan struct{})}
	go c.read(handle)
	if err := c.authenticate(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Client) read(handle func(Event)) {
	defer close(c.done)
	in := newReader(c.conn)
	for {
		m, err := in.next()
		switch {
		case err != nil:
			if m.cut {
				handle(Event{Malformed: true})
			}
			return
		case m.status == 0, m.status == statusEvent && m.cut:
			handle(Event{Malformed: true})
		case m.status == statusEvent:
			handle(parseEvent(m.text))
		default:
			m.text = bytes.Clone(m.text)
			select {
			case c.replies <- m:
			default: // nobody asked, and events must keep flowing
			}
		}
	}
}

func parseEvent(text []byte) Event {
	end := bytes.IndexAny(text, " \n")
	if end < 0 {
		return Event{Name: string(text)}
	}
	return Event{Name: string(text[:end]), Body: text[end+1:]}
}

// A refusal is a reply other than success.
type refusal struct {
	command string
	status  int
	text    string
}

func (r *refusal) Error() string {
	return fmt.Sprintf("tor answered %s with %d %.200q", r.command, r.status, r.text)
}

// Command sends a one-line command and returns the lines of its reply, without their status codes.
// If ctx ends first, the connection is closed, since the late reply would pass for the next command's.
func (c *Client) Command(ctx context.Context, command string) ([]string, error) {
	keyword, _, _ := strings.Cut(command, " ") // the rest may be a secret
	if strings.ContainsAny(command, "\r\n") {
		return nil, errors.New("a control command must be one line")
	}
	c.turn.Lock()
	defer c.turn.Unlock()

	m, ok := c.exchange(ctx, command)
	switch {
	case !ok && ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case !ok:
		return nil, errClosed
	case m.cut:
		return nil, fmt.Errorf("tor's answer to %s is longer than %d bytes", keyword, maxMessage)
	case m.status/100 != statusOK/100:
		return nil, &refusal{keyword, m.status, string(m.text)}
	}
	return strings.Split(string(m.text), "\n"), nil
}

// exchange leaves the connection open once the reply is in, even if ctx has ended since: events may follow the reply.
func (c *Client) exchange(ctx context.Context, command string) (reply message, ok bool) {
	stop := context.AfterFunc(ctx, func() {
		if len(c.replies) == 0 {
			_ = c.conn.Close()
		}
	})
	_, err := io.WriteString(c.conn, command+"\r\n")
	if stop(); err != nil {
		return message{}, false
	}
	select {
	case reply = <-c.replies:
		return reply, true
	case <-c.done:
	case <-ctx.Done():
	}
	select { // Tor answers, then hangs up, when it refuses a login
	case reply = <-c.replies:
		return reply, true
	default:
		_ = c.conn.Close()
		return message{}, false
	}
}

// Subscribe asks for the named events, in place of any earlier ones.
func (c *Client) Subscribe(ctx context.Context, events ...string) error {
	_, err := c.Command(ctx, strings.Join(append([]string{"SETEVENTS"}, events...), " "))
	if r, ok := errors.AsType[*refusal](err); ok && r.status == statusUnrecognized {
		return fmt.Errorf("%w %s", ErrUnknownEvent, strings.Join(events, " or "))
	}
	return err
}

// Done is closed once the connection has ended and the handler has seen its last event.
func (c *Client) Done() <-chan struct{} { return c.done }

// Close ends the connection and waits for the handler to return.
func (c *Client) Close() {
	_ = c.conn.Close()
	<-c.done
}
