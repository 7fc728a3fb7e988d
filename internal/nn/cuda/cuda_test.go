//go:build cuda && linux

package cuda

import (
	"strings"
	"testing"

	"github.com/telltale-privacy/telltale/internal/nn/nntest"
)

func gpu(tb testing.TB) device {
	d, err := Open()
	if err != nil {
		tb.Skip("no GPU:", err)
	}
	return *d.(*device)
}

func TestEngine(t *testing.T) {
	d := gpu(t)
	nntest.Run(t, &d, nntest.BFloat16)
}

// With so little room, nearly every input is a piece of its own.
func TestEngineWithLittleMemory(t *testing.T) {
	d := gpu(t)
	d.mostRoom = 100_000
	nntest.Run(t, &d, nntest.BFloat16)
}

func TestMissingDriver(t *testing.T) {
	_, err := open("libcuda-that-is-not-there.so")
	if err == nil || !strings.HasPrefix(err.Error(), "NVIDIA's driver is missing") {
		t.Errorf("got %v, want what is missing", err)
	}
}

func BenchmarkEngine(b *testing.B) {
	d := gpu(b)
	nntest.Benchmark(b, &d, 50_000)
}
