package fingerprint_test

import (
	"context"
	"fmt"
	"log"

	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/fingerprint"
)

// Real audits take their traces from package tracefile, and their model from [fingerprint.Using].
func ExampleAudit() {
	var data trace.Dataset
	var vectors [][]float32
	for i := range 60 {
		site := []string{"a.example", "b.example", ""}[i%3] // "" is unmonitored
		data.Traces = append(data.Traces, trace.Trace{Site: site, Directions: make([]int8, 1+i)})
		vectors = append(vectors, [][]float32{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}[i%3])
	}
	r, err := fingerprint.Audit(context.Background(), &data, fingerprint.Options{
		Models:    []fingerprint.Model{fingerprint.Given(vectors)},
		Threshold: 0.5,
	})
	if err != nil {
		log.Fatal(err)
	}
	recall, _ := r.Metric("generalized_recall")
	fmt.Printf("%.2f of %d: each site's first visit is missed\n", recall.Value, recall.N)
	// Output: 0.95 of 40: each site's first visit is missed
}
