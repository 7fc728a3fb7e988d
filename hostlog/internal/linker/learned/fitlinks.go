package learned

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog/internal/linker/perceptron"
)

const (
	// The network for links takes a quarter of the steps. It learns from about examplesPerStep sessions for each, and sees
	// linkBatch at a time.
	examplesPerStep, linkBatch = 24, 64
	linkDecay                  = 0.02
	// The evidence is made wrong on purpose in distortedShare of the windows that are under minorShare of the training set.
	distortedShare, minorShare = 0.5, 0.02
)

// An example is one session with its candidates.
type example struct {
	features []float32 // a row for each candidate
	baseOdds []float32
	right    []bool
}

// fitLinks fits the network for links, on what the others make of the training set.
func (t *TrainingSet) fitLinks(ctx context.Context, model *Model, steps int, random *rand.Rand, heldOut Holdout) error {
	total := 0.0
	for _, w := range t.windows {
		total += w.weight
	}
	var pool sampler[example]
	for _, w := range t.windows {
		var starts []int // the usable periods whose next is too
		usable := w.usable(heldOut)
		for _, i := range usable {
			if slices.Contains(usable, i+1) && w.periods[i].index+1 == w.periods[i+1].index {
				starts = append(starts, i)
			}
		}
		share := w.weight / total * float64(len(usable)) / float64(len(w.periods))
		own := model
		if share < minorShare && random.Float64() < distortedShare {
			own = distorted(model, random)
		}
		examples, err := w.examples(ctx, own, starts, share*float64(examplesPerStep*steps), random)
		if err != nil {
			return err
		}
		pool.add(examples, slices.Repeat([]float64{1}, len(examples)), share)
	}
	if len(pool.values) == 0 {
		return errAllHeldOut
	}
	var work perceptron.Pass
	var back perceptron.Backprop
	sum, batch := model.Links.Zeros(), make([]example, linkBatch)
	return descend(ctx, model.Links, sum, steps, linkDecay, func() {
		for i := range batch {
			batch[i] = pool.draw(random)
		}
		linkGradient(sum, model.Links, batch, &work, &back)
	})
}

// distorted returns a model whose evidence is stretched and shifted. That is how evidence goes wrong on
// a log unlike those of the training set, and the network for links learns to see it from the other pairs.
func distorted(model *Model, random *rand.Rand) *Model {
	gain, shift := float32(math.Exp(0.3*random.NormFloat64())), float32(1.5*random.NormFloat64()-0.5)
	pairs := slices.Clone(model.Pairs)
	last := slices.Clone(pairs[len(pairs)-1])
	for i := range last {
		last[i] *= gain
	}
	last[(perceptron.Width-1)*perceptron.Width] += shift / outputScale
	pairs[len(pairs)-1] = last
	return &Model{Visits: model.Visits, Pairs: pairs}
}

// examples returns about so many sessions, of the pairs of periods that begin at starts.
func (w *labeled) examples(ctx context.Context, model *Model, starts []int, wanted float64, random *rand.Rand) ([]example, error) {
	if len(starts) == 0 {
		return nil, nil
	}
	if err := w.prepare(ctx, model); err != nil {
		return nil, err
	}
	random.Shuffle(len(starts), func(i, j int) { starts[i], starts[j] = starts[j], starts[i] })
	sessions := 0
	for n, i := range starts {
		if sessions += int(w.periods[i+1].to - w.periods[i].from); float64(sessions) > 3*wanted { // the rest would only cost time
			starts = starts[:n+1]
			break
		}
	}
	l := newLinker(model, w.cut, 0)
	l.budget /= 2 // saves time on the largest crowds
	var examples []example
	for _, start := range starts {
		var sides [2][]int32
		for side := range sides {
			for number := w.periods[start+side].from; number < w.periods[start+side].to; number++ {
				sides[side] = append(sides[side], number)
			}
		}
		if err := l.compare(ctx, &w.window, sides); err != nil {
			return nil, err
		}
		examples = w.appendExamples(examples, &l.ranking, func() bool { return random.Float64()*float64(sessions) < wanted })
	}
	return examples, nil
}

// appendExamples appends those sessions of a ranking that pick chooses.
func (w *labeled) appendExamples(examples []example, r *ranking, pick func() bool) []example {
	for side, sessions := range r.sides {
		places := make([]int, len(sessions)) // in examples, counted from 1
		for i := range places {
			if r.standings[side][i].count > 0 && pick() {
				examples = append(examples, example{features: make([]float32, 0, r.standings[side][i].count*linkFeatures)})
				places[i] = len(examples)
			}
		}
		for i := range r.pairs {
			if p := &r.pairs[i]; places[p.ends[side]] > 0 {
				var features [linkFeatures]float32
				r.linkFeatures(&features, p)
				e := &examples[places[p.ends[side]]-1]
				e.features, e.baseOdds = append(e.features, features[:]...), append(e.baseOdds, r.baseOdds(p))
				e.right = append(e.right, w.users[r.sides[earlier][p.ends[earlier]]] == w.users[r.sides[later][p.ends[later]]])
			}
		}
	}
	return examples
}

// linkGradient adds to sum the gradient of the loss on some examples, and returns that loss.
func linkGradient(sum, links perceptron.Network, batch []example, work *perceptron.Pass, back *perceptron.Backprop) (loss float64) {
	rows := 0
	for _, e := range batch {
		rows += len(e.right)
	}
	features := work.Begin(rows, linkFeatures)
	for _, e := range batch {
		features = features[copy(features, e.features):]
	}
	outputs, slopes := links.Forward(work), back.Begin(rows)
	for _, e := range batch {
		loss += surprise(len(e.right),
			func(i int) float32 { return e.baseOdds[i] + outputScale*outputs[i*perceptron.Width] },
			func(i int) bool { return e.right[i] },
			func(i int, slope float32) { slopes[i*perceptron.Width] = outputScale * slope })
		outputs, slopes = outputs[len(e.right)*perceptron.Width:], slopes[len(e.right)*perceptron.Width:]
	}
	links.Backward(sum, work, back)
	return loss
}
