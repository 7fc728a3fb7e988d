package learned

import (
	"math"

	"github.com/telltale-privacy/telltale/hostlog/internal/linker/nearest"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/perceptron"
	"github.com/telltale-privacy/telltale/hostlog/internal/scratch"
	"github.com/telltale-privacy/telltale/internal/vec"
)

// Two sessions are compared in several channels, each of which weighs their hosts in its own way.
// The first two follow fixed formulas, and the model supplies the weights of the others.
const (
	rarityChannel = iota // counts times rarity, as in TF-IDF
	countChannel         // counts alone, as in the paper's best transform
	fixedChannels

	learnedChannels = 6
	channels        = fixedChannels + learnedChannels

	maxLogWeight = 6
	// The index compares vectors of this length, in whole numbers. Their products then add up exactly in single
	// precision, and so alike in any order of the hosts.
	vectorLength = 3000
)

// byChannel has a value for each channel.
type byChannel [channels]float32

// An embedding is a session's shared hosts as a sparse vector in each channel.
type embedding struct {
	weights []byChannel // by moment
	// scales is one over the length of the weights, padded so that a session of a few common hosts resembles nobody.
	scales byChannel
	// terms is what the index holds: for each moment a blend of its weights, and then the terms of the outline.
	terms []nearest.Term
}

func fixedWeights(requests uint32, rarity float32) (rare, count float32) {
	count = ln(1 + requests)
	return count * (atMost(rarity, 10) + 0.3) / 2, count
}

// embed sets a session's weights and scales, from the pass that visitFeatures began.
func (w *window) embed(s *session, visits perceptron.Network, work *perceptron.Pass) {
	outputs := visits.Forward(work)
	s.weights = scratch.Resized(s.weights, len(s.moments))
	// Sums are in double precision, so that the order of the hosts does not show in the rounded result.
	squares := [channels]float64{float64(s.squares[rarityChannel]), float64(s.squares[countChannel])}
	for i, at := range s.moments {
		weights := &s.weights[i]
		weights[rarityChannel], weights[countChannel] = fixedWeights(s.Visits[at.visit].Count, w.rarity(w.hosts[at.host].sessions))
		for c, logWeight := range (*[learnedChannels]float32)(outputs[i*perceptron.Width:]) {
			weight := vec.Exp(clamp(logWeight, -20, maxLogWeight))
			weights[fixedChannels+c] = weight
			squares[fixedChannels+c] += float64(weight * weight)
		}
	}
	for c, sum := range squares {
		s.scales[c] = float32(1 / math.Sqrt(1+sum))
	}
}

// blend sets a session's terms. The fixed rarity channel has a part in them, so that a log unlike those that the
// model was fitted on still gets its pairs looked at.
func (w *window) blend(s *session) {
	const rarityPart, learnedPart = 0.25, 0.75 / learnedChannels
	s.terms = scratch.Resized(s.terms, len(s.moments)+12)[:len(s.moments)]
	for i, at := range s.moments {
		var squares float32
		for c := fixedChannels; c < channels; c++ {
			share := s.weights[i][c] * s.scales[c]
			squares += share * share
		}
		rare := s.weights[i][rarityChannel] * s.scales[rarityChannel]
		s.terms[i] = nearest.Term{Word: at.host, Weight: float32(1 + int(vectorLength*sqrt(rarityPart*rare*rare+learnedPart*squares)))}
	}
	s.terms = s.appendTerms(s.terms, uint32(len(w.hosts)), outlineWords(len(w.sessions)))
}

// words returns the number of words that terms can have.
func (w *window) words() int { return len(w.hosts) + outlineWords(len(w.sessions)) }
