package monitor

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/internal/gwf"
	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/trace/extractor"
	"github.com/telltale-privacy/telltale/trace/fingerprint"
)

// BenchmarkWeek sends made-up circuits through a socket to a monitor of the top 100 sites, as fast as it
// takes them without drops. At the size of the paper's week they go to about 671,000 sites:
//
//	go test ./trace/monitor -run '^$' -bench Week -benchtime 3900000x -timeout 0
//
// The relay runs in the same process, so its work and memory count against the monitor.
func BenchmarkWeek(b *testing.B) {
	const week, embedded, window = 7 * 24 * time.Hour, 50_000, 5000
	world := tracegen.World{Sites: 5_500_000, Skew: 1.05, Cells: 15} // a median of 25 cells, as at real exits
	model, err := extractor.Builtin()
	if err != nil {
		b.Fatal(err)
	}
	e, err := model.Open(extractor.Options{Device: extractor.CPU}, nil)
	if err != nil {
		b.Fatal(err)
	}
	defer e.Close()

	sample := slices.Collect(world.Stream(min(b.N, embedded), week))
	began := time.Now()
	if _, err := e.Embed(b.Context(), sample, nil); err != nil {
		b.Fatal(err)
	}
	embedRate := float64(len(sample)) / time.Since(began).Seconds()

	config, q := using(fingerprint.Using(e)), newQueue(queueBytes)
	config.Exit, config.Options.Monitored.Top = socketPath(b), 100
	exit := listen(b, config.Exit, eventName)
	s := start(b, config, q)
	publish(b, exit)
	b.ResetTimer()
	var event []byte
	for t := range world.Stream(b.N, week) {
		for q.len() > window {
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
	b.ReportMetric(embedRate, "embed-traces/s")
	b.ReportMetric(rate/embedRate, "of-embed")
	b.ReportMetric(float64(memory.Sys)/(1<<20), "peak-MiB")
}
