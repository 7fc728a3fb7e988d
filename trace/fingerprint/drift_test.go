package fingerprint

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/extractor"
	"github.com/telltale-privacy/telltale/trace/internal/cosine"
)

// wandering returns 200 visits to each of 30 sites. After each visit, a site's center takes a random step on a sphere.
func wandering(step float64) *cloud {
	const sites, radius = 30, 4
	c := world(1, sites, 1, 0, 0.9)
	for i := range 199 * sites {
		center := c.around(c.centers[site(i%sites)], step)
		cosine.Normalize(center, center)
		for k := range center {
			center[k] *= radius
		}
		c.centers[site(i%sites)] = center
		c.add(traceOf(site(i % sites)))
	}
	return c.logged(time.Second).private() // which spares the estimate of the lowest error
}

// With -v, this prints the table on drift in docs/trace-methods.md.
func TestBestHalfLifeShortensWithDrift(t *testing.T) {
	halfLives := []float64{0, 20, 5, 1}
	for _, want := range []struct{ step, halfLife float64 }{{0, 0}, {0.05, 20}, {0.2, 5}, {0.6, 1}} {
		c, row := wandering(want.step), fmt.Sprint("| ", want.step, " |")
		var accuracies []float64
		for _, halfLife := range halfLives {
			m, _ := c.audit(t, Options{HalfLife: halfLife}).Metric("accuracy")
			accuracies = append(accuracies, m.Value)
			row += fmt.Sprintf(" %.1f (%.1f–%.1f) |", 100*m.Value, 100*m.Low, 100*m.High)
		}
		t.Log(row)
		got := accuracies[slices.Index(halfLives, want.halfLife)]
		if got < slices.Max(accuracies)-0.005 || got < slices.Min(accuracies)+0.05 {
			t.Errorf("with steps of %v, a half-life of %v should be among the best: %v", want.step, want.halfLife, accuracies)
		}
	}
}

func TestWeightedMeanIsComparedWithThePlainOne(t *testing.T) {
	c := wandering(0.2)
	r := c.audit(t, Options{HalfLife: 5})
	want := []float64{value(r, "accuracy"), value(c.audit(t, Options{}), "accuracy")}
	if got := rates(t, r, "drift", "accuracy"); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// BenchmarkDrift tries half-lives on synthetic traces whose pages change, with the built-in model. It reports accuracy.
func BenchmarkDrift(b *testing.B) {
	model, err := extractor.Builtin()
	if err != nil {
		b.Fatal(err)
	}
	for _, drift := range []float64{0, 1, 4, 16} {
		data := &trace.Dataset{Traces: slices.Collect(tracegen.World{Sites: 30, Noise: 2, Drift: drift}.Stream(3000, 7*24*time.Hour))}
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
