package defense_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/defense"
)

func Example() {
	visits := []trace.Trace{{
		Site:       "example.org",
		Directions: []int8{trace.Outgoing, trace.Incoming, trace.Incoming, trace.Incoming},
		Times:      []time.Duration{0, 95 * time.Millisecond, 98 * time.Millisecond, 100 * time.Millisecond},
	}}
	tamaraw, err := defense.Parse("tamaraw:multiple=10")
	if err != nil {
		log.Fatal(err)
	}
	defended, err := defense.Apply(context.Background(), tamaraw, visits, 1)
	if err != nil {
		log.Fatal(err)
	}
	cost := defense.Measure(visits, defended, 1)
	fmt.Printf("%.1f dummies for each real cell, %.0f%% more time\n", cost.Data.Value, 100*cost.Time.Value)
	// Output: 6.5 dummies for each real cell, 20% more time
}
