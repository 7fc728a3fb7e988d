package neural

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/internal/vec"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/view"
)

// These were chosen on wang14-train and queries22, under FRONT and RegulaTor. Accuracy hardly moves with them.
// Neither jittering the traces nor a margin in the loss helped.
const (
	tunedBatch     = 32
	tunedRate      = 1e-3
	tunedHeadRate  = 1e-2
	tunedScale     = 16 // from cosines to logits
	tunedSmoothing = 0.1
	tunedDecay     = 0.05
	// firstThreshold is the cosine below which a visit counts as unmonitored, until the head learns better.
	firstThreshold = 0.6
)

// Tuned is the extractor's networks, fine-tuned as classifiers. It is safe for concurrent use.
type Tuned struct {
	networks []view.Network
	heads    []cosineHead
}

// FineTune trains a copy of each network, which sends about so many traces forward and back.
// The classes are so many sites, and then one for unmonitored visits.
func FineTune(ctx context.Context, networks []view.Network, traces []trace.Trace, sites int, set Set, passes int) (_ *Tuned, err error) {
	t, classes := &Tuned{networks: slices.Clone(networks)}, set.Classes
	engines := make([]nn.Engine, len(networks))
	for i, n := range networks {
		if engines[i], err = n.Device.Load(n.Coding(), nn.State{Params: n.Params}); err != nil {
			return nil, err
		}
		defer engines[i].Close()
		vectors, err := unitVectors(ctx, engines[i], n.View, traces)
		if err != nil {
			return nil, err
		}
		t.heads = append(t.heads, newCosineHead(vectors, classes, sites))
	}

	rng := rand.New(rand.NewPCG(set.Seed, 1))
	size := min(tunedBatch, len(traces))
	steps := (passes + size - 1) / size
	var order []int
	for step, epoch := 0, 0; step < steps; step++ {
		if len(order) < size {
			if traces, err = set.draw(ctx, epoch, traces); err != nil {
				return nil, err
			}
			order, epoch = rng.Perm(len(traces)), epoch+1
		}
		rows := order[:size]
		order = order[size:]
		for i, engine := range engines {
			inputs := networks[i].Inputs(gather(traces, rows))
			if err := cmp.Or(ctx.Err(), t.heads[i].train(engine, inputs, gather(classes, rows), rng.Uint64(), step, steps)); err != nil {
				return nil, err
			}
		}
		if set.Progress != nil {
			set.Progress(step+1, steps)
		}
	}
	for i, engine := range engines {
		state, err := engine.State()
		if err != nil {
			return nil, err
		}
		t.networks[i].Params = state.Params
	}
	return t, nil
}

// draw returns the traces to train on in an epoch, counted from 0: a fresh draw if there is one, or else those so far.
func (s Set) draw(ctx context.Context, epoch int, traces []trace.Trace) ([]trace.Trace, error) {
	if epoch == 0 || s.Redraw == nil {
		return traces, nil
	}
	return s.Redraw(ctx, epoch)
}

// unitVectors returns a network's output for each trace, scaled to length 1.
func unitVectors(ctx context.Context, engine nn.Engine, seen view.View, traces []trace.Trace) ([][]float32, error) {
	vectors, err := outputsOf(ctx, engine, seen.Inputs(traces), nn.VectorSize)
	for _, vector := range vectors {
		vec.Normalize(vector, vector)
	}
	return vectors, err
}

// Predict returns two rows for each trace. Its scores are the probabilities of the sites, and then of being unmonitored.
// Its embedding is the unit vectors of the views, end to end.
func (t *Tuned) Predict(ctx context.Context, traces []trace.Trace) (scores, embeddings [][]float32, err error) {
	scores, embeddings = make([][]float32, len(traces)), make([][]float32, len(traces))
	logits := make([]float32, len(t.heads[0].known))
	for i := range scores {
		scores[i] = make([]float32, len(logits))
	}
	for v, n := range t.networks {
		engine, err := n.Device.Load(n.Coding(), nn.State{Params: n.Params})
		if err != nil {
			return nil, nil, err
		}
		vectors, err := unitVectors(ctx, engine, n.View, traces)
		if err = cmp.Or(err, engine.Close()); err != nil {
			return nil, nil, err
		}
		for i, unit := range vectors {
			embeddings[i] = append(embeddings[i], unit...)
			t.heads[v].logits(logits, unit)
			for class, logit := range logits {
				scores[i][class] += logit / float32(len(t.networks))
			}
		}
	}
	for _, row := range scores {
		softmax(row)
	}
	return scores, embeddings, nil
}

// A cosineHead scores a unit vector by its cosine to a unit vector for each site, which starts as the mean of the site's visits.
// Unmonitored visits have nothing in common, so their logit is one learned number.
type cosineHead struct {
	nn.State        // the sites' vectors, and then that number over tunedScale
	known    []bool // whether a class has any visit
}

func newCosineHead(vectors [][]float32, classes []int, sites int) cosineHead {
	size := sites*nn.VectorSize + 1
	h := cosineHead{known: make([]bool, sites+1)}
	h.Params, h.Velocity, h.Variance = make([]float32, size), make([]float32, size), make([]float32, size)
	for i, class := range classes {
		if h.known[class] = true; class < sites {
			vec.AddScaled(h.site(class), 1, vectors[i])
		}
	}
	h.Params[size-1] = firstThreshold
	h.normalize()
	return h
}

func (h cosineHead) site(i int) []float32 { return h.Params[i*nn.VectorSize:][:nn.VectorSize] }

func (h cosineHead) normalize() {
	for site := range len(h.known) - 1 {
		vec.Normalize(h.site(site), h.site(site))
	}
}

func (h cosineHead) logits(logits, unit []float32) {
	for class, known := range h.known {
		switch {
		case !known:
			logits[class] = float32(math.Inf(-1))
		case class == len(h.known)-1:
			logits[class] = tunedScale * h.Params[len(h.Params)-1]
		default:
			logits[class] = tunedScale * vec.Dot(h.site(class), unit)
		}
	}
}

// train takes one step of cross-entropy, for the head and the network under it.
func (h cosineHead) train(engine nn.Engine, inputs [][]int8, classes []int, seed uint64, step, steps int) error {
	vectors, gradients := make([]float32, len(inputs)*nn.VectorSize), make([]float32, len(inputs)*nn.VectorSize)
	if err := engine.Forward(inputs, seed, vectors); err != nil {
		return err
	}
	own, misses, sites := make([]float32, len(h.Params)), make([]float32, len(h.known)), len(h.known)-1
	for i, class := range classes {
		unit, gradient := vectors[i*nn.VectorSize:][:nn.VectorSize], gradients[i*nn.VectorSize:][:nn.VectorSize]
		factor := vec.Normalize(unit, unit)
		h.logits(misses, unit)
		softmax(misses)
		misses[class] -= 1 - tunedSmoothing
		for c := range misses {
			misses[c] -= tunedSmoothing / float32(len(misses))
		}
		for site, e := range misses[:sites] {
			vec.AddScaled(gradient, e*factor, h.site(site))
			vec.AddScaled(own[site*nn.VectorSize:][:nn.VectorSize], e, unit)
		}
		own[len(own)-1] += misses[sites]
		vec.AddScaled(gradient, -vec.Dot(gradient, unit), unit) // only the part across a vector changes its cosines
	}
	if err := engine.Backward(gradients); err != nil {
		return err
	}
	share := nn.OneCycle(step, steps)
	update := nn.Step{Optimizer: nn.AdamW, Rate: float32(share * tunedHeadRate), Momentum: 0.9, Number: step + 1}
	update.Apply(h.State, own, 0, len(own))
	h.normalize()
	update.Rate, update.WeightDecay = float32(share*tunedRate), tunedDecay
	return engine.Update(update)
}
