package extractor

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"

	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/trace"
)

// knobs are the settings of the fast recipe. They were chosen on sites held out of the training set.
type knobs struct {
	passes int // for each view

	batchSize int
	perSite   int     // traces of one site in a batch, if there are sites enough to fill it
	singles   int     // traces in a batch that are a class of their own, and come twice
	madeUp    float64 // the share of a batch's sites that are made up from real ones

	temperature, margin, smoothing float64

	rate, tuningRate float64 // the peak, from random weights and from a trained model
	warmUp           float64 // the share of the steps before the peak
	weightDecay      float64
	gain             float64 // of the first weights over PyTorch's, with no biases; 0 keeps PyTorch's

	timeline timeline
	remix    remix
	jitter   jitter
}

var defaultKnobs = knobs{
	passes:    100_000,
	batchSize: 160, perSite: 4, singles: 16,
	temperature: 0.1,
	rate:        1e-3, tuningRate: 5e-4, warmUp: 0.3, weightDecay: 0.05,
	timeline: defaultTimeline,
	jitter:   jitter{swaps: 0.05, reach: 3, drop: 0.08, shift: 3, stretch: 0.1},
}

// A fastCourse fills each batch with a few traces each of many classes, and contrasts them all.
type fastCourse struct {
	knobs
	view View
	seed uint64

	traces   []trace.Trace
	sites    [][]trace.Trace // those with two traces or more
	loners   []trace.Trace   // all other traces
	real     int             // sites in a batch
	invented int             // made-up sites in a batch
	contrast *contrast
}

func newFastCourse(t *trainer, view View) (course, error) {
	c := &fastCourse{knobs: *t.knobs, view: view, seed: t.Seed, traces: t.set.traces}
	c.timeline = t.model.timeline
	c.passes = cmp.Or(t.Passes, c.passes)
	if t.From != nil {
		c.rate = c.tuningRate
	}
	for _, site := range t.set.sites {
		if len(site) > 1 {
			c.sites = append(c.sites, site)
		} else {
			c.loners = append(c.loners, site...)
		}
	}
	c.loners = append(c.loners, t.set.unmonitored...)
	if len(c.sites)+len(c.loners) < 2 {
		return nil, errors.New("training needs two sites, or a site and unmonitored traces; add traces")
	}
	c.shapeBatch(len(t.set.traces))
	c.contrast = newContrast(c.batchSize, float32(c.temperature))
	c.contrast.margin, c.contrast.smoothing = float32(c.margin), float32(c.smoothing)
	return c, nil
}

// shapeBatch fits the batch to the data. What one kind of class cannot fill goes to the other.
func (c *fastCourse) shapeBatch(traces int) {
	size := min(c.batchSize, 2*traces, max(c.passes, 4*c.perSite))
	c.singles = min(c.singles*size/c.batchSize, len(c.loners))
	if len(c.sites) < 2 {
		c.singles = min((size-c.perSite*len(c.sites))/2, len(c.loners))
	}
	if room := size - 2*c.singles; len(c.sites) > 0 {
		groups := room / c.perSite
		c.real = min(groups-int(c.madeUp*float64(groups)), len(c.sites))
		if c.madeUp > 0 {
			c.invented = groups - c.real
		}
		c.perSite = room / (c.real + c.invented)
	}
	c.batchSize = (c.real+c.invented)*c.perSite + 2*c.singles
}

func (c *fastCourse) steps() int { return ceilDiv(c.passes, c.batchSize) }

func (c *fastCourse) passesBefore(step int) int { return step * c.batchSize }

func (c *fastCourse) begin(nn.Engine, *Checkpoint) (int, error) { return c.steps(), nil }

func (c *fastCourse) fill(b *batch, step int) {
	rng := random(c.seed, streamStep, c.view, step)
	b.dropout, b.padded = rng.Uint64(), rng.Float64() < c.jitter.padding
	for _, site := range drawDistinct(rng, c.real, len(c.sites)) {
		c.addClass(b, rng, c.perSite, part{site: c.sites[site]})
	}
	for range c.invented {
		c.addClass(b, rng, c.perSite, c.remix.draw(rng, c.sites)...)
	}
	for _, i := range drawDistinct(rng, c.singles, len(c.loners)) {
		c.addClass(b, rng, 2, part{site: c.loners[i : i+1]})
	}
}

// addClass adds jittered visits to a site that consists of the given parts.
func (c *fastCourse) addClass(b *batch, rng *rand.Rand, visits int, parts ...part) {
	class := len(b.inputs)
	drawn := make([][]int, len(parts))
	for i, p := range parts {
		drawn[i] = drawDistinct(rng, visits, len(p.site))
	}
	for visit := range visits {
		b.cells = b.cells[:0]
		for i, p := range parts {
			p.add(b, &p.site[drawn[i][visit]], rng)
		}
		c.jitter.apply(b, c.view, rng)
		b.addCells(c.view, class)
	}
}

func (c *fastCourse) loss(b *batch, vectors, gradients []float32) float32 {
	return c.contrast.loss(b.classes, vectors, gradients)
}

// update follows a one-cycle schedule: half a cosine up from a 25th of the peak, and half of one down.
func (c *fastCourse) update(step int) nn.Step {
	at := (float64(step) + 0.5) / float64(c.steps())
	share := (1 + math.Cos(math.Pi*(at-c.warmUp)/(1-c.warmUp))) / 2
	if at < c.warmUp {
		share = 0.04 + 0.96*(1-math.Cos(math.Pi*at/c.warmUp))/2
	}
	return nn.Step{
		Optimizer: nn.AdamW, Rate: float32(share * c.rate), Momentum: 0.9,
		WeightDecay: float32(c.weightDecay), Number: step + 1,
	}
}

// finish whitens the network's output on a sample that costs little beside the training.
func (c *fastCourse) finish(engine nn.Engine, params []float32) error {
	sample := make([]trace.Trace, min(len(c.traces), c.passes/8, whiteningSample))
	if len(sample) < leastWhiteningSample {
		return nil
	}
	for i := range sample {
		sample[i] = c.traces[i*len(c.traces)/len(sample)]
	}
	vectors := make([]float32, len(sample)*nn.VectorSize)
	if err := engine.Embed(c.timeline.inputs(c.view, sample), vectors); err != nil {
		return err
	}
	whiten(params, vectors)
	return nil
}
