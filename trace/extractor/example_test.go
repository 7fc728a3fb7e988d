package extractor_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/extractor"
)

func Example() {
	traces := []trace.Trace{{
		Directions: []int8{trace.Outgoing, trace.Incoming, trace.Incoming},
		Times:      []time.Duration{0, 210 * time.Millisecond, 211 * time.Millisecond},
	}}
	model, err := extractor.Builtin()
	if err != nil {
		log.Fatal(err)
	}
	e, err := model.Open(extractor.Options{}, traces)
	if err != nil {
		log.Fatal(err)
	}
	vectors, err := e.Embed(context.Background(), traces, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(e.View(), len(vectors[0]), e.Close())
	// Output: both 128 <nil>
}
