// Package logit is conditional logistic regression: it learns weights by which the right one of several
// candidates gets the highest weighted sum of scores. It keeps no example.
package logit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// An Example is the scores of each candidate, and which is right.
type Example struct {
	Scores [][]float64
	Right  int
}

// A Model is safe for concurrent use once it has stopped learning.
type Model struct {
	priors, deviations []float64
	outliers           float64
	weights            []float64
	// curvature is that of the loss on the examples so far, and target the weights that they ask for, times it.
	curvature *mat.SymDense
	target    []float64
}

// New returns a model with a prior weight for each score, and by how much each may well be off.
// Outliers is the share of examples that no weights could get right, which would otherwise flatten them all.
func New(priors, deviations []float64, outliers float64) *Model {
	return &Model{
		priors: priors, deviations: deviations, outliers: outliers, weights: slices.Clone(priors),
		curvature: mat.NewSymDense(len(priors), nil), target: make([]float64, len(priors)),
	}
}

// Weights returns the weight of each score.
func (m *Model) Weights() []float64 { return slices.Clone(m.weights) }

// Probabilities returns that of each candidate.
func (m *Model) Probabilities(scores [][]float64) []float64 {
	p := make([]float64, len(scores))
	for i, s := range scores {
		p[i] = floats.Dot(m.weights, s)
	}
	highest, sum := slices.Max(p), 0.0
	for i := range p {
		p[i] = math.Exp(p[i] - highest)
		sum += p[i]
	}
	floats.Scale(1/sum, p)
	return p
}

// Learn takes one Newton step for an example, after those before it have faded to a share of their weight.
func (m *Model) Learn(e Example, fade float64) {
	m.curvature.ScaleSym(fade, m.curvature)
	floats.Scale(fade, m.target)
	m.add(e)
	m.solve(1)
}

// Fit finds the weights for the examples, and forgets any earlier ones.
func (m *Model) Fit(examples []Example) {
	for range 15 {
		m.curvature.Zero()
		clear(m.target)
		for _, e := range examples {
			m.add(e)
		}
		m.solve(0.5) // whole steps can overshoot
	}
}

// add approximates the loss on an example by a parabola around the present weights.
func (m *Model) add(e Example) {
	p, n := m.Probabilities(e.Scores), len(m.weights)
	trust := p[e.Right] / (p[e.Right] + 1e-12 + m.outliers/float64(len(p)))
	mean, deviation := make([]float64, n), make([]float64, n)
	for i, s := range e.Scores {
		floats.AddScaled(mean, p[i], s)
	}
	for i, s := range e.Scores {
		if p[i] > 1e-6 {
			floats.SubTo(deviation, s, mean)
			m.curvature.SymRankOne(m.curvature, trust*p[i], mat.NewVecDense(n, deviation))
			floats.AddScaled(m.target, trust*p[i]*floats.Dot(deviation, m.weights), deviation)
		}
	}
	floats.AddScaled(m.target, trust, floats.SubTo(deviation, e.Scores[e.Right], mean))
}

// solve moves the weights a share of the way to the lowest point of the parabolas and the priors.
func (m *Model) solve(share float64) {
	n := len(m.weights)
	curvature, target := mat.NewSymDense(n, nil), slices.Clone(m.target)
	curvature.CopySym(m.curvature)
	for i, prior := range m.priors {
		precision := 1 / (m.deviations[i] * m.deviations[i])
		curvature.SetSym(i, i, curvature.At(i, i)+precision)
		target[i] += precision * prior
	}
	var factors mat.Cholesky
	var lowest mat.VecDense
	if factors.Factorize(curvature) && factors.SolveVecTo(&lowest, mat.NewVecDense(n, target)) == nil { // as the priors ensure
		for i := range m.weights {
			m.weights[i] += share * (lowest.AtVec(i) - m.weights[i])
		}
	}
}
