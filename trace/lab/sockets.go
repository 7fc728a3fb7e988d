package lab

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/telltale-privacy/telltale/internal/gwf"
	"github.com/telltale-privacy/telltale/internal/torctl"
	"github.com/telltale-privacy/telltale/trace"
)

// stallTimeout is how long a subscriber may leave an event unread, before it is hung up on.
const stallTimeout = 30 * time.Second

// sockets serves visits as the control sockets of an exit and an entry would.
type sockets struct{ exit, entry *socket }

// A socket serves one relay's traces. A nil socket serves nothing.
type socket struct {
	path    string
	server  *torctl.Server
	waiting []trace.Trace // not yet taken by any subscriber
}

func openSockets(exit, entry string) (s sockets, err error) {
	if s.exit, err = openSocket(exit); err != nil {
		return s, err
	}
	if s.entry, err = openSocket(entry); err != nil {
		s.close()
	}
	return s, err
}

func openSocket(path string) (*socket, error) {
	if path == "" {
		return nil, nil
	}
	removeIfDead(path)
	server, err := torctl.Listen(path, "GWF")
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("cannot make the socket %s: the path is in use; choose another", path)
	case err != nil:
		return nil, fmt.Errorf("cannot make a socket (%w); choose a path of under 100 bytes, in a folder that exists", err)
	}
	return &socket{path: path, server: server}, nil
}

// removeIfDead removes the socket that a killed run has left, and nothing else.
func removeIfDead(path string) {
	if info, err := os.Lstat(path); err != nil || info.Mode().Type() != fs.ModeSocket {
		return
	}
	conn, err := net.Dial("unix", path)
	if err == nil {
		_ = conn.Close()
	} else if errors.Is(err, syscall.ECONNREFUSED) {
		_ = os.Remove(path)
	}
}

// publish keeps the exit one visit behind the entry. Otherwise a monitor might learn a visit
// at the exit just before it is asked to recognize that very visit at the entry.
func (s sockets) publish(ctx context.Context, exit, entry trace.Trace) {
	s.exit.flush(ctx)
	s.exit.add(exit)
	s.entry.add(entry)
	s.entry.flush(ctx)
}

// finish serves what is left, and returns warnings about what nobody took.
func (s sockets) finish(ctx context.Context) (warnings []string) {
	for _, socket := range []*socket{s.entry, s.exit} {
		if left := socket.flush(ctx); left > 0 {
			warnings = append(warnings, fmt.Sprintf("nobody read %d of the events on %s", left, socket.path))
		}
	}
	return warnings
}

func (s sockets) close() {
	for _, socket := range []*socket{s.entry, s.exit} {
		if socket != nil {
			socket.server.Close()
		}
	}
}

func (s *socket) add(t trace.Trace) {
	if s != nil {
		s.waiting = append(s.waiting, t)
	}
}

// flush serves the waiting traces if there is a subscriber, and returns how many still wait.
func (s *socket) flush(ctx context.Context) (left int) {
	if s == nil {
		return 0
	}
	for len(s.waiting) > 0 && s.send(ctx, s.waiting[0]) {
		s.waiting = s.waiting[1:]
	}
	return len(s.waiting)
}

func (s *socket) send(ctx context.Context, t trace.Trace) bool {
	ctx, cancel := context.WithTimeout(ctx, stallTimeout)
	defer cancel()
	return s.server.Publish(ctx, gwf.Append(nil, t, 80)) > 0
}
