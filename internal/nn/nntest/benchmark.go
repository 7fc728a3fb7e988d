package nntest

import (
	"math/rand/v2"
	"testing"

	"github.com/telltale-privacy/telltale/internal/nn"
)

// Benchmark times a device on full inputs, on lengths spread as those of real page loads are,
// and on the short ones that most circuits at a relay have.
func Benchmark(b *testing.B, device nn.Device, embedded int) {
	const batch = 160
	for _, shape := range []struct {
		name       string
		meanLength float64 // before the cut to nn.InputSize
	}{{"short", 300}, {"real", 2100}, {"full", 1e15}} {
		rng, lengths := rand.New(rand.NewPCG(4, 4)), make([]int, max(embedded, batch))
		for i := range lengths {
			lengths[i] = int(min(rng.ExpFloat64()*shape.meanLength, nn.InputSize))
		}
		inputs, vectors := Inputs(nn.Signs, lengths...), make([]float32, len(lengths)*nn.VectorSize)
		run := func(name string, traces int, steps ...func(nn.Engine) error) {
			b.Run(name+"/"+shape.name, func(b *testing.B) { measure(b, device, traces, steps) })
		}
		run("embed", embedded, func(e nn.Engine) error { return e.Embed(inputs[:embedded], vectors[:embedded*nn.VectorSize]) })
		gradients := randomValues(batch * nn.VectorSize)
		run("train", batch,
			func(e nn.Engine) error { return e.Forward(inputs[:batch], 1, vectors[:len(gradients)]) },
			func(e nn.Engine) error { return e.Backward(gradients) },
			func(e nn.Engine) error {
				return e.Update(nn.Step{Optimizer: nn.AdamW, Rate: 1e-7, Momentum: 0.9, Number: 1})
			})
	}
}

func measure(b *testing.B, device nn.Device, traces int, steps []func(nn.Engine) error) {
	engine, err := device.Load(nn.Signs, nn.State{Params: params()})
	if err != nil {
		b.Fatal(err)
	}
	once := func() {
		for _, step := range steps {
			if err := step(engine); err != nil {
				b.Fatal(err)
			}
		}
	}
	once()
	for b.Loop() {
		once()
	}
	b.ReportMetric(float64(traces*b.N)/b.Elapsed().Seconds(), "traces/s")
	if err := engine.Close(); err != nil {
		b.Fatal(err)
	}
}
