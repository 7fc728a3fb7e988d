package fingerprint

import (
	"fmt"
	"slices"
	"testing"

	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/extractor"
)

// BenchmarkDrift makes the table on drift in docs/traces.md. It reports accuracy, not speed.
func BenchmarkDrift(b *testing.B) {
	model, err := extractor.Builtin()
	if err != nil {
		b.Fatal(err)
	}
	for _, drift := range []float64{0, 1, 4, 16} {
		data := &trace.Dataset{Traces: slices.Collect(tracegen.World{Sites: 30, Noise: 2, Drift: drift}.Stream(3000, 7*day))}
		e, err := model.Open(extractor.Options{}, data.Traces)
		if err != nil {
			b.Fatal(err)
		}
		vectors, err := e.Embed(b.Context(), data.Traces, nil)
		if _ = e.Close(); err != nil {
			b.Fatal(err)
		}
		for _, halfLife := range []float64{0, 20, 5, 1} {
			b.Run(fmt.Sprintf("drift=%v/half-life=%v", drift, halfLife), func(b *testing.B) {
				for b.Loop() {
					r := must(b)(Audit(b.Context(), data, Options{Models: []Model{Given(vectors)}, HalfLife: halfLife, Seed: 1}))
					accuracy, _ := r.Metric("accuracy")
					b.ReportMetric(accuracy.Value, "accuracy")
					b.ReportMetric(accuracy.Low, "low")
					b.ReportMetric(accuracy.High, "high")
				}
			})
		}
	}
}
