package extractor

import (
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/telltale-privacy/telltale/internal/nn"
)

// The settings of Sirinam et al. (CCS 2019), which Cherubin et al. (2022) kept.
const (
	paperTracesPerSite = 25
	paperEpochs        = 30
	paperTriplets      = 128 // in a batch
	paperMargin        = 0.1
	paperDraws         = 50 // before mining settles for any negative
	paperRate          = 1e-3
	paperRateDecay     = 1e-6
	paperMomentum      = 0.9

	mostPairs = 50_000_000
)

// A paperCourse goes through all pairs of traces of one site in each epoch, and mines a trace of
// another site for each.
type paperCourse struct {
	view     View
	seed     uint64
	inputs   [][]int8
	sites    [][2]int // for each input, the range of those of its site
	pairs    [][2]int32
	triplets int // in all epochs together

	// These change between epochs only.
	order []int32   // of the pairs
	mined []float32 // the unit vector of each input; nil in the first epoch
}

func newPaperCourse(t *trainer, view View) (course, error) {
	c := &paperCourse{view: view, seed: t.Seed}
	pairs := 0
	for _, site := range t.set.sites {
		pairs += len(site) * (len(site) - 1) / 2
	}
	switch {
	case len(t.set.sites) < 2 || pairs == 0:
		return nil, errors.New("the paper's recipe needs two sites, one of them with two traces; add traces, or use the fast recipe")
	case pairs > mostPairs:
		return nil, fmt.Errorf("the paper's recipe takes at most %d pairs of traces, not %d; use fewer traces per site", mostPairs, pairs)
	}
	for _, site := range t.set.sites {
		first := len(c.sites)
		for i := first; i < first+len(site); i++ {
			c.sites = append(c.sites, [2]int{first, first + len(site)})
			for j := first; j < i; j++ {
				c.pairs = append(c.pairs, [2]int32{int32(j), int32(i)})
			}
		}
	}
	c.inputs = t.model.sees(view).Inputs(t.set.traces)
	if c.triplets = (t.Passes + 2) / 3; t.Passes == 0 {
		c.triplets = paperEpochs * pairs
	}
	return c, nil
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func (c *paperCourse) firstParams(rng *rand.Rand) []float32 {
	return nn.Extractor.RandomParams(nn.Glorot, rng)
}

func (c *paperCourse) epochSteps() int { return ceilDiv(len(c.pairs), paperTriplets) }

func (c *paperCourse) steps() int {
	return c.triplets/len(c.pairs)*c.epochSteps() + ceilDiv(c.triplets%len(c.pairs), paperTriplets)
}

func (c *paperCourse) passesBefore(step int) int {
	return 3 * min(c.triplets, step/c.epochSteps()*len(c.pairs)+step%c.epochSteps()*paperTriplets)
}

func (c *paperCourse) begin(engine nn.Engine, at *Checkpoint) (int, error) {
	epoch := at.step / c.epochSteps()
	if epoch > 0 && at.step%c.epochSteps() == 0 {
		at.mined = make([]float32, len(c.inputs)*nn.VectorSize)
		if err := engine.Embed(c.inputs, at.mined); err != nil {
			return 0, err
		}
		for i := range c.inputs {
			normalize(vectorAt(at.mined, i), vectorAt(at.mined, i))
		}
	}
	c.mined, c.order = at.mined, c.order[:0]
	for i := range c.pairs {
		c.order = append(c.order, int32(i))
	}
	random(c.seed, streamEpoch, c.view, epoch).Shuffle(len(c.order), func(i, j int) {
		c.order[i], c.order[j] = c.order[j], c.order[i]
	})
	return min(c.steps(), (epoch+1)*c.epochSteps()), nil
}

func (c *paperCourse) fill(b *batch, step int) {
	rng := random(c.seed, streamStep, c.view, step)
	b.dropout = rng.Uint64()
	triplets := (c.passesBefore(step+1) - c.passesBefore(step)) / 3
	for _, pair := range c.order[step%c.epochSteps()*paperTriplets:][:triplets] {
		anchor, positive := int(c.pairs[pair][0]), int(c.pairs[pair][1])
		b.inputs = append(b.inputs, c.inputs[anchor], c.inputs[positive], c.inputs[c.negative(rng, anchor, positive)])
	}
}

// negative draws a trace of another site, if possible one that lay within the margin when the epoch began.
func (c *paperCourse) negative(rng *rand.Rand, anchor, positive int) int {
	own := c.sites[anchor]
	draw := func() int { return (own[1] + rng.IntN(len(c.inputs)-(own[1]-own[0]))) % len(c.inputs) }
	if c.mined != nil {
		a := vectorAt(c.mined, anchor)
		limit := dot(a, vectorAt(c.mined, positive)) - paperMargin
		for range paperDraws {
			if n := draw(); dot(a, vectorAt(c.mined, n)) > limit {
				return n
			}
		}
	}
	return draw()
}

func (c *paperCourse) loss(_ *batch, vectors, gradients []float32) float32 {
	return tripletLoss(vectors, gradients)
}

func (c *paperCourse) update(step int) nn.Step {
	rate := paperRate / (1 + paperRateDecay*float64(step))
	return nn.Step{Optimizer: nn.NesterovSGD, Rate: float32(rate), Momentum: paperMomentum}
}
