package extractor

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"

	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/trace"
)

// The settings of the fast recipe, with those in loss.go, jitter.go and remix.go,
// were chosen on sites held out of the built-in model's training set.
const (
	fastPasses = 100_000

	fullBatch   = 160
	fullSingles = 16   // traces in a batch that are a class of their own, and come twice
	siteVisits  = 4    // traces of one site in a batch, if there are sites enough to fill it
	madeUpShare = 0.85 // of a batch's sites

	peakRate    = 7e-4
	warmUp      = 0.1 // the share of the steps before the peak
	weightDecay = 0.05
	firstGain   = 1.7 // over PyTorch's first weights, which let the signal fade from layer to layer

	// Padded batches teach a network to see through dummies. They would only distract a young one.
	paddedShare, paddedAfter = 0.15, fastPasses
)

// A fastCourse fills each batch with a few traces each of many classes, and contrasts them all.
type fastCourse struct {
	view   View
	seed   uint64
	passes int

	sites  [][]trace.Trace // those with two traces or more
	loners []trace.Trace   // all other traces

	// The shape of every batch.
	realSites, madeUpSites, visits, singles int
	contrast                                *contrast
}

func newFastCourse(t *trainer, view View) (course, error) {
	c := &fastCourse{view: view, seed: t.Seed, passes: cmp.Or(t.Passes, fastPasses)}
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
	c.shapeBatch(min(fullBatch, 2*len(t.set.traces), max(c.passes, 4*siteVisits)))
	c.contrast = newContrast(c.batchSize())
	return c, nil
}

// shapeBatch fits the batch to the data. What one kind of class cannot fill goes to the others.
func (c *fastCourse) shapeBatch(size int) {
	c.singles = min(fullSingles*size/fullBatch, len(c.loners))
	if len(c.sites) < 2 {
		c.singles = min((size-siteVisits*len(c.sites))/2, len(c.loners))
	}
	if len(c.sites) == 0 {
		return
	}
	room := size - 2*c.singles
	groups := room / siteVisits
	c.madeUpSites = int(madeUpShare * float64(groups))
	c.realSites = min(groups-c.madeUpSites, len(c.sites))
	c.visits = room / (c.realSites + c.madeUpSites)
}

func (c *fastCourse) batchSize() int { return (c.realSites+c.madeUpSites)*c.visits + 2*c.singles }

func (c *fastCourse) firstParams(rng *rand.Rand) []float32 {
	params := nn.RandomParams(rng)
	for i := range params {
		params[i] *= firstGain
	}
	for _, l := range nn.Layers {
		clear(l.Biases(params))
	}
	return params
}

func (c *fastCourse) steps() int { return ceilDiv(c.passes, c.batchSize()) }

func (c *fastCourse) passesBefore(step int) int { return step * c.batchSize() }

func (c *fastCourse) begin(nn.Engine, *Checkpoint) (int, error) { return c.steps(), nil }

func (c *fastCourse) fill(b *batch, step int) {
	rng := random(c.seed, streamStep, c.view, step)
	b.dropout = rng.Uint64()
	padded := rng.Float64() < paddedShare && c.passesBefore(step) >= paddedAfter
	addClass := func(visits int, parts ...part) {
		class, drawn := len(b.inputs), make([][]int, len(parts))
		for i, p := range parts {
			drawn[i] = drawDistinct(rng, visits, len(p.site))
		}
		for visit := range visits {
			b.cells = b.cells[:0]
			for i, p := range parts {
				p.appendVisit(b, drawn[i][visit], rng)
			}
			if b.cells = jitter(b.cells, rng); padded {
				b.cells, b.spare = appendPadded(b.spare[:0], b.cells, rng), b.cells
			}
			b.add(c.view, class, spread(rng, visitPaceSpread))
		}
	}
	for _, site := range drawDistinct(rng, c.realSites, len(c.sites)) {
		addClass(c.visits, part{site: c.sites[site]})
	}
	for range c.madeUpSites {
		addClass(c.visits, makeUpSite(c.sites, rng)...)
	}
	for _, i := range drawDistinct(rng, c.singles, len(c.loners)) {
		addClass(2, part{site: c.loners[i : i+1]})
	}
}

func (c *fastCourse) loss(b *batch, vectors, gradients []float32) float32 {
	return c.contrast.loss(b.classes, vectors, gradients)
}

// update follows a one-cycle schedule: half a cosine up from a 25th of the peak, and half of one down.
func (c *fastCourse) update(step int) nn.Step {
	at := (float64(step) + 0.5) / float64(c.steps())
	share := (1 + math.Cos(math.Pi*(at-warmUp)/(1-warmUp))) / 2
	if at < warmUp {
		share = 0.04 + 0.96*(1-math.Cos(math.Pi*at/warmUp))/2
	}
	return nn.Step{Optimizer: nn.AdamW, Rate: float32(share * peakRate), Momentum: 0.9, WeightDecay: weightDecay, Number: step + 1}
}
