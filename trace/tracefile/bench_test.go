package tracefile

import (
	"io"
	"strconv"
	"testing"

	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/trace"
)

func largeDataset() (d *trace.Dataset, cells int) {
	d = &trace.Dataset{Traces: tracegen.World{Sites: 50, Cells: 2000, Seed: 1}.Crawl(20, 0)}
	for i := range d.Traces {
		d.Traces[i].Site, cells = strconv.Itoa(i%50), cells+len(d.Traces[i].Directions)
	}
	return d, cells
}

func BenchmarkRead(b *testing.B) {
	d, cells := largeDataset()
	run := func(b *testing.B, f files, store func(files, testing.TB) string, cells int) {
		path, size := store(f, b), 0
		for _, content := range f {
			size += len(content)
		}
		b.SetBytes(int64(size))
		b.ReportAllocs()
		for b.Loop() {
			must(read(Options{}, path))
		}
		b.ReportMetric(float64(b.N*cells)/b.Elapsed().Seconds(), "cells/s")
	}
	for _, name := range Formats() {
		b.Run(name, func(b *testing.B) {
			traces, cells := d.Traces, cells
			if name == "pcap" { // a cell takes 600 bytes
				traces, cells = traces[:100], 0
				for _, t := range traces {
					cells += len(t.Directions)
				}
			}
			run(b, encoders[name](traces), files.save, cells)
		})
	}
	b.Run("wang.tar.zst", func(b *testing.B) { run(b, encoders["wang"](d.Traces), files.pack, cells) })
}

func BenchmarkWriteNPZ(b *testing.B) {
	d, cells := largeDataset()
	for b.Loop() {
		must(0, WriteNPZ(b.Context(), io.Discard, d))
	}
	b.ReportMetric(float64(b.N*cells)/b.Elapsed().Seconds(), "cells/s")
}
