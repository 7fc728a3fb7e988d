package monitor_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/extractor"
	"github.com/telltale-privacy/telltale/trace/fingerprint"
	"github.com/telltale-privacy/telltale/trace/monitor"
)

// This follows an exit relay until Ctrl-C.
func ExampleRun() {
	model, err := extractor.Builtin()
	if err != nil {
		log.Fatal(err)
	}
	e, err := model.Open(extractor.Options{}, nil)
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	r, err := monitor.Run(ctx, monitor.Config{
		Exit: "exit.sock",
		Options: fingerprint.Options{
			Models:    []fingerprint.Model{fingerprint.Using(e)},
			Monitored: fingerprint.Monitored{Top: 100},
		},
		Report: func(r *result.Result) { fmt.Println("so far:", r.Finding) },
	})
	stop()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(r.Finding)
}
