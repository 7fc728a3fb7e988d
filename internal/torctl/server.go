package torctl

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
)

// A Server is the control socket of a stand-in relay that knows one event. It asks for no
// password: only its owner may open the socket. Its methods may be called concurrently.
type Server struct {
	event    string
	listener net.Listener
	serving  sync.WaitGroup

	mu          sync.Mutex
	controllers map[net.Conn]bool // true once subscribed; nil after Close
	subscribed  chan struct{}     // closed and replaced at each subscription
}

// Listen serves the named event on a new UNIX socket.
func Listen(path, event string) (*Server, error) {
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	s := &Server{event: event, listener: listener, controllers: map[net.Conn]bool{}, subscribed: make(chan struct{})}
	s.serving.Go(s.accept)
	return s, nil
}

func (s *Server) accept() {
	for {
		conn, err := s.listener.Accept()
		if err != nil {
			return
		}
		s.serving.Go(func() { s.serve(conn) })
	}
}

// serve answers one controller's commands. A net.Conn keeps each write whole, so replies and events never mix.
func (s *Server) serve(conn net.Conn) {
	defer s.hangUp(conn)
	if !s.setSubscribed(conn, false) {
		return
	}
	reply := func(text string) { _, _ = io.WriteString(conn, text+"\r\n") } // the next read fails too
	authenticated := false
	for commands := bufio.NewScanner(conn); commands.Scan(); {
		keyword, arguments, _ := strings.Cut(strings.ToUpper(commands.Text()), " ")
		events := strings.Fields(arguments)
		switch {
		case keyword == "PROTOCOLINFO":
			reply("250-PROTOCOLINFO 1\r\n250-AUTH METHODS=NULL\r\n250-VERSION Tor=\"0.4.8.0\"\r\n250 OK")
		case keyword == "AUTHENTICATE":
			authenticated = true
			reply("250 OK")
		case keyword == "QUIT":
			reply("250 closing connection")
			return
		case !authenticated:
			reply("514 Authentication required.")
			return
		case keyword != "SETEVENTS":
			reply("510 Unrecognized command")
		case slices.ContainsFunc(events, func(event string) bool { return event != s.event }):
			reply("552 Unrecognized event")
		default:
			reply("250 OK")
			s.setSubscribed(conn, len(events) > 0)
		}
	}
}

// setSubscribed reports false if the Server is closed.
func (s *Server) setSubscribed(conn net.Conn, subscribed bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.controllers == nil {
		return false
	}
	s.controllers[conn] = subscribed
	if subscribed {
		close(s.subscribed)
		s.subscribed = make(chan struct{})
	}
	return true
}

func (s *Server) hangUp(conn net.Conn) {
	_ = conn.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.controllers, conn)
}

// subscribers returns the subscribed controllers, and a channel that is closed when there is one more.
func (s *Server) subscribers() (conns []net.Conn, more <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for conn, subscribed := range s.controllers {
		if subscribed {
			conns = append(conns, conn)
		}
	}
	return conns, s.subscribed
}

// AwaitSubscriber returns once a controller is subscribed.
func (s *Server) AwaitSubscriber(ctx context.Context) error {
	for {
		conns, more := s.subscribers()
		if len(conns) > 0 {
			return nil
		}
		select {
		case <-more:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Publish sends "650 EVENT body" to each subscriber, and returns how many took it.
// It waits for a slow subscriber until ctx ends, and then hangs up on it.
func (s *Server) Publish(ctx context.Context, body []byte) (delivered int) {
	line := fmt.Appendf(nil, "%d %s %s\r\n", statusEvent, s.event, body)
	conns, _ := s.subscribers()
	for _, conn := range conns {
		stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
		if _, err := conn.Write(line); err == nil {
			delivered++
		}
		stop()
	}
	return delivered
}

// Close hangs up on every controller and removes the socket. What was published can still be read.
func (s *Server) Close() {
	_ = s.listener.Close()
	s.mu.Lock()
	for conn := range s.controllers {
		_ = conn.Close()
	}
	s.controllers = nil
	s.mu.Unlock()
	s.serving.Wait()
}
