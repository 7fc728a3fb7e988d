package lab

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/proxy"

	"github.com/telltale-privacy/telltale/internal/torctl"
)

const (
	commandTimeout = 2 * time.Minute
	// enoughDirectory is how far a client that builds no circuits of its own gets in bootstrapping, in percent.
	enoughDirectory = 75
)

// A torClient steers the client's tor: it keeps one circuit at a time, and lets only streams to the site onto it.
type torClient struct {
	*layout
	conn    *torctl.Client
	version string

	mu      sync.Mutex
	circuit string            // the ID of the visit's circuit, or empty between visits
	status  map[string]string // the last status of each circuit, since the visit began
	streams map[string]bool   // the IDs of the streams that are open on the circuit
	lost    bool              // tor gave up on one of those streams
}

// connectClient returns once the client's tor knows the relays.
func connectClient(ctx context.Context, l *layout, fail func(error)) (*torClient, error) {
	conn, err := net.Dial("tcp4", l.control)
	if err != nil {
		return nil, err
	}
	c := &torClient{layout: l, status: map[string]string{}, streams: map[string]bool{}}
	if c.conn, err = torctl.Connect(ctx, conn, c.handle); err != nil {
		return nil, err
	}
	go func() {
		<-c.conn.Done()
		time.Sleep(time.Second) // if tor has stopped, its exit status tells more
		fail(errors.New("the lab's client tor no longer answers; run the lab again"))
	}()
	if err := c.conn.Subscribe(ctx, "CIRC", "STREAM"); err != nil {
		return nil, err
	}
	version, _ := c.command("GETINFO version")
	c.version = torctl.Field(version, "version")
	return c, poll(ctx, slowPoll, func() bool {
		phase, _ := c.command("GETINFO status/bootstrap-phase")
		progress, _ := strconv.Atoi(torctl.Field(phase, "PROGRESS"))
		return progress >= enoughDirectory
	})
}

// command returns the first line of the reply. It takes no context, since one visit's timeout must not close the connection.
func (c *torClient) command(format string, args ...any) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()
	reply, err := c.conn.Command(ctx, fmt.Sprintf(format, args...))
	if err != nil {
		return "", err
	}
	return reply[0], nil
}

// handle follows the events "CIRC id status …" and "STREAM id status circuit target …".
func (c *torClient) handle(event torctl.Event) {
	body := string(event.Body)
	words := strings.Fields(body)
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case event.Name == "CIRC" && len(words) >= 2:
		c.status[words[0]] = words[1]
	case event.Name == "STREAM" && len(words) >= 4:
		c.handleStream(words[0], words[1], words[3], torctl.Field(body, "PURPOSE"))
	}
}

func (c *torClient) handleStream(id, status, target, purpose string) {
	send := func(format string, args ...any) { _, _ = c.command(format, args...) } // the stream may be gone already
	switch {
	case status == "NEW" && purpose == "USER" && target == c.site && c.circuit != "":
		c.streams[id] = true
		go send("ATTACHSTREAM %s %s", id, c.circuit)
	case status == "NEW" && purpose == "USER": // a link to the outside, which ends here
		go send("CLOSESTREAM %s 1", id)
	case status == "DETACHED" && c.streams[id]:
		c.lost = true
		go send("CLOSESTREAM %s 1", id)
	case status == "CLOSED":
		delete(c.streams, id)
	}
}

// openCircuit builds a circuit through the entry, the middle and the exit. Call closeCircuit even if it fails.
func (c *torClient) openCircuit(ctx context.Context) error {
	reply, err := c.command("EXTENDCIRCUIT 0 $%s,$%s,$%s purpose=controller",
		c.fingerprint[entryNode], c.fingerprint[middleNode], c.fingerprint[exitNode])
	if err != nil {
		return err
	}
	c.mu.Lock()
	c.circuit = strings.TrimPrefix(reply, "EXTENDED ")
	c.mu.Unlock()
	return c.await(ctx, func() bool { return c.status[c.circuit] == "BUILT" })
}

// awaitStreamsClosed also reports a circuit or a stream that broke during the visit.
func (c *torClient) awaitStreamsClosed(ctx context.Context) error {
	return c.await(ctx, func() bool { return len(c.streams) == 0 })
}

// await waits for done, which is called with the lock held, unless the circuit breaks first.
func (c *torClient) await(ctx context.Context, done func() bool) error {
	var broken error
	err := poll(ctx, quickPoll, func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		if status := c.status[c.circuit]; status == "FAILED" || status == "CLOSED" || c.lost {
			broken = errors.New("the circuit broke")
		}
		return broken != nil || done()
	})
	return errors.Join(broken, err)
}

// dialSite opens a stream to the site.
func (c *torClient) dialSite(ctx context.Context) (net.Conn, error) {
	dialer, err := proxy.SOCKS5("tcp4", c.socks, nil, nil)
	if err != nil {
		return nil, err
	}
	return dialer.(proxy.ContextDialer).DialContext(ctx, "tcp4", c.site)
}

func (c *torClient) closeCircuit() {
	c.mu.Lock()
	circuit := c.circuit
	c.circuit, c.lost = "", false
	clear(c.status)
	clear(c.streams)
	c.mu.Unlock()
	_, _ = c.command("CLOSECIRCUIT %s", circuit) // it may have closed by itself
}
