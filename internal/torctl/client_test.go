package torctl

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func ignore(Event) {}

// shortDir returns a folder whose path leaves room for a socket's name.
func shortDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "ctl") //nolint:usetesting // the path of t.TempDir can be too long
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	return dir
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// connect waits for a socket to appear, and logs in.
func connect(t *testing.T, socket string, handle func(Event)) *Client {
	t.Helper()
	conn, err := net.Dial("unix", socket)
	for deadline := time.Now().Add(time.Minute); err != nil && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
		conn, err = net.Dial("unix", socket)
	}
	check(t, err)
	c, err := Connect(t.Context(), conn, handle)
	check(t, err)
	t.Cleanup(c.Close)
	return c
}

// scripted logs in to a server that gives the replies in turn, and returns the commands that it was sent.
func scripted(ctx context.Context, replies ...string) (commands []string, err error) {
	client, server := net.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		for in := bufio.NewScanner(server); in.Scan(); {
			if commands = append(commands, in.Text()); len(commands) <= len(replies) {
				_, _ = io.WriteString(server, replies[len(commands)-1]+"\r\n")
			}
		}
	}()
	c, err := Connect(ctx, client, ignore)
	if err == nil {
		c.Close()
	}
	<-done
	return commands, err
}

func TestAuthentication(t *testing.T) {
	cookie, other := filepath.Join(t.TempDir(), "cookie"), filepath.Join(t.TempDir(), "other")
	check(t, os.WriteFile(cookie, []byte(strings.Repeat("A", 32)), 0o600))
	check(t, os.WriteFile(other, []byte(strings.Repeat("A", 33)), 0o600))
	offer := func(methods, file string) string {
		return fmt.Sprintf("250-PROTOCOLINFO 1\r\n250-AUTH METHODS=%s COOKIEFILE=%q\r\n250 OK", methods, file)
	}
	tests := []struct {
		name        string
		replies     []string
		lastCommand string
		want        error
	}{
		{"plain cookie", []string{offer("COOKIE", cookie), "250 OK"}, "AUTHENTICATE " + strings.Repeat("41", 32), nil},
		{"wrong cookie", []string{offer("COOKIE", cookie), "515 Authentication failed"}, "AUTHENTICATE", ErrAuthentication},
		{"not a cookie", []string{offer("COOKIE", other)}, "PROTOCOLINFO", ErrAuthentication},
		{"no cookie file", []string{offer("COOKIE", cookie+"x")}, "PROTOCOLINFO", ErrAuthentication},
		{"password", []string{offer("HASHEDPASSWORD", "")}, "PROTOCOLINFO", ErrAuthentication},
		{
			"server without the cookie",
			[]string{offer("COOKIE,SAFECOOKIE", cookie), "250 AUTHCHALLENGE SERVERHASH=00 SERVERNONCE=00"},
			"AUTHCHALLENGE", ErrAuthentication,
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			commands, err := scripted(t.Context(), tt.replies...)
			if !errors.Is(err, tt.want) || !strings.HasPrefix(commands[len(commands)-1], tt.lastCommand) {
				t.Errorf("got %v after %q, want %v after %s", err, commands, tt.want, tt.lastCommand)
			}
		})
	}
}

func TestSilentServer(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := scripted(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func TestServer(t *testing.T) {
	socket := filepath.Join(shortDir(t), "control")
	s, err := Listen(socket, "GWF")
	check(t, err)
	defer s.Close()
	var sizes []int
	c := connect(t, socket, func(e Event) {
		if e.Malformed != (e.Name != "GWF") {
			t.Errorf("got an event named %q, malformed: %t", e.Name, e.Malformed)
		}
		sizes = append(sizes, len(e.Body))
	})
	if err := c.Subscribe(t.Context(), "CIRC"); !errors.Is(err, ErrUnknownEvent) {
		t.Errorf("subscribing to CIRC: got %v, want ErrUnknownEvent", err)
	}
	if n := s.Publish(t.Context(), []byte("unheard")); n != 0 {
		t.Errorf("%d subscribers before any subscribed", n)
	}
	check(t, c.Subscribe(t.Context(), "GWF"))
	check(t, s.AwaitSubscriber(t.Context()))
	for _, size := range []int{1, 150_000, 2 * maxMessage, 2} {
		s.Publish(t.Context(), make([]byte, size))
	}
	s.Close()
	<-c.Done()
	if want := []int{1, 150_000, 0, 2}; !slices.Equal(sizes, want) {
		t.Errorf("got events of %v bytes, want %v", sizes, want)
	}
	if _, err := c.Command(t.Context(), "QUIT"); !errors.Is(err, errClosed) {
		t.Errorf("a command after the end: got %v, want errClosed", err)
	}
	if _, err := os.Lstat(socket); err == nil {
		t.Error("the socket is left")
	}
}

func TestServerDropsStalledSubscriber(t *testing.T) {
	socket := filepath.Join(shortDir(t), "control")
	s, err := Listen(socket, "GWF")
	check(t, err)
	defer s.Close()
	c := connect(t, socket, func(Event) { <-t.Context().Done() })
	check(t, c.Subscribe(t.Context(), "GWF"))
	check(t, s.AwaitSubscriber(t.Context()))
	s.Publish(t.Context(), []byte("stalls the handler"))

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if n := s.Publish(ctx, make([]byte, 16<<20)); n != 0 {
		t.Errorf("delivered to %d subscribers that do not read", n)
	}
}

// lingering returns from writing SETEVENTS only when told to, as a goroutine that waits for a processor might.
type lingering struct {
	net.Conn
	until <-chan struct{}
}

func (l lingering) Write(p []byte) (int, error) {
	n, err := l.Conn.Write(p)
	if strings.HasPrefix(string(p), "SETEVENTS") {
		<-l.until
		time.Sleep(10 * time.Millisecond) // for whatever else the context's end sets off
	}
	return n, err
}

func TestEventsOutliveAContextThatEndsAfterTheReply(t *testing.T) {
	socket := filepath.Join(shortDir(t), "s")
	server, err := Listen(socket, "GWF")
	check(t, err)
	defer server.Close()
	conn, err := net.Dial("unix", socket)
	check(t, err)

	ctx, cancel := context.WithCancel(t.Context())
	events := 0
	c, err := Connect(ctx, lingering{conn, ctx.Done()}, func(Event) { events++; cancel() })
	check(t, err)
	go func() {
		if server.AwaitSubscriber(ctx) == nil {
			server.Publish(t.Context(), []byte("first"))
		}
	}()
	check(t, c.Subscribe(ctx, "GWF"))
	server.Publish(t.Context(), []byte("second"))
	server.Close()
	if <-c.Done(); events != 2 {
		t.Errorf("got %d events, want 2", events)
	}
}
