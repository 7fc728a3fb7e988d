// Package recipe holds the ways to train one of the extractor's networks: what each batch holds, the loss and the optimizer.
package recipe

import (
	"math/rand/v2"

	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/trace/internal/view"
)

// A Job is what one network is to learn from.
type Job struct {
	TrainingSet
	View   view.View
	Passes int // 0 leaves it to the recipe
	Seed   uint64
}

// A Recipe is the steps of one job.
type Recipe interface {
	// FirstParams draws an untrained network.
	FirstParams() []float32
	Steps() int
	// PassesBefore counts the traces in all earlier steps.
	PassesBefore(step int) int
	// Begin readies the steps from the given one on, and returns the first one that it did not.
	// What it needs to go on after an interruption, it keeps in mined.
	Begin(engine nn.Engine, step int, mined *[]float32) (end int, err error)
	// fill draws a step's traces. Several goroutines call it at once.
	fill(b *Batch, step int)
	// Loss returns the loss of a batch's vectors, and writes its gradient.
	Loss(b *Batch, vectors, gradients []float32) float32
	Update(step int) nn.Step
}

// Independent streams of random numbers. Each step has its own, so that steps can be prepared in
// any order, and a resumed training repeats an unbroken one.
const (
	streamSample = iota
	streamWeights
	streamEpoch
	streamStep
)

func random(seed uint64, stream int, v view.View, number int) *rand.Rand {
	name := uint64(stream)<<56 | uint64(v.Coding())<<48 | uint64(number)
	// Neighboring states of one generator would give related numbers.
	mixer := rand.NewPCG(seed, name)
	return rand.New(rand.NewPCG(mixer.Uint64(), mixer.Uint64()))
}

func (j Job) weightSource() *rand.Rand { return random(j.Seed, streamWeights, j.View, 0) }

// vectorAt returns the i-th of a network's outputs.
func vectorAt(vectors []float32, i int) []float32 {
	return vectors[i*nn.VectorSize:][:nn.VectorSize]
}
