package lab

import (
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/telltale-privacy/telltale/internal/gwf"
	"github.com/telltale-privacy/telltale/internal/torctl"
	"github.com/telltale-privacy/telltale/trace"
)

func TestLateSubscriberMissesNothing(t *testing.T) {
	t.Chdir(t.TempDir()) // the path of a socket must be short
	s, err := openSockets("exit", "entry")
	if err != nil {
		t.Fatal(err)
	}
	publish := func(site string) {
		visit := trace.Trace{Site: site, Directions: []int8{trace.Outgoing}}
		s.publish(t.Context(), visit, visit)
	}
	publish("first")
	publish("second")

	var sites []string
	conn, err := net.Dial("unix", "exit")
	if err != nil {
		t.Fatal(err)
	}
	monitor, err := torctl.Connect(t.Context(), conn, func(e torctl.Event) {
		visit, _ := gwf.Parser{OptInOnly: true}.Parse(e.Body)
		sites = append(sites, visit.Site)
	})
	if err != nil || monitor.Subscribe(t.Context(), "GWF") != nil || s.exit.server.AwaitSubscriber(t.Context()) != nil {
		t.Fatal("cannot subscribe: ", err)
	}
	defer monitor.Close()
	if publish("third"); len(s.exit.waiting) != 1 {
		t.Errorf("the exit is %d visits behind, want 1", len(s.exit.waiting))
	}
	warnings := s.finish(t.Context())
	s.close()
	<-monitor.Done()
	if want := []string{"first", "second", "third"}; !slices.Equal(sites, want) {
		t.Errorf("got visits to %q, want %q", sites, want)
	}
	if len(warnings) != 1 || !strings.Contains(warnings[0], "nobody read 3 of the events on entry") {
		t.Errorf("got warnings %q, want one about the entry", warnings)
	}
	if left, _ := os.ReadDir("."); len(left) > 0 {
		t.Errorf("%s is left", left[0].Name())
	}
}

func TestOnlyDeadSocketsAreReplaced(t *testing.T) {
	t.Chdir(writeFolder(t, map[string]string{"file": "keep me"}))
	for _, path := range []string{"live", "dead"} {
		listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		if path == "dead" {
			listener.SetUnlinkOnClose(false)
			_ = listener.Close()
		}
	}
	for path, want := range map[string]bool{"file": false, "live": false, "dead": true} {
		s, err := openSockets(path, "")
		if s.close(); (err == nil) != want {
			t.Errorf("%s: got %v, want success: %t", path, err, want)
		}
	}
}
