package cpu

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/telltale-privacy/telltale/internal/nn/nntest"
)

type precision struct {
	product float64 // the error of one term
	limits  nntest.Limits
}

func precisionOf(k *kernels) precision {
	switch k.name {
	case "amx", "avx512-bf16", "go-bf16":
		return precision{0.02, nntest.BFloat16}
	case "avx512-vnni", "avx2-vnni", "avx2-int16":
		return precision{0.002, nntest.Int16}
	}
	return precision{2e-5, nntest.Float32}
}

func TestEngine(t *testing.T) {
	for _, k := range supported() {
		t.Run(k.name, func(t *testing.T) {
			if testing.Short() && k.name != fastest().name {
				t.Skip("only the fastest kernels in a short run")
			}
			if k.name == plain.name && fastest().name != plain.name && os.Getenv(switchName) != plain.name {
				t.Skip("slow, and equal to kernels that are tested here; " + switchName + "=go runs it")
			}
			t.Setenv(switchName, k.name)
			device, err := Open()
			if err != nil || !strings.Contains(device.Name(), k.name) {
				t.Fatalf("got %v and the error %v", device, err)
			}
			nntest.Run(t, device, precisionOf(&k).limits)
			nntest.RunLayers(t, Load, precisionOf(&k).limits)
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

// BenchmarkMultiply finds one core's limit: its factors stay in cache.
func BenchmarkMultiply(b *testing.B) {
	const rows, depth = 96, 512
	for _, k := range supported() {
		var a factors
		k.format(&a, slices.Repeat([]float32{1}, rows*depth/2+depth), depth, depth/2)
		p := product{
			c: make([]float32, rows*k.panel), cRow: k.panel, rows: rows, depth: a.depth, start: zeros[:],
			a: a.elements, aRow: a.stride, aStep: 1,
			b: slices.Repeat([]float32{1}, (a.depth+1)*k.panel), bStep: k.panel,
		}
		b.Run(k.name, func(b *testing.B) {
			for b.Loop() {
				k.multiplyFactors(p)
			}
			b.ReportMetric(float64(rows*depth*k.panel*b.N)/float64(b.Elapsed().Nanoseconds()), "G-multiply-adds/s")
		})
	}
}
