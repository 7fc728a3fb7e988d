package monitor_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/telltale-privacy/telltale/internal/gwf"
	"github.com/telltale-privacy/telltale/internal/torctl"
	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/trace/extractor"
	"github.com/telltale-privacy/telltale/trace/fingerprint"
	"github.com/telltale-privacy/telltale/trace/monitor"
)

// This follows an exit relay until it hangs up. To run until Ctrl-C, take the context from [os/signal.NotifyContext].
func ExampleRun() {
	socket := startRelay(300) // in place of a real relay's ControlSocket, such as /run/tor/control
	e := must(must(extractor.Builtin()).Open(extractor.Options{}, nil))
	defer e.Close()

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	r := must(monitor.Run(ctx, monitor.Config{
		Exit: socket,
		Options: fingerprint.Options{
			Models:    []fingerprint.Model{fingerprint.Using(e)},
			Monitored: fingerprint.Monitored{Top: 2},
		},
		Notice: func(message string) {
			if strings.HasPrefix(message, "lost the connection") {
				stop()
			}
		},
	}))
	counted, _ := r.Metric("counted_traces")
	scored, _ := r.Metric("traces")
	fmt.Printf("%v traces chose the sites, and %v were scored\n", counted.Value, scored.Value)
	// Output: 100 traces chose the sites, and 200 were scored
}

// startRelay returns the socket of a stand-in relay, which reports some synthetic circuits and then hangs up.
func startRelay(circuits int) (socket string) {
	dir := must(os.MkdirTemp("", "relay"))
	socket = filepath.Join(dir, "s")
	relay := must(torctl.Listen(socket, "GWF"))
	go func() {
		defer relay.Close()
		if err := relay.AwaitSubscriber(context.Background()); err != nil {
			log.Fatal(err)
		}
		_ = os.RemoveAll(dir) // the connection outlives it
		for t := range (tracegen.World{Sites: 10, Cells: 50}).Stream(circuits, time.Hour) {
			relay.Publish(context.Background(), gwf.Append(nil, t, 443))
		}
	}()
	return socket
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
