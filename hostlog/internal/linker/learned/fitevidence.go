package learned

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog/internal/linker/perceptron"
	"github.com/telltale-privacy/telltale/hostlog/internal/scratch"
	"github.com/telltale-privacy/telltale/internal/vec"
)

const (
	// batchSide is the most sessions that a step takes from each of its two periods.
	batchSide = 32
	// A user's sessions that lie some periods apart teach nearly as much as adjacent ones, and are far more numerous.
	// Two periods are drawn less often by this power of their distance.
	lagDiscount = 0.8
	// evidenceDecay is the weight decay. With less, the networks learn single hosts and sessions by heart.
	evidenceDecay = 0.04
)

// A periodPair is two periods of a window, the earlier first.
type periodPair struct {
	*labeled
	ends [2]int
}

// fitEvidence fits the networks for visits and pairs.
func (t *TrainingSet) fitEvidence(ctx context.Context, model *Model, steps int, random *rand.Rand, heldOut Holdout) error {
	var pool sampler[periodPair]
	for _, w := range t.windows {
		var pairs []periodPair
		var weights []float64
		usable, discount := w.usable(heldOut), lagDiscount
		if !isDaily(w.cut) {
			discount *= 2
		}
		for i, a := range usable {
			for _, b := range usable[i+1:] {
				p, q := w.periods[a], w.periods[b]
				pairs = append(pairs, periodPair{w, [2]int{a, b}})
				weights = append(weights, float64(p.to-p.from)*float64(q.to-q.from)/math.Pow(float64(q.index-p.index), discount))
			}
		}
		pool.add(pairs, weights, w.weight*float64(len(usable))/float64(len(w.periods)))
	}
	if len(pool.values) == 0 {
		return errAllHeldOut
	}
	var tr trainer
	sum := &Model{Visits: model.Visits.Zeros(), Pairs: model.Pairs.Zeros()}
	return descend(ctx, slices.Concat(model.Visits, model.Pairs), slices.Concat(sum.Visits, sum.Pairs), steps, evidenceDecay, func() {
		p := pool.draw(random)
		tr.gradient(sum, model, p.labeled, p.batch(random))
	})
}

// batch draws sessions of both periods. Most are of users who are in both, if there are enough.
func (p periodPair) batch(random *rand.Rand) (sides [2][]int32) {
	a, b := p.periods[p.ends[earlier]], p.periods[p.ends[later]]
	laterOf := map[uint32]int32{}
	for i := b.from; i < b.to; i++ {
		laterOf[p.users[i]] = i
	}
	for _, i := range random.Perm(int(a.to - a.from)) {
		own := a.from + int32(i)
		if partner, ok := laterOf[p.users[own]]; ok && len(sides[earlier]) < 3*batchSide/4 {
			sides[earlier], sides[later] = append(sides[earlier], own), append(sides[later], partner)
			delete(laterOf, p.users[own])
		}
	}
	for side, period := range [2]period{a, b} {
		for _, i := range random.Perm(int(period.to - period.from)) {
			if own := period.from + int32(i); len(sides[side]) < batchSide && !slices.Contains(sides[side], own) {
				sides[side] = append(sides[side], own)
			}
		}
	}
	return sides
}

// A trainer computes the gradient of the evidence. It holds nothing but scratch.
type trainer struct {
	comparison
	visits   [2][]perceptron.Pass // by side and position, as are the next
	dWeights [2][][]byChannel
	dScales  [2][]byChannel // with respect to the logarithm of a scale
	pairPass perceptron.Pass
	backprop perceptron.Backprop
}

// gradient adds to sum the gradient of the model's loss on all pairs of two sides, and returns that loss.
func (t *trainer) gradient(sum, m *Model, w *labeled, sides [2][]int32) float64 {
	t.window, t.sides = &w.window, sides
	for side, sessions := range sides {
		t.visits[side], t.dWeights[side] = scratch.Extend(t.visits[side], len(sessions)), scratch.Extend(t.dWeights[side], len(sessions))
		t.dScales[side] = scratch.Zeroed(t.dScales[side], len(sessions))
		for i, number := range sessions {
			w.visitFeatures(&t.visits[side][i], &w.sessions[number])
			w.embed(&w.sessions[number], m.Visits, &t.visits[side][i])
			t.dWeights[side][i] = scratch.Zeroed(t.dWeights[side][i], len(w.sessions[number].moments))
		}
	}
	t.listAll()
	features := t.pairPass.Begin(len(t.pairs), pairFeatures)
	t.eachPair(0, len(sides[later]), func(i int, a, b *session, shared [][2]int32) {
		w.pairFeatures((*[pairFeatures]float32)(features[i*pairFeatures:]), a, b, shared)
	})
	loss := t.loss(m.Pairs.Forward(&t.pairPass), t.backprop.Begin(len(t.pairs)), w.users)
	t.throughPairs(features, m.Pairs.Backward(sum.Pairs, &t.pairPass, &t.backprop))
	for side, sessions := range sides {
		for i := range sessions {
			t.throughEmbedding(side, i, m.Visits)
			m.Visits.Backward(sum.Visits, &t.visits[side][i], &t.backprop)
		}
	}
	return loss
}

// loss returns the surprise of all sessions, and sets slopes to its gradient. The odds of a return enter as a prior that
// is taken from the truth, so that the network learns the evidence alone.
func (t *trainer) loss(outputs, slopes []float32, users []uint32) (loss float64) {
	isRight := func(pair int) bool {
		ends := t.pairs[pair].ends
		return users[t.sides[earlier][ends[earlier]]] == users[t.sides[later][ends[later]]]
	}
	returning := 0
	for i := range t.pairs {
		returning += int(vec.OneIf(isRight(i)))
	}
	strides := [2]int{1, len(t.sides[earlier])} // between the pairs of neighbors on a side
	for side, sessions := range t.sides {
		others := len(t.sides[1-side])
		logPrior := vec.Log(float32(returning+1) / float32(max(len(sessions)-returning, 0)+1) / float32(others))
		for own := range sessions {
			pair := func(other int) int { return own*strides[side] + other*strides[1-side] }
			loss += surprise(others,
				func(i int) float32 { return logPrior + outputScale*outputs[pair(i)*perceptron.Width] },
				func(i int) bool { return isRight(pair(i)) },
				func(i int, slope float32) { slopes[pair(i)*perceptron.Width] += outputScale * slope })
		}
	}
	return loss
}

// throughPairs takes the gradient of the pairs' features to those of each session's weights and scales.
func (t *trainer) throughPairs(features, dFeatures []float32) {
	t.eachPair(0, len(t.sides[later]), func(i int, a, b *session, shared [][2]int32) {
		if len(shared) == 0 {
			return
		}
		ends, own, d := t.pairs[i].ends, features[i*pairFeatures:], dFeatures[i*perceptron.Width:]
		var dDots byChannel
		for c := fixedChannels; c < channels; c++ {
			similarity, root := own[similarityFeatures+c]+1, own[overlapFeatures+c]/2+1
			dCosine, cosine := d[similarityFeatures+c]*8/similarity, similarity*similarity/16-1e-4
			dDots[c] = dCosine*a.scales[c]*b.scales[c] + d[overlapFeatures+c]/(2*root*root*root)
			t.dScales[earlier][ends[earlier]][c] += dCosine * cosine
			t.dScales[later][ends[later]][c] += dCosine * cosine
		}
		dAs, dBs := t.dWeights[earlier][ends[earlier]], t.dWeights[later][ends[later]]
		for _, moments := range shared {
			dA, dB, weightA, weightB := &dAs[moments[earlier]], &dBs[moments[later]], &a.weights[moments[earlier]], &b.weights[moments[later]]
			for c := fixedChannels; c < channels; c++ {
				dA[c] += dDots[c] * weightB[c]
				dB[c] += dDots[c] * weightA[c]
			}
		}
	})
}

// throughEmbedding begins a backward pass with the gradient of the outputs that a session was embedded from.
func (t *trainer) throughEmbedding(side, position int, visits perceptron.Network) {
	s, dWeights, dScales := t.session(side, int32(position)), t.dWeights[side][position], &t.dScales[side][position]
	slopes, outputs := t.backprop.Begin(len(s.moments)), t.visits[side][position].Outputs(visits)
	for i := range s.moments {
		for c := fixedChannels; c < channels; c++ {
			at, weight := i*perceptron.Width+c-fixedChannels, s.weights[i][c]
			if slope := weight * (dWeights[i][c] - dScales[c]*weight*s.scales[c]*s.scales[c]); outputs[at] < maxLogWeight && abs(slope) > 1e-12 {
				slopes[at] = slope
			}
		}
	}
}
