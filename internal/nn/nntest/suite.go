package nntest

import (
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/telltale-privacy/telltale/internal/nn"
)

// Limits are the relative errors that a device's arithmetic may make.
type Limits struct{ vector, gradient, mixedGradient float64 }

// The limits for each kind of arithmetic. A vector's error of 0.02 is a cosine of 0.9998.
var (
	Float32  = Limits{vector: 1e-4, gradient: 1e-3, mixedGradient: 0.01}
	Int16    = Limits{vector: 3e-3, gradient: 0.02, mixedGradient: 0.2}
	BFloat16 = Limits{vector: 0.02, gradient: 0.05, mixedGradient: 0.5}
)

type suite struct {
	*testing.T
	device nn.Device
	limits Limits
}

// Run checks all that [nn.Engine] promises.
func Run(t *testing.T, device nn.Device, limits Limits) {
	run := func(name string, test func(suite)) {
		t.Run(name, func(t *testing.T) { test(suite{t, device, limits}) })
	}
	run("embeds as the reference does", suite.embedding)
	run("has the reference's gradient with one sign", func(s suite) { s.gradient(oneSign(), limits.gradient) })
	run("has the reference's gradient with mixed signs", func(s suite) { s.gradient(mixedSigns(), limits.mixedGradient) })
	run("has the gradient of finite differences", suite.finiteDifferences)
	run("skips tails without a trace", suite.tails)
	run("updates and resumes", suite.updates)
	run("repeats at any number of threads", suite.threads)
}

func (s suite) embedding() {
	for _, want := range embedded() {
		got := s.embed(s.load(want.coding, nn.State{Params: params()}), want.inputs)
		for i := range want.inputs {
			from, to := i*nn.VectorSize, (i+1)*nn.VectorSize
			s.within(s.limits.vector, relativeError(got[from:to], want.vectors[from:to]), "vector of length", len(want.inputs[i]))
		}
	}
}

func (s suite) gradient(want answer, limit float64) {
	vectors, gradient := s.passWith(s.load(want.coding, nn.State{Params: want.params}), want.inputs, want.vectorGradients)
	s.within(s.limits.vector, relativeError(vectors, want.vectors), "vectors with dropout, inputs:", len(want.inputs))
	eachTensor(nn.Extractor, func(name string, layer, from, to int) {
		s.within(limit, relativeError(gradient[from:to], want.gradient[from:to]), name, layer)
	})
}

// finiteDifferences moves each tensor along its gradient, which predicts how much the loss changes.
func (s suite) finiteDifferences() {
	if s.limits != Float32 {
		s.Skip("rounding to 16 bits hides a small step")
	}
	const change = 0.02
	inputs := Inputs(nn.Sixteenths, 300)
	_, gradient := s.pass(s.load(nn.Sixteenths, nn.State{Params: params()}), inputs)
	eachTensor(nn.Extractor, func(name string, layer, from, to int) {
		loss := func(step float64) float64 {
			moved, vector := Params(), make([]float32, nn.VectorSize)
			step /= dot(gradient[from:to], gradient[from:to])
			for i := from; i < to; i++ {
				moved[i] += float32(step) * gradient[i]
			}
			s.check(s.load(nn.Sixteenths, nn.State{Params: moved}).Forward(inputs, dropoutSeed, vector))
			return dot(vector, randomValues(len(vector)))
		}
		s.within(0.03, math.Abs((loss(change)-loss(-change))/(2*change)-1), name, layer)
	})
}

// tails compares inputs of many lengths, packed together, with the same values written out in full,
// and with each input alone.
func (s suite) tails() {
	lengths := []int{0, 1, 3, 4, 5, 10, 61, 62, 63, 64, 255, 1000, 4600, 4990, 4993, 4995, 4999}
	inputs, full := Inputs(nn.Signs, lengths...), make([][]int8, len(lengths))
	for i, input := range inputs {
		full[i] = make([]int8, nn.InputSize)
		for j, sign := range input {
			full[i][j] = 16 * sign
		}
	}
	engine := s.load(nn.Signs, nn.State{Params: params()})
	got, want := s.embed(engine, inputs), s.embed(s.load(nn.Sixteenths, nn.State{Params: params()}), full)
	for i, length := range lengths {
		from, to := i*nn.VectorSize, (i+1)*nn.VectorSize
		s.within(s.limits.vector, relativeError(got[from:to], want[from:to]), "vector of length", length)
		if !slices.Equal(got[from:to], s.embed(engine, inputs[i:i+1])) {
			s.Errorf("the vector of length %d depends on the other inputs", length)
		}
	}
	s.embed(engine, nil)
}

func (s suite) updates() {
	inputs := Inputs(nn.Signs, 100, 900)
	for _, optimizer := range []nn.Optimizer{nn.NesterovSGD, nn.AdamW} {
		engine := s.load(nn.Signs, nn.State{Params: params()})
		s.embed(engine, inputs) // whatever this leaves in the engine must not outlive an update
		want := nn.State{Params: Params(), Velocity: make([]float32, nn.ParamCount), Variance: make([]float32, nn.ParamCount)}
		for number := 1; number <= 2; number++ {
			_, gradient := s.pass(engine, inputs)
			step := nn.Step{Optimizer: optimizer, Rate: 1e-3, Momentum: 0.9, WeightDecay: 0.05, Number: number}
			s.check(engine.Update(step))
			step.Apply(want, gradient, 0, nn.ParamCount)
		}
		got, err := engine.State()
		s.check(err)
		means := func(state nn.State) []float32 { return slices.Concat(state.Velocity, state.Variance) }
		s.within(1e-5, relativeError(means(got), means(want)), "means of optimizer", int(optimizer))
		s.within(1e-6, relativeError(got.Params, want.Params), "parameters of optimizer", int(optimizer))

		resumed := s.load(nn.Signs, got)
		again, err := resumed.State()
		s.check(err)
		if !slices.Equal(again.Velocity, got.Velocity) || !slices.Equal(s.embed(resumed, inputs), s.embed(engine, inputs)) {
			s.Errorf("optimizer %d: an engine loaded from the state differs", optimizer)
		}
	}
}

func (s suite) threads() {
	inputs := Inputs(nn.Signs, 5000, 3000, 10, 10, 4000, 700, 2500, 20, 1500)
	run := func(threads int) []float32 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
		engine := s.load(nn.Signs, nn.State{Params: params()})
		s.pass(engine, inputs[:threads]) // what an earlier batch left in memory must not matter either
		vectors, gradient := s.pass(engine, inputs)
		return slices.Concat(vectors, gradient, s.embed(engine, inputs))
	}
	if !slices.Equal(run(1), run(3)) {
		s.Error("one thread and three give different results")
	}
}

func (s suite) load(coding nn.Coding, state nn.State) nn.Engine {
	engine, err := s.device.Load(coding, state)
	s.check(err)
	s.Cleanup(func() { s.check(engine.Close()) })
	return engine
}

func (s suite) embed(engine nn.Engine, inputs [][]int8) []float32 {
	vectors := slices.Repeat([]float32{float32(math.NaN())}, len(inputs)*nn.VectorSize)
	s.check(engine.Embed(inputs, vectors))
	return vectors
}

// pass goes forward and back, with randomValues for the gradient of the vectors.
func (s suite) pass(engine nn.Engine, inputs [][]int8) (vectors, gradient []float32) {
	return s.passWith(engine, inputs, randomValues(len(inputs)*nn.VectorSize))
}

func (s suite) passWith(engine nn.Engine, inputs [][]int8, vectorGradients []float32) (vectors, gradient []float32) {
	vectors = make([]float32, len(inputs)*nn.VectorSize)
	s.check(engine.Forward(inputs, dropoutSeed, vectors))
	s.check(engine.Backward(vectorGradients))
	gradient, err := engine.Gradient()
	s.check(err)
	return vectors, gradient
}

func (s suite) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s suite) within(limit, relative float64, what string, which int) {
	s.Helper()
	s.Logf("%s %d: relative error %.2g", what, which, relative)
	if relative > limit || math.IsNaN(relative) {
		s.Errorf("%s %d is off by more than %g", what, which, limit)
	}
}

func eachTensor(network *nn.Network, visit func(name string, layer, from, to int)) {
	room := make([]float32, network.ParamCount)
	for i, layer := range network.Layers {
		if !layer.Learns() {
			continue
		}
		biases := layer.Offset + len(layer.Weights(room))
		visit("weights of layer", i+1, layer.Offset, biases)
		if visit("biases of layer", i+1, biases, biases+layer.Out); layer.Norm {
			visit("scales of layer", i+1, biases+layer.Out, biases+2*layer.Out)
		}
	}
}

func relativeError[G, W float32 | float64](got []G, want []W) float64 {
	var squares float64
	for i, x := range want {
		difference := float64(got[i]) - float64(x)
		squares += difference * difference
	}
	return math.Sqrt(squares / dot(want, want))
}

func dot[T float32 | float64](a, b []T) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}
