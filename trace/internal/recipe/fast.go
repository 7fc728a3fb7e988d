package recipe

import (
	"cmp"
	"errors"
	"math/rand/v2"

	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/augment"
)

// The settings of the fast recipe, with those in loss.go and package augment,
// were chosen on sites held out of the built-in model's training set.
const (
	fastPasses = 100_000

	fullBatch      = 160
	fullSingles    = 16   // traces in a batch that are a class of their own, and come twice
	siteVisits     = 4    // traces of one site in a batch, if there are sites enough to fill it
	syntheticShare = 0.85 // of a batch's sites

	peakRate    = 7e-4
	weightDecay = 0.05
	firstGain   = 1.7 // over PyTorch's first weights, which let the signal fade from layer to layer

	// Padded batches teach a network to see through dummies. They would only distract a young one.
	paddedShare, paddedAfter = 0.15, fastPasses
)

// fast fills each batch with a few traces each of many classes, and contrasts them all.
type fast struct {
	Job
	passes int

	sites  [][]trace.Trace // those with two traces or more
	others []trace.Trace   // all other traces

	// The shape of every batch.
	realSites, syntheticSites, visits, singles int
	contrast                                   *contrast
}

// Fast returns the recipe that contrasts all traces of a batch.
func Fast(job Job) (Recipe, error) {
	c := &fast{Job: job, passes: cmp.Or(job.Passes, fastPasses)}
	for _, site := range job.Sites {
		if len(site) > 1 {
			c.sites = append(c.sites, site)
		} else {
			c.others = append(c.others, site...)
		}
	}
	c.others = append(c.others, job.Unmonitored...)
	if len(c.sites)+len(c.others) < 2 {
		return nil, errors.New("training needs two sites, or a site and unmonitored traces; add traces")
	}
	c.shapeBatch(min(fullBatch, 2*len(job.Traces), max(c.passes, 4*siteVisits)))
	c.contrast = newContrast(c.batchSize())
	return c, nil
}

// shapeBatch fits the batch to the data. What one kind of class cannot fill goes to the others.
func (c *fast) shapeBatch(size int) {
	c.singles = min(fullSingles*size/fullBatch, len(c.others))
	if len(c.sites) < 2 {
		c.singles = min((size-siteVisits*len(c.sites))/2, len(c.others))
	}
	if len(c.sites) == 0 {
		return
	}
	room := size - 2*c.singles
	groups := room / siteVisits
	c.syntheticSites = int(syntheticShare * float64(groups))
	c.realSites = min(groups-c.syntheticSites, len(c.sites))
	c.visits = room / (c.realSites + c.syntheticSites)
}

func (c *fast) batchSize() int { return (c.realSites+c.syntheticSites)*c.visits + 2*c.singles }

func (c *fast) FirstParams() []float32 {
	return nn.Extractor.RandomParams(func(l *nn.Layer, rng *rand.Rand) float64 { return firstGain * nn.PyTorch(l, rng) }, c.weightSource())
}

func (c *fast) Steps() int { return ceilDiv(c.passes, c.batchSize()) }

func (c *fast) PassesBefore(step int) int { return step * c.batchSize() }

func (c *fast) Begin(nn.Engine, int, *[]float32) (int, error) { return c.Steps(), nil }

func (c *fast) fill(b *Batch, step int) {
	rng := random(c.Seed, streamStep, c.View, step)
	b.Dropout = rng.Uint64()
	padded := rng.Float64() < paddedShare && c.PassesBefore(step) >= paddedAfter
	addClass := func(visits int, parts ...augment.Part) {
		class, drawn := len(b.Inputs), make([][]int, len(parts))
		for i, p := range parts {
			drawn[i] = drawDistinct(rng, visits, len(p.Site))
		}
		for visit := range visits {
			b.visit.Reset()
			for i, p := range parts {
				b.visit.AddPart(p, drawn[i][visit], rng)
			}
			if b.visit.Jitter(rng); padded {
				b.visit.Pad(rng)
			}
			start := len(b.storage)
			b.storage = b.visit.AppendInput(b.storage, c.View, rng)
			b.Inputs, b.classes = append(b.Inputs, b.storage[start:]), append(b.classes, class)
		}
	}
	for _, site := range drawDistinct(rng, c.realSites, len(c.sites)) {
		addClass(c.visits, augment.Part{Site: c.sites[site]})
	}
	for range c.syntheticSites {
		addClass(c.visits, augment.SyntheticSite(c.sites, rng)...)
	}
	for _, i := range drawDistinct(rng, c.singles, len(c.others)) {
		addClass(2, augment.Part{Site: c.others[i : i+1]})
	}
}

func (c *fast) Loss(b *Batch, vectors, gradients []float32) float32 {
	return c.contrast.loss(b.classes, vectors, gradients)
}

func (c *fast) Update(step int) nn.Step {
	share := nn.OneCycle(step, c.Steps())
	return nn.Step{Optimizer: nn.AdamW, Rate: float32(share * peakRate), Momentum: 0.9, WeightDecay: weightDecay, Number: step + 1}
}
