package lab

import (
	"bufio"
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"time"
)

// latency is what a tap adds to each burst of data.
type latency struct{ Delay, Jitter time.Duration }

func (l latency) draw() time.Duration { return l.Delay + rand.N(l.Jitter+1) }

// roundTrip returns the longest that the taps hold up a cell to the exit and its answer.
func (l latency) roundTrip() time.Duration { return 6 * (l.Delay + l.Jitter) }

// taps carry every link between two nodes. Each node has an HTTP proxy of its own, so a tap knows
// who is at both ends of a link, whichever of them opened it. The proxies lead to the lab's relays only.
type taps struct {
	relays  [nodes]string
	latency latency
	*recorder
}

func newTaps(relays [nodes]string, l latency) *taps { return &taps{relays, l, new(recorder)} }

// listen starts the proxy of a node, and returns its address.
func (t *taps) listen(from node) (string, error) {
	listener, err := listenOnLoopback()
	if err != nil {
		return "", err
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go t.connect(from, conn)
		}
	}()
	return listener.Addr().String(), nil
}

const tunnelGranted = "HTTP/1.0 200 OK\r\n\r\n"

func (t *taps) connect(from node, near net.Conn) {
	defer near.Close()
	fromNear := bufio.NewReader(near)
	request, err := http.ReadRequest(fromNear)
	if err != nil {
		return
	}
	to := node(slices.Index(t.relays[:], request.Host))
	if to <= clientNode {
		return
	}
	far, err := net.Dial("tcp4", t.relays[to])
	if err != nil {
		return
	}
	if _, err := io.WriteString(near, tunnelGranted); err != nil {
		_ = far.Close()
		return
	}
	go t.carry(fromNear, far, t.newFlow(from, to))
	t.carry(far, near, t.newFlow(to, from))
}

// carry copies one direction of a link, late but unchanged and in order, and then closes dst.
func (t *taps) carry(src io.Reader, dst io.WriteCloser, f *flow) {
	defer dst.Close()
	type burst struct {
		data []byte
		due  time.Time
	}
	underway := make(chan burst, 4096)
	go func() {
		defer close(underway)
		buffer := make([]byte, 64<<10)
		for n, err := src.Read(buffer); err == nil; n, err = src.Read(buffer) {
			f.sent(buffer[:n])
			underway <- burst{bytes.Clone(buffer[:n]), time.Now().Add(t.latency.draw())}
		}
	}()
	for b := range underway {
		time.Sleep(time.Until(b.due))
		f.arrived(b.data)
		_, _ = dst.Write(b.data) // if dst is gone, the other direction ends and closes src
	}
}
