package nn

import (
	"math"
	"testing"
)

// The wanted values are those of torch.optim, for the same three gradients.
func TestOptimizersStepAsInPyTorch(t *testing.T) {
	for optimizer, want := range map[Optimizer]float64{NesterovSGD: 1.322550, AdamW: 0.935224, Adam: 0.965622, Adamax: 0.947283} {
		state := State{Params: []float32{1}, Velocity: []float32{0}, Variance: []float32{0}}
		for i, gradient := range []float32{0.5, -2, 0.25} {
			Step{Optimizer: optimizer, Rate: 0.1, Momentum: 0.9, WeightDecay: 0.2, Number: i + 1}.Apply(state, []float32{gradient}, 0, 1)
		}
		if got := float64(state.Params[0]); math.Abs(got-want) > 1e-5 {
			t.Errorf("optimizer %d ends at %v, want %v", optimizer, got, want)
		}
	}
}
