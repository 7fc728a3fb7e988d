package nn

import "math"

// A Step is one update by an optimizer.
type Step struct {
	Optimizer   Optimizer
	Rate        float32
	Momentum    float32 // the decay of Velocity
	WeightDecay float32 // not for NesterovSGD
	Number      int     // counted from 1; not for NesterovSGD
}

// An Optimizer is a rule for updating parameters, as PyTorch defines it.
type Optimizer int

// The optimizers. A GPU has the first two.
const (
	NesterovSGD Optimizer = iota
	AdamW
	Adam
	Adamax // its Variance is the square of the decaying maximum
)

// Adam's remaining settings are PyTorch's defaults.
const (
	VarianceDecay = 0.999
	Epsilon       = 1e-8
)

// Corrections returns the factors by which Adam makes up for starting its Velocity,
// and the root of its Variance, at zero.
func (s Step) Corrections() (velocity, deviation float32) {
	n := float64(s.Number)
	return float32(1 / (1 - math.Pow(float64(s.Momentum), n))), float32(1 / math.Sqrt(1-math.Pow(VarianceDecay, n)))
}

// Apply updates the part of state that lies from one index to another.
func (s Step) Apply(state State, gradient []float32, from, to int) {
	params, velocity := state.Params[from:to], state.Velocity[from:to]
	if s.Optimizer != NesterovSGD {
		Adapt(params, velocity, state.Variance[from:to], gradient[from:to], s.Factors())
		return
	}
	for i, g := range gradient[from:to] {
		velocity[i] = s.Momentum*velocity[i] + g + Flush - Flush
		params[i] -= s.Rate * (g + s.Momentum*velocity[i])
	}
}

// Flush is added to a decaying mean and taken away again, so that an idle parameter's never becomes subnormal, which is slow.
const Flush = 1e-12

// Factors turn [Adapt] into one step of AdamW, Adam or Adamax.
type Factors = struct{ Penalty, Momentum, Fresh, Memory, Gain, Peak, Fix, Rate, Shrink float32 }

// Factors returns those of the step.
func (s Step) Factors() Factors {
	fixVelocity, fixDeviation := s.Corrections()
	f := Factors{
		Penalty: s.WeightDecay, Momentum: s.Momentum, Fresh: 1 - s.Momentum,
		Memory: VarianceDecay, Gain: 1 - VarianceDecay, Fix: fixDeviation, Rate: s.Rate * fixVelocity,
	}
	if s.Optimizer == AdamW {
		f.Penalty, f.Shrink = 0, s.Rate*s.WeightDecay
	}
	if s.Optimizer == Adamax {
		f.Memory, f.Gain, f.Peak, f.Fix = VarianceDecay*VarianceDecay, 0, 1, 1
	}
	return f
}

// Adapt moves each parameter by the mean of its gradients over their magnitude.
func Adapt(params, velocity, variance, gradient []float32, f Factors) {
	for i, p := range params {
		g := gradient[i] + f.Penalty*p
		velocity[i] = f.Momentum*velocity[i] + f.Fresh*g + Flush - Flush
		variance[i] = max(f.Memory*variance[i]+f.Gain*g*g, f.Peak*g*g, Flush*Flush)
		deviation := float32(math.Sqrt(float64(variance[i])))*f.Fix + Epsilon
		params[i] -= f.Shrink*p + f.Rate*velocity[i]/deviation
	}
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
