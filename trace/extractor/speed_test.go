package extractor_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/extractor"
	"github.com/telltale-privacy/telltale/trace/tracefile"
)

// eachSpeedCase runs a benchmark on real traces, and on the same traces repeated until they fill
// all cells. scale is how much more work the device needs, to be timed well, than a small processor.
func eachSpeedCase(b *testing.B, run func(b *testing.B, traces []trace.Trace, options extractor.Options, scale int)) {
	dir := os.Getenv("TELLTALE_DATA")
	if dir == "" {
		b.Skip("set TELLTALE_DATA to the folder with wang14-test.tar.zst")
	}
	data, err := tracefile.Read(b.Context(), []string{filepath.Join(dir, "wang14-test.tar.zst")}, tracefile.Options{})
	if err != nil {
		b.Fatal(err)
	}
	var full []trace.Trace
	for _, t := range data.Traces {
		cells := slices.Repeat(t.Directions, nn.InputSize/len(t.Directions)+1)
		full = append(full, trace.Trace{Site: t.Site, Directions: cells[:nn.InputSize]})
	}
	for i, device := range []extractor.Device{extractor.CPU, extractor.CUDA} {
		options, scale := extractor.Options{View: extractor.Direction, Device: device}, 1+59*i
		b.Run(string(device)+"/real", func(b *testing.B) { run(b, data.Traces, options, scale) })
		b.Run(string(device)+"/full", func(b *testing.B) { run(b, full, options, scale) })
	}
}

func openOrSkip(b *testing.B, options extractor.Options) *extractor.Extractor {
	model, err := extractor.Builtin()
	if err != nil {
		b.Fatal(err)
	}
	e, err := model.Open(options, nil)
	if err != nil {
		b.Skip(err)
	}
	b.Cleanup(func() { _ = e.Close() })
	return e
}

// BenchmarkEmbed goes from traces in the host's memory to vectors there.
func BenchmarkEmbed(b *testing.B) {
	eachSpeedCase(b, func(b *testing.B, traces []trace.Trace, options extractor.Options, scale int) {
		e := openOrSkip(b, options)
		traces = slices.Repeat(traces, scale)
		for i := range traces {
			traces[i].Directions = slices.Clone(traces[i].Directions) // or they would all be in cache
		}
		for b.Loop() {
			if _, err := e.Embed(b.Context(), traces, nil); err != nil {
				b.Fatal(err)
			}
		}
		b.ReportMetric(float64(b.N*len(traces))/b.Elapsed().Seconds(), "traces/s")
	})
}

// BenchmarkTrain times whole runs, with sampling, jitter, mining, the loss and the optimizer.
func BenchmarkTrain(b *testing.B) {
	for _, recipe := range []extractor.Recipe{extractor.Fast, extractor.Paper} {
		b.Run(string(recipe), func(b *testing.B) {
			eachSpeedCase(b, func(b *testing.B, traces []trace.Trace, options extractor.Options, scale int) {
				openOrSkip(b, options)
				passes := 0
				for b.Loop() {
					_, summary, err := extractor.Train(b.Context(), traces, extractor.Training{Recipe: recipe, Options: options, Passes: 4000 * scale})
					if err != nil {
						b.Fatal(err)
					}
					passes += summary.Passes
				}
				b.ReportMetric(float64(passes)/b.Elapsed().Seconds(), "passes/s")
			})
		})
	}
}
