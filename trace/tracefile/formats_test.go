package tracefile_test

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/internal/filegen"
	"github.com/telltale-privacy/telltale/internal/property"
	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/fingerprint"
	"github.com/telltale-privacy/telltale/trace/tracefile"
)

func write(t testing.TB, format string, traces []trace.Trace) string {
	path := filepath.Join(t.TempDir(), "set")
	if err := filegen.WriteTraces(t.Context(), format, path, traces); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t rapid.TB, path, format string) *trace.Dataset {
	d, err := tracefile.Read(context.Background(), []string{path}, tracefile.Options{Format: format})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestEveryFormatGivesTheSameCells(outer *testing.T) {
	property.Check(outer, func(t *rapid.T) {
		want := trace.Trace{Site: "0", Directions: rapid.SliceOfN(rapid.SampledFrom([]int8{1, -1}), 1, 40).Draw(t, "directions")}
		for range want.Directions { // in no order, and with ties
			want.Times = append(want.Times, time.Duration(rapid.IntRange(0, 100e6).Draw(t, "time"))*time.Microsecond)
		}
		want.Rebase()
		format := rapid.SampledFrom(tracefile.Formats()).Draw(t, "format")
		forced := format
		if format != "signed-times" || slices.Contains(want.Directions, trace.Incoming) { // or it is any list of numbers
			forced = rapid.SampledFrom([]string{"", format}).Draw(t, "forced")
		}
		got := read(t, write(outer, format, []trace.Trace{want}), forced).Traces[0]
		if got.Site != "0" || !slices.Equal(got.Directions, want.Directions) || format != "df" && !slices.Equal(got.Times, want.Times) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

// audit runs on a stand-in for an extractor: the share of outgoing cells in each stretch of a trace.
func audit(t *testing.T, d *trace.Dataset, seed uint64) string {
	var vectors [][]float32
	for _, c := range d.Traces {
		v := make([]float32, 16)
		for i, direction := range c.Directions {
			v[min(i/8, len(v)-1)] += float32(direction)
		}
		vectors = append(vectors, v)
	}
	r, err := fingerprint.Audit(t.Context(), d, fingerprint.Options{Models: []fingerprint.Model{fingerprint.Given(vectors)}, Seed: seed})
	if err != nil {
		t.Fatal(err)
	}
	var figures string
	for _, name := range []string{"traces", "accuracy", "generalized_precision", "generalized_recall", "best_generalized_f1"} {
		m, _ := r.Metric(name)
		figures += fmt.Sprintln(name, m.Estimate)
	}
	return figures
}

// The formats spell the sites differently, and have the traces in different orders.
func TestEveryFormatGivesTheSameAudit(t *testing.T) {
	for seed := range uint64(2) {
		traces := tracegen.World{Sites: 11, Cells: 200, Seed: seed}.Crawl(3, 0) // long enough to differ in directions alone
		want := audit(t, &trace.Dataset{Traces: traces}, seed)
		for _, format := range tracefile.Formats() {
			d := read(t, write(t, format, traces), "")
			d.Logged = false // events and captures also say when visits happened, which an audit follows
			for i := range d.Traces {
				d.Traces[i].Collected = time.Time{}
			}
			if got := audit(t, d, seed); got != want {
				t.Errorf("seed %d, %s: got\n%swant\n%s", seed, format, got, want)
			}
		}
	}
}

func largeDataset(visits int) (traces []trace.Trace, cells int) {
	traces = tracegen.World{Sites: 50, Cells: 2000, Seed: 1}.Crawl(visits, 0)
	for i := range traces {
		traces[i].Site, cells = strconv.Itoa(i%50), cells+len(traces[i].Directions)
	}
	return traces, cells
}

func BenchmarkRead(b *testing.B) {
	for _, format := range filegen.TraceFormats() {
		b.Run(format, func(b *testing.B) {
			visits := 20
			if strings.HasPrefix(format, "pcap") { // a cell takes 600 bytes
				visits = 2
			}
			traces, cells := largeDataset(visits)
			path, size := write(b, format, traces), int64(0)
			err := filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
				if err == nil && !info.IsDir() {
					size += info.Size()
				}
				return err
			})
			if err != nil {
				b.Fatal(err)
			}
			b.SetBytes(size)
			b.ReportAllocs()
			for b.Loop() {
				read(b, path, "")
			}
			b.ReportMetric(float64(b.N*cells)/b.Elapsed().Seconds(), "cells/s")
		})
	}
}

func BenchmarkWriteNPZ(b *testing.B) {
	traces, cells := largeDataset(20)
	for b.Loop() {
		if err := tracefile.WriteNPZ(b.Context(), io.Discard, &trace.Dataset{Traces: traces}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N*cells)/b.Elapsed().Seconds(), "cells/s")
}
