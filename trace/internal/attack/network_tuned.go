package attack

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/internal/vec"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/extractor"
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

// tuned is the extractor's networks, fine-tuned as classifiers. It is safe for concurrent use.
type tuned struct {
	networks []view.Network
	heads    []cosineHead
}

// trainTuned fine-tunes a copy of each network of config.Extractor, or of the built-in model if that is nil.
// Each sends about so many traces forward and back. The samples must still have their traces.
func trainTuned(ctx context.Context, config Config, set TrainingSet, passes int) (*tuned, error) {
	networks, err := pretrained(config)
	if err != nil {
		return nil, err
	}
	t, traces := &tuned{networks: slices.Clone(networks)}, tracesOf(set.Samples)
	classes, sites := classesOf(set.Sites)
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
			if traces, err = set.epoch(ctx, epoch); err != nil {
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

func tracesOf(samples []Sample) []trace.Trace {
	traces := make([]trace.Trace, len(samples))
	for i := range samples {
		traces[i] = samples[i].Trace
	}
	return traces
}

// classesOf numbers the classes of a network: the sites, and then one for unmonitored visits.
func classesOf(labels []int) (classes []int, sites int) {
	classes, sites = slices.Clone(labels), slices.Max(labels)+1
	for i, site := range labels {
		if site == Unmonitored {
			classes[i] = sites
		}
	}
	return classes, sites
}

// epoch returns the traces to train on in an epoch, counted from 0.
func (s TrainingSet) epoch(ctx context.Context, epoch int) ([]trace.Trace, error) {
	if epoch == 0 || s.Redraw == nil {
		return tracesOf(s.Samples), nil
	}
	return s.Redraw(ctx, epoch)
}

func pretrained(config Config) ([]view.Network, error) {
	if config.Extractor != nil {
		return config.Extractor.Networks(), nil
	}
	model, err := extractor.Builtin()
	if err != nil {
		return nil, err
	}
	options := extractor.Options{Device: extractor.CPU}
	if config.Untimed {
		options.View = extractor.Direction
	}
	e, err := model.Open(options, nil)
	if err != nil {
		return nil, err
	}
	return e.Networks(), e.Close()
}

// unitVectors returns a network's output for each trace, scaled to length 1.
func unitVectors(ctx context.Context, engine nn.Engine, seen view.View, traces []trace.Trace) ([][]float32, error) {
	vectors, err := outputsOf(ctx, engine, seen.Inputs(traces), nn.VectorSize)
	for _, vector := range vectors {
		vec.Normalize(vector, vector)
	}
	return vectors, err
}

// predict returns two rows for each sample. Its scores are the probabilities of the sites, and then of being unmonitored.
// Its embedding is the unit vectors of the views, end to end.
func (t *tuned) predict(ctx context.Context, samples []Sample) (scores, embeddings [][]float32, err error) {
	scores, embeddings = make([][]float32, len(samples)), make([][]float32, len(samples))
	logits := make([]float32, len(t.heads[0].known))
	for i := range scores {
		scores[i] = make([]float32, len(logits))
	}
	for v, n := range t.networks {
		engine, err := n.Device.Load(n.Coding(), nn.State{Params: n.Params})
		if err != nil {
			return nil, nil, err
		}
		vectors, err := unitVectors(ctx, engine, n.View, tracesOf(samples))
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
