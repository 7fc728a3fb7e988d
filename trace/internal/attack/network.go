package attack

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/internal/nn/cpu"
	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/trace"
)

// networkCells is how many cells of a trace DF, Tik-Tok and RF read.
const networkCells = 5000

// A network is an attack that trains a neural network from random weights, by cross-entropy. It runs on the processor.
type network struct {
	// encode returns the input for a trace, without its zero tail.
	encode func(trace.Trace) []float32
	input  nn.Shape
	// body is the layers that make an embedding, and head those that make so many logits of it.
	body    []nn.Layer
	head    func(logits int) []nn.Layer
	weights nn.Initializer

	batch int
	// step returns the optimizer's settings, when a share of the schedule has passed.
	step   func(progress float64) nn.Step
	epochs int // 0 leaves it to validation
}

func (n network) Represent(ctx context.Context, samples []Sample) error {
	return parallel.Chunks(ctx, len(samples), 64, func(from, to int) {
		for i := from; i < to; i++ {
			samples[i] = Sample{Features: n.encode(samples[i].Trace)}
		}
	})
}

type networkClassifier struct {
	labels
	whole, body *nn.Network
	state       nn.State
}

func (n network) untrained(l labels) *networkClassifier {
	return &networkClassifier{
		labels: l,
		// The engine takes channels in multiples of 32. Logits beyond the classes are left out of the softmax.
		whole: nn.NewNetwork(n.input, slices.Concat(n.body, n.head(cpu.Padded(len(l.sites))))...),
		// Its parameters are the first of the whole network's.
		body: nn.NewNetwork(n.input, slices.Concat(n.body, []nn.Layer{{Kind: nn.Average}})...),
	}
}

func (c *networkClassifier) Guess(ctx context.Context, samples []Sample) ([]Guess, error) {
	logits, err := c.run(ctx, c.whole, samples)
	guesses := make([]Guess, len(logits))
	for i, row := range logits {
		softmax(row[:len(c.sites)])
		guesses[i] = c.guess(row[:len(c.sites)])
	}
	return guesses, err
}

func (c *networkClassifier) Embed(ctx context.Context, samples []Sample) ([][]float32, error) {
	return c.run(ctx, c.body, samples)
}

func (c *networkClassifier) run(ctx context.Context, layers *nn.Network, samples []Sample) ([][]float32, error) {
	runner, err := cpu.Load(layers, c.state)
	if err != nil {
		return nil, err
	}
	defer runner.Close()
	return outputsOf(ctx, runner, featuresOf(samples), layers.Output().Width())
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
