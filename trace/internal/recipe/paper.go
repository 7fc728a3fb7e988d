package recipe

import (
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/internal/vec"
)

// PaperTracesPerSite is how many traces of each site the paper trains on.
const PaperTracesPerSite = 25

// The other settings of Sirinam et al. (CCS 2019), which Cherubin et al. (2022) kept.
const (
	paperEpochs    = 30
	paperTriplets  = 128 // in a batch
	paperMargin    = 0.1
	paperRate      = 1e-3
	paperRateDecay = 1e-6
	paperMomentum  = 0.9

	mostPairs = 50_000_000
	// quickDraws is how often mining tries its luck before it goes through all traces, which gives the same distribution.
	quickDraws = 50
)

// paper goes through all pairs of traces of one site in each epoch, and mines a trace of
// another site for each.
type paper struct {
	Job
	inputs   [][]int8
	sites    [][2]int // for each input, the range of those of its site
	pairs    [][2]int32
	triplets int // in all epochs together

	// These change between epochs only.
	order []int32   // of the pairs
	mined []float32 // the unit vector of each input; nil in the first epoch
}

// Paper returns the recipe of Sirinam et al.: triplet loss with semi-hard mining.
func Paper(job Job) (Recipe, error) {
	c := &paper{Job: job}
	pairs := 0
	for _, site := range job.Sites {
		pairs += len(site) * (len(site) - 1) / 2
	}
	switch {
	case len(job.Sites) < 2 || pairs == 0:
		return nil, errors.New("the paper's recipe needs two sites, one of them with two traces; add traces, or use the fast recipe")
	case pairs > mostPairs:
		return nil, fmt.Errorf("the paper's recipe takes at most %d pairs of traces, not %d; use fewer traces per site", mostPairs, pairs)
	}
	for _, site := range job.Sites {
		first := len(c.sites)
		for i := first; i < first+len(site); i++ {
			c.sites = append(c.sites, [2]int{first, first + len(site)})
			for j := first; j < i; j++ {
				c.pairs = append(c.pairs, [2]int32{int32(j), int32(i)})
			}
		}
	}
	c.inputs = job.View.Inputs(job.Traces)
	if c.triplets = (job.Passes + 2) / 3; job.Passes == 0 {
		c.triplets = paperEpochs * pairs
	}
	return c, nil
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func (c *paper) FirstParams() []float32 {
	return nn.Extractor.RandomParams(nn.Glorot, c.weightSource())
}

func (c *paper) epochSteps() int { return ceilDiv(len(c.pairs), paperTriplets) }

func (c *paper) Steps() int {
	return c.triplets/len(c.pairs)*c.epochSteps() + ceilDiv(c.triplets%len(c.pairs), paperTriplets)
}

func (c *paper) PassesBefore(step int) int {
	return 3 * min(c.triplets, step/c.epochSteps()*len(c.pairs)+step%c.epochSteps()*paperTriplets)
}

func (c *paper) Begin(engine nn.Engine, step int, mined *[]float32) (int, error) {
	epoch := step / c.epochSteps()
	if epoch > 0 && step%c.epochSteps() == 0 {
		*mined = make([]float32, len(c.inputs)*nn.VectorSize)
		if err := engine.Embed(c.inputs, *mined); err != nil {
			return 0, err
		}
		for i := range c.inputs {
			vec.Normalize(vectorAt(*mined, i), vectorAt(*mined, i))
		}
	}
	c.mined, c.order = *mined, c.order[:0]
	for i := range c.pairs {
		c.order = append(c.order, int32(i))
	}
	random(c.Seed, streamEpoch, c.View, epoch).Shuffle(len(c.order), func(i, j int) {
		c.order[i], c.order[j] = c.order[j], c.order[i]
	})
	return min(c.Steps(), (epoch+1)*c.epochSteps()), nil
}

func (c *paper) fill(b *Batch, step int) {
	rng := random(c.Seed, streamStep, c.View, step)
	b.Dropout = rng.Uint64()
	triplets := (c.PassesBefore(step+1) - c.PassesBefore(step)) / 3
	for _, pair := range c.order[step%c.epochSteps()*paperTriplets:][:triplets] {
		anchor, positive := int(c.pairs[pair][0]), int(c.pairs[pair][1])
		b.Inputs = append(b.Inputs, c.inputs[anchor], c.inputs[positive], c.inputs[c.negative(rng, anchor, positive)])
	}
}

// negative draws among all traces of other sites that lay within the margin when the epoch began, or if none did, among the rest.
func (c *paper) negative(rng *rand.Rand, anchor, positive int) int {
	own := c.sites[anchor]
	others := len(c.inputs) - (own[1] - own[0])
	other := func(i int) int { return (own[1] + i) % len(c.inputs) }
	if c.mined == nil {
		return other(rng.IntN(others))
	}
	a := vectorAt(c.mined, anchor)
	limit := vec.Dot(a, vectorAt(c.mined, positive)) - paperMargin
	for range quickDraws {
		if n := other(rng.IntN(others)); vec.Dot(a, vectorAt(c.mined, n)) > limit {
			return n
		}
	}
	var within []int
	for i := range others {
		if vec.Dot(a, vectorAt(c.mined, other(i))) > limit {
			within = append(within, other(i))
		}
	}
	if within == nil {
		return other(rng.IntN(others))
	}
	return within[rng.IntN(len(within))]
}

func (c *paper) Loss(_ *Batch, vectors, gradients []float32) float32 {
	return tripletLoss(vectors, gradients)
}

func (c *paper) Update(step int) nn.Step {
	rate := paperRate / (1 + paperRateDecay*float64(step))
	return nn.Step{Optimizer: nn.NesterovSGD, Rate: float32(rate), Momentum: paperMomentum}
}
