// Package neural trains neural networks to sort traces into classes: from random weights, or by fine-tuning
// the extractor's networks. Which layers and inputs make an attack is up to its caller.
package neural

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/internal/nn/cpu"
	"github.com/telltale-privacy/telltale/trace"
)

// A Set is what training knows of its visits, other than their inputs.
type Set struct {
	// Classes holds each visit's class, as a number from 0.
	Classes []int
	// Groups, if set, has equal numbers for visits that a validation split must keep together.
	Groups []int
	// Redraw, if set, returns the same visits under a fresh draw of a simulated defense.
	Redraw func(ctx context.Context, draw int) ([]trace.Trace, error)

	Seed     uint64
	Progress func(done, total int) // may be nil
}

// A Design is a network and how to train it from random weights, by cross-entropy. It runs on the processor.
type Design struct {
	// Encode returns the input for a trace, without its zero tail.
	Encode func(trace.Trace) []float32
	Input  nn.Shape
	// Body is the layers that make an embedding, and Head those that make so many logits of it.
	Body    []nn.Layer
	Head    func(logits int) []nn.Layer
	Weights nn.Initializer

	Batch int
	// Step returns the optimizer's settings, when a share of the schedule has passed.
	Step   func(progress float64) nn.Step
	Epochs int // 0 leaves it to validation
}

// Network returns the body and the head for so many classes.
func (d Design) Network(classes int) *nn.Network {
	// The engine takes channels in multiples of 32. Logits beyond the classes are left out of the softmax.
	return nn.NewNetwork(d.Input, slices.Concat(d.Body, d.Head(cpu.Padded(classes)))...)
}

// A Classifier is a [Design] that has been trained.
type Classifier struct {
	classes     int
	whole, body *nn.Network
	state       nn.State
}

func (d Design) untrained(classes int) *Classifier {
	return &Classifier{
		classes: classes,
		whole:   d.Network(classes),
		// Its parameters are the first of the whole network's.
		body: nn.NewNetwork(d.Input, slices.Concat(d.Body, []nn.Layer{{Kind: nn.Average}})...),
	}
}

// Predict returns the probability of each class, for each input.
func (c *Classifier) Predict(ctx context.Context, inputs [][]float32) ([][]float32, error) {
	rows, err := c.run(ctx, c.whole, inputs)
	for i := range rows {
		rows[i] = rows[i][:c.classes]
		softmax(rows[i])
	}
	return rows, err
}

// Embed returns the body's output for each input.
func (c *Classifier) Embed(ctx context.Context, inputs [][]float32) ([][]float32, error) {
	return c.run(ctx, c.body, inputs)
}

func (c *Classifier) run(ctx context.Context, layers *nn.Network, inputs [][]float32) ([][]float32, error) {
	runner, err := cpu.Load(layers, c.state)
	if err != nil {
		return nil, err
	}
	defer runner.Close()
	return outputsOf(ctx, runner, inputs, layers.Output().Width())
}

// outputsOf returns a network's output, of the given size, for each input.
func outputsOf[T int8 | float32](ctx context.Context, runner nn.Runner[T], inputs [][]T, size int) (rows [][]float32, err error) {
	for chunk := range slices.Chunk(inputs, 1024) {
		outputs := make([]float32, len(chunk)*size)
		if err := cmp.Or(ctx.Err(), runner.Embed(chunk, outputs)); err != nil {
			return nil, err
		}
		rows = slices.AppendSeq(rows, slices.Chunk(outputs, size))
	}
	return rows, nil
}

func gather[T any](all []T, rows []int) []T {
	some := make([]T, len(rows))
	for i, row := range rows {
		some[i] = all[row]
	}
	return some
}

// softmax turns logits into probabilities.
func softmax(logits []float32) {
	top, sum := slices.Max(logits), float32(0)
	for i, logit := range logits {
		logits[i] = float32(math.Exp(float64(logit - top)))
		sum += logits[i]
	}
	for i := range logits {
		logits[i] /= sum
	}
}

// Argmax returns the place of the first of the highest values.
func Argmax(values []float32) (best int) {
	for i, x := range values {
		if x > values[best] {
			best = i
		}
	}
	return best
}
