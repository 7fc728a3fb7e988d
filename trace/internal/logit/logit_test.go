package logit

import (
	"math"
	"math/rand/v2"
	"testing"
)

// Candidates are chosen by a weighted sum of scores plus Gumbel noise, which is the model exactly.
func TestTheTrueWeightsAreFound(t *testing.T) {
	truth, rng := []float64{2, -1, 0}, rand.New(rand.NewPCG(1, 2))
	examples := make([]Example, 3000)
	for i := range examples {
		e, highest := &examples[i], math.Inf(-1)
		for candidate := range 4 {
			s := []float64{rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()}
			if utility := truth[0]*s[0] + truth[1]*s[1] - math.Log(rng.ExpFloat64()); utility > highest {
				e.Right, highest = candidate, utility
			}
			e.Scores = append(e.Scores, s)
		}
	}
	priors, deviations := []float64{0, 0, 1}, []float64{2, 2, 2}
	batch, stream := New(priors, deviations, 0), New(priors, deviations, 0)
	batch.Fit(examples)
	for _, e := range examples {
		stream.Learn(e, 0.999)
	}
	for i, want := range truth {
		if math.Abs(batch.weights[i]-want) > 0.2 || math.Abs(stream.weights[i]-want) > 0.2 {
			t.Errorf("fitted %v and learned %v, want %v", batch.weights, stream.weights, truth)
		}
	}
}
