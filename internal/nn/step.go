package nn

import "math"

// A Step is one update by an optimizer.
type Step struct {
	Optimizer   Optimizer
	Rate        float32
	Momentum    float32 // the decay of Velocity
	WeightDecay float32 // AdamW only
	Number      int     // counted from 1; AdamW only
}

// An Optimizer is a rule for updating parameters, as PyTorch defines it.
type Optimizer int

// The optimizers.
const (
	NesterovSGD Optimizer = iota
	AdamW
)

// AdamW's remaining settings are PyTorch's defaults.
const (
	VarianceDecay = 0.999
	Epsilon       = 1e-8
)

// Corrections returns the factors by which AdamW makes up for starting its Velocity,
// and the root of its Variance, at zero.
func (s Step) Corrections() (velocity, deviation float32) {
	n := float64(s.Number)
	return float32(1 / (1 - math.Pow(float64(s.Momentum), n))), float32(1 / math.Sqrt(1-math.Pow(VarianceDecay, n)))
}

// Apply updates the part of state that lies from one index to another.
func (s Step) Apply(state State, gradient []float32, from, to int) {
	params, velocity, variance := state.Params[from:to], state.Velocity[from:to], state.Variance[from:to]
	if s.Optimizer == NesterovSGD {
		for i, g := range gradient[from:to] {
			velocity[i] = flush(s.Momentum*velocity[i] + g)
			params[i] -= s.Rate * (g + s.Momentum*velocity[i])
		}
		return
	}
	fixVelocity, fixDeviation := s.Corrections()
	for i, g := range gradient[from:to] {
		velocity[i] = flush(s.Momentum*velocity[i] + (1-s.Momentum)*g)
		variance[i] = flush(VarianceDecay*variance[i] + (1-VarianceDecay)*g*g)
		deviation := float32(math.Sqrt(float64(variance[i])))*fixDeviation + Epsilon
		params[i] -= s.Rate * (s.WeightDecay*params[i] + velocity[i]*fixVelocity/deviation)
	}
}

// flush keeps the decaying means of an idle parameter from becoming subnormal, which is slow.
func flush(x float32) float32 {
	if math.Abs(float64(x)) < 1e-30 {
		return 0
	}
	return x
}

// OneCycle returns a step's share of the peak rate. It follows half a cosine up from a 25th, over the first tenth
// of the steps, and half of one down to zero.
func OneCycle(step, steps int) float64 {
	const warmUp = 0.1
	at := (float64(step) + 0.5) / float64(steps)
	if at < warmUp {
		return 0.04 + 0.96*(1-math.Cos(math.Pi*at/warmUp))/2
	}
	return (1 + math.Cos(math.Pi*(at-warmUp)/(1-warmUp))) / 2
}
