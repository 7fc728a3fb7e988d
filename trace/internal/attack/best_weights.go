package attack

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/telltale-privacy/telltale/internal/splitmix"
	"github.com/telltale-privacy/telltale/trace/internal/logit"
)

// weights turn the members' scores into a guess. One regression ranks the candidates,
// and another says how likely the first of them is to be right.
type weights struct {
	ranking, confidence *logit.Model
	oneVisit            bool // no visit to a monitored site could be held out
}

// The priors were chosen on all development sets together: see docs/attacks.md.
var (
	rankingWeights = [scoreCount]float64{
		wholeScore: 4, countsScore: 0.5, orderScore: 1, curveScore: 1, sizesScore: 14,
		embeddingScore: 3, cosineScore: 8, contrastScore: 20, forestScore: 0.4, networkScore: 2.5,
	}
	// With one visit to each site nothing can be held out, and how visits vary is only supposed.
	oneVisitWeights = [scoreCount]float64{
		orderScore: 6, curveScore: 80, sizesScore: 40, cosineScore: 20, contrastScore: 80, forestScore: 4,
	}
	rankingDeviations = [scoreCount]float64{
		wholeScore: 4, countsScore: 2, orderScore: 2, curveScore: 2, timingScore: 2, sizesScore: 6, embeddingScore: 2,
		cosineScore: 5, contrastScore: 15, forestScore: 1, networkScore: 0.7, noveltyScore: 2, popularityScore: 0.3,
	}
	// These are in the order of the evidence in [weights.first].
	confidenceWeights    = []float64{-1, 0.6, 0.5, 0, 0, 0.3, 0, 0, -1, -1, 0}
	confidenceDeviations = []float64{3, 0.3, 1, 1, 1, 1, 1, 1, 2, 2, 2}
)

// fade lets the weights on a stream follow the latest thousand visits or so, as the members grow stronger.
const fade = 0.999

// streamWeights returns those that hold before any visit.
func streamWeights() weights { return newWeights(rankingWeights, rankingDeviations) }

func newWeights(ranking, deviations [scoreCount]float64) weights {
	// Some visits, such as error pages, no weights could rank rightly.
	return weights{ranking: logit.New(ranking[:], deviations[:], 0.02), confidence: logit.New(confidenceWeights, confidenceDeviations, 0)}
}

// validatedWeights returns those that suit the outcomes of a validation.
func validatedWeights(outcomes []outcome) weights {
	deviations := rankingDeviations
	deviations[noveltyScore], deviations[popularityScore] = 1e-3, 1e-3 // they would show which site a visit was taken from
	priors, oneVisit := rankingWeights, !slices.ContainsFunc(outcomes, func(o outcome) bool { return o.site != Unmonitored })
	if oneVisit {
		priors = oneVisitWeights
	}
	w := newWeights(priors, deviations)
	w.oneVisit = oneVisit
	w.fit(outcomes)
	return w
}

// An outcome is the scores for a visit that the members had not learned, with its site.
type outcome struct {
	scores
	site int
}

func (w weights) fit(outcomes []outcome) {
	var examples []logit.Example
	for _, o := range outcomes {
		if right := slices.Index(o.sites, o.site); right >= 0 {
			examples = append(examples, logit.Example{Scores: o.candidates, Right: right})
		}
	}
	w.ranking.Fit(examples)
	examples = nil
	for _, o := range outcomes {
		examples = append(examples, w.confidenceExample(o))
	}
	w.confidence.Fit(examples)
}

// errorRate returns the share of the outcomes in which the guess is wrong, or 0 if there are none.
func (w weights) errorRate(outcomes []outcome) float64 {
	wrong := 0.0
	for _, o := range outcomes {
		if g := w.guess(o.scores, nil); g.Site != o.site && (o.site != Unmonitored || !g.Rejected) {
			wrong++
		}
	}
	return wrong / float64(max(len(outcomes), 1))
}

func (w weights) learn(o outcome) {
	w.confidence.Learn(w.confidenceExample(o), fade)
	if right := slices.Index(o.sites, o.site); right >= 0 {
		w.ranking.Learn(logit.Example{Scores: o.candidates, Right: right}, fade)
	}
}

func (w weights) confidenceExample(o outcome) logit.Example {
	first, evidence := w.first(o.scores)
	if o.sites[first] == o.site {
		return logit.Example{Scores: evidence, Right: 0}
	}
	return logit.Example{Scores: evidence, Right: 1}
}

// probabilities ranks the candidates. Random padding turns the order of cells into noise, which one visit cannot show.
// The model sees through more of it. So with one visit, what goes by that order counts as far as it agrees with the model,
// unless the embeddings bunch up.
func (w weights) probabilities(s scores) []float64 {
	if !w.oneVisit {
		return w.ranking.Probabilities(s.candidates)
	}
	var order, cosine []float64
	for _, c := range s.candidates {
		order, cosine = append(order, c[orderScore]), append(cosine, c[cosineScore])
	}
	trust := 1.0 // if either cannot tell the sites apart at all
	if agreement := stat.Correlation(order, cosine, nil); !math.IsNaN(agreement) {
		trust -= min(s.spread/0.15, 1) * (1 - math.Pow(max(agreement, 0), 3))
	}
	candidates := slices.Clone(s.candidates)
	for i := range candidates {
		candidates[i] = slices.Clone(candidates[i])
		for _, member := range []int{orderScore, curveScore, forestScore} {
			candidates[i][member] *= trust
		}
	}
	return w.ranking.Probabilities(candidates)
}

// first returns the likeliest candidate, and the evidence for its being right and for its being wrong.
func (w weights) first(s scores) (first int, evidence [][]float64) {
	p := w.probabilities(s)
	first = slices.Index(p, slices.Max(p))
	own, margin := s.candidates[first], 0.0
	if len(p) > 1 {
		margin = math.Log(p[first] / (1 - p[first] + 1e-6))
	}
	right := []float64{
		1, margin, own[wholeScore], own[orderScore], own[embeddingScore], -math.Log(1.02 - own[cosineScore]), own[forestScore], own[networkScore],
		s.forestRejects, s.networkRejects, own[noveltyScore],
	}
	return first, [][]float64{right, make([]float64, len(right))}
}

// guess names a site, and the one that each member prefers.
func (w weights) guess(s scores, members []int) Guess {
	first, evidence := w.first(s)
	wrong := w.confidence.Probabilities(evidence)[1]
	g := Guess{Site: s.sites[first], Distance: wrong, Rejected: wrong > 0.5, Members: make([]int, len(members))}
	for m, place := range members {
		preferred := 0
		for i, candidate := range s.candidates {
			if candidate[place] > s.candidates[preferred][place] {
				preferred = i
			}
		}
		g.Members[m] = s.sites[preferred]
	}
	return g
}

// embed adds up a random direction for each site, and one for none, each by its likelihood.
// The fourth root keeps the runners-up in sight.
func (w weights) embed(s scores) []float32 {
	_, evidence := w.first(s)
	sure, vector := w.confidence.Probabilities(evidence), make([]float32, 128)
	add := func(site int, p float64) {
		length := float32(math.Sqrt(math.Sqrt(p)))
		for half := range 2 {
			signs := splitmix.Hash(half).Mix(uint64(site))
			for i := range 64 {
				vector[64*half+i] += length * (float32(signs>>i&1)*2 - 1)
			}
		}
	}
	add(Unmonitored, sure[1])
	for i, p := range w.probabilities(s) {
		add(s.sites[i], sure[0]*p)
	}
	return vector
}
