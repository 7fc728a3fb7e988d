package attack

import (
	"context"
	"math"
)

// A lesson is a labeled period to fit a model on.
type lesson struct {
	index   int64
	users   []uint32 // sorted, each once
	samples []*Sample
	clues   []matrix // by sample
}

// A tutor computes gradients. It holds nothing but scratch.
type tutor struct {
	comparison   comparison
	visits       [2][]pass // by side and session
	pairs, slope pass
}

// gradient adds to sum the gradient of the model's loss on two periods, and returns that loss. The loss is the
// surprise, for each session, at its true partner on the other side or at its having none.
func (t *tutor) gradient(ctx context.Context, sum, m *Model, lessons [2]*lesson, s setting) (float64, error) {
	for side, l := range lessons {
		t.visits[side] = extend(t.visits[side], len(l.samples))
		for i, sample := range l.samples {
			t.visits[side][i].in = l.clues[i]
			m.weigh(sample.portrait, &t.visits[side][i])
		}
	}
	c := &t.comparison
	if err := c.compare(ctx, [2][]*Sample{lessons[earlier].samples, lessons[later].samples}); err != nil {
		return 0, err
	}
	c.clues(&t.pairs.in, 0, len(c.pairs), s)
	m.Pairs.forward(&t.pairs)

	loss := c.surprise(&t.slope.out, t.pairs.out.row(0), lessons)
	m.Pairs.backward(&sum.Pairs, &t.pairs, &t.slope, channelClues)
	dWeights, dNorms := c.backward(&t.slope.in)
	for side, samples := range c.sides {
		for i, sample := range samples {
			sample.portrait.backward(&t.slope.out, &t.visits[side][i].out, dWeights[side][i], &dNorms[side][i])
			m.Visits.backward(&sum.Visits, &t.visits[side][i], &t.slope, 0)
		}
	}
	return loss, nil
}

func ratioOf(output float32) float64 { return math.Exp(logRatioOf(output)) }

// surprise returns the loss, and sets dOutputs to its gradient. The odds of a return enter as a prior that is taken
// from the truth, so that the network learns the evidence alone and suits logs where more users return, or fewer.
func (c *comparison) surprise(dOutputs *matrix, outputs []float32, lessons [2]*lesson) float64 {
	isRight := func(p *pair) bool {
		return lessons[earlier].users[p.ends[earlier]] == lessons[later].users[p.ends[later]]
	}
	returning := 0.0
	for i := range c.pairs {
		returning += float64(oneIf(isRight(&c.pairs[i])))
	}
	dOutputs.resize(1, len(outputs))
	clear(dOutputs.body())
	loss := 0.0
	for side, samples := range c.sides {
		prior := (returning + 1) / (float64(len(samples)) - returning + 1) / float64(len(c.sides[1-side]))
		totals := make([]float64, len(samples))
		for i := range c.pairs {
			totals[c.pairs[i].ends[side]] += prior * ratioOf(outputs[i])
		}
		for _, total := range totals {
			loss += math.Log1p(total)
		}
		for i := range c.pairs {
			odds := prior * ratioOf(outputs[i])
			slope := odds / (1 + totals[c.pairs[i].ends[side]])
			if isRight(&c.pairs[i]) {
				loss, slope = loss-math.Log(odds), slope-1
			}
			if math.Abs(slope) > 1e-9 { // tiny numbers would slow the arithmetic down
				dOutputs.row(0)[i] += evidenceScale * float32(slope)
			}
		}
	}
	return loss
}

// backward takes the gradient of the pairs' clues to those of each session's weights and norms.
func (c *comparison) backward(dClues *matrix) (dWeights [2][][]spectrum, dNorms [2][]spectrum) {
	for side, samples := range c.sides {
		dWeights[side], dNorms[side] = make([][]spectrum, len(samples)), make([]spectrum, len(samples))
		for i, s := range samples {
			dWeights[side][i] = make([]spectrum, len(s.visits))
		}
	}
	dLikenesses := c.likenessGradients(dClues)
	c.eachPair(0, len(c.sides[later]), func(i int, shared [][2]int32) {
		a, b := c.portraits(i)
		ends := c.pairs[i].ends
		var dOverlap spectrum
		for ch := fixedChannels; ch < channels; ch++ {
			dCosine, cosine := dLikenesses[i][ch]*8/c.pairs[i].likeness[ch], c.pairs[i].overlap[ch]/(a.norms[ch]*b.norms[ch])
			dOverlap[ch] = dCosine/(a.norms[ch]*b.norms[ch]) + dClues.at(overlapClues+ch, i)/(2+2*c.pairs[i].overlap[ch])
			dNorms[earlier][ends[earlier]][ch] -= dCosine * cosine / a.norms[ch]
			dNorms[later][ends[later]][ch] -= dCosine * cosine / b.norms[ch]
		}
		for _, visits := range shared {
			dA, dB := &dWeights[earlier][ends[earlier]][visits[earlier]], &dWeights[later][ends[later]][visits[later]]
			weightA, weightB := &a.weights[visits[earlier]], &b.weights[visits[later]]
			for ch := fixedChannels; ch < channels; ch++ {
				dA[ch] += dOverlap[ch] * weightB[ch]
				dB[ch] += dOverlap[ch] * weightA[ch]
			}
		}
	})
	return dWeights, dNorms
}

// likenessGradients follows each pair's likeness into its own clues and, through the rivalries, into those of others.
func (c *comparison) likenessGradients(dClues *matrix) []spectrum {
	gradients := make([]spectrum, len(c.pairs))
	for ch := fixedChannels; ch < channels; ch++ {
		dLikeness, dTypical, dClosest := dClues.row(likenessClues+ch), dClues.row(typicalClues+ch), dClues.row(closestClues+ch)
		for i := range gradients {
			gradients[i][ch] = dLikeness[i] + dTypical[i] + dClosest[i]
		}
	}
	for side, rivals := range c.rivals {
		dRivals := make([]rivalry, len(rivals))
		for i := range c.pairs {
			d := &dRivals[c.pairs[i].ends[side]]
			for ch := fixedChannels; ch < channels; ch++ {
				d.mean[ch] -= dClues.at(typicalClues+ch, i) / 2
				d.peak[ch] -= dClues.at(closestClues+ch, i) / 2
			}
		}
		for i := range c.pairs {
			r, d := &rivals[c.pairs[i].ends[side]], &dRivals[c.pairs[i].ends[side]]
			for ch := fixedChannels; ch < channels; ch++ {
				gradients[i][ch] += d.mean[ch]/r.pairs + d.peak[ch]*exp(sharpness*(c.pairs[i].likeness[ch]-r.peak[ch]))
			}
		}
	}
	return gradients
}

// backward sets dLogWeights to the gradient of the outputs that Model.weigh made the portrait from.
func (p *portrait) backward(dLogWeights, logWeights *matrix, dWeights []spectrum, dNorms *spectrum) {
	dLogWeights.resize(learnedChannels, len(p.weights))
	clear(dLogWeights.body())
	for row := range learnedChannels {
		ch := fixedChannels + row
		for i, logWeight := range logWeights.row(row) {
			if weight := p.weights[i][ch]; logWeight < maxLogWeight {
				dLogWeights.row(row)[i] = weight * (dWeights[i][ch] + dNorms[ch]*weight/p.norms[ch])
			}
		}
	}
}
