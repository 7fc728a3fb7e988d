package cpu

import (
	"slices"
	"strings"
	"testing"

	"github.com/telltale-privacy/telltale/internal/nn/nntest"
)

func TestEngine(t *testing.T) {
	for _, k := range supported() {
		t.Run(k.name, func(t *testing.T) {
			t.Setenv(switchName, k.name)
			device, err := Open()
			if err != nil || !strings.Contains(device.Name(), k.name) {
				t.Fatalf("got %v and the error %v", device, err)
			}
			limits := nntest.Float32
			if k.multiplyPairs != nil {
				limits = nntest.BFloat16
			}
			nntest.Run(t, device, limits)
		})
	}
}

func TestUnknownKernels(t *testing.T) {
	t.Setenv(switchName, "mmx")
	if _, err := Open(); err == nil || !strings.HasSuffix(err.Error(), plain.name) {
		t.Errorf("got %v, want an error that lists the choices", err)
	}
}

func TestMultiply(t *testing.T) {
	b := slices.Concat(slices.Repeat([]float32{1}, 64), slices.Repeat([]float32{10}, 64))
	got := make([]float32, 2*64)
	Multiply(got, []float32{1, 2, 3, 4}, b, 2, 2, 64)
	if want := slices.Concat(slices.Repeat([]float32{21}, 64), slices.Repeat([]float32{43}, 64)); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func BenchmarkEngine(b *testing.B) {
	for _, k := range supported() {
		b.Run(k.name, func(b *testing.B) { nntest.Benchmark(b, &k, 400) })
	}
}

// BenchmarkMultiply finds one core's limit: its factors stay in the nearest cache.
func BenchmarkMultiply(b *testing.B) {
	const rows, depth = 96, 128
	for _, k := range supported() {
		p := product{
			c: make([]float32, rows*k.panel), cRow: k.panel, rows: rows, depth: depth, start: zeros[:],
			a: slices.Repeat(one, rows*16+depth), aRow: 16, aStep: 1,
			b: slices.Repeat(one, depth*k.panel), bStep: k.panel,
		}
		kernel, work := k.multiply, rows*depth*k.panel
		if k.multiplyPairs != nil {
			kernel, work = k.multiplyPairs, 2*work
		}
		b.Run(k.name, func(b *testing.B) {
			for b.Loop() {
				kernel(p)
			}
			b.ReportMetric(float64(work*b.N)/float64(b.Elapsed().Nanoseconds()), "G-multiply-adds/s")
		})
	}
}
