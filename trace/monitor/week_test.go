package monitor

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/internal/gwf"
	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/trace/extractor"
	"github.com/telltale-privacy/telltale/trace/fingerprint"
)

const week = 7 * 24 * time.Hour

// In 3.9 million visits, exitWorld has about the paper's 671,000 sites. Its median trace has 25 cells, as at real exits.
var exitWorld = tracegen.World{Sites: 5_500_000, Skew: 1.05, Cells: 15}

// BenchmarkWeek compares the monitor with embedding alone. For the size of the paper's week:
//
//	go test ./trace/monitor -run '^$' -bench 'Week$' -benchtime 3900000x -timeout 0
func BenchmarkWeek(b *testing.B) {
	model, err := extractor.Builtin()
	if err != nil {
		b.Fatal(err)
	}
	e, err := model.Open(extractor.Options{Device: extractor.CPU}, nil)
	if err != nil {
		b.Fatal(err)
	}
	defer e.Close()

	sample := slices.Collect(exitWorld.Stream(min(b.N, 20_000), week))
	began := time.Now()
	if _, err := e.Embed(b.Context(), sample, nil); err != nil {
		b.Fatal(err)
	}
	embedRate := float64(len(sample)) / time.Since(began).Seconds()

	rate := sendWeek(b, fingerprint.Using(e))
	b.ReportMetric(embedRate, "embed-traces/s")
	b.ReportMetric(rate/embedRate, "of-embed")
}

// BenchmarkWeekWithoutModel measures all but the embedding, with random vectors. The list of those takes 24 bytes a trace.
func BenchmarkWeekWithoutModel(b *testing.B) {
	rng, pool := rand.New(rand.NewPCG(1, 1)), make([]float32, 1<<16)
	for i := range pool {
		pool[i] = float32(rng.NormFloat64())
	}
	const size = 128
	vectors := make([][]float32, b.N)
	for i := range vectors {
		vectors[i] = pool[rng.IntN(len(pool)-size):][:size]
	}
	sendWeek(b, fingerprint.Given(vectors))
}

// sendWeek sends b.N synthetic circuits through a socket to a monitor of the top 100 sites, as fast as it takes them
// without drops, and returns that rate. The relay runs in this process, so its work and memory count against the monitor.
func sendWeek(b *testing.B, model fingerprint.Model) float64 {
	const backlog = 5000
	config, q := using(model), newQueue(queueBytes)
	config.Exit, config.Options.Attack, config.Options.Monitored.Top = socketPath(b), "best", 100
	exit := listen(b, config.Exit, eventName)
	s := start(b, config, q)
	publish(b, exit)
	b.ResetTimer()
	var event []byte
	for t := range exitWorld.Stream(b.N, week) {
		for q.len() > backlog {
			time.Sleep(10 * time.Millisecond)
		}
		t.Private = true
		event = gwf.Append(event[:0], t, 443)
		exit.Publish(b.Context(), event)
	}
	s.hangUp(exit)
	r := s.stop()
	b.StopTimer()

	scored, _ := r.Metric("traces")
	counted, _ := r.Metric("counted_traces")
	if int(scored.Value+counted.Value) != b.N {
		b.Errorf("%v traces were scored and %v counted, of %d", scored.Value, counted.Value, b.N)
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	rate := float64(b.N) / b.Elapsed().Seconds()
	b.ReportMetric(rate, "traces/s")
	b.ReportMetric(float64(memory.Sys)/(1<<20), "peak-MiB")
	return rate
}
