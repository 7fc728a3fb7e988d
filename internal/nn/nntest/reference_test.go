package nntest

import (
	"math"
	"testing"
)

func TestReferenceHasTheGradientOfFiniteDifferences(t *testing.T) {
	for name, s := range samples() {
		eachTensor(s.network, func(tensor string, layer, from, to int) {
			const change = 1e-6
			loss := func(step float64) float64 {
				r := newReference(s.network, s.params)
				step /= dot(s.gradient[from:to], s.gradient[from:to])
				for i := from; i < to; i++ {
					r.params[i] += step * s.gradient[i]
				}
				return dot(r.forward(widen(1, s.inputs...), true).values, widen(1, s.vectorGradients)[0])
			}
			if slope := (loss(change) - dot(s.vectors, widen(1, s.vectorGradients)[0])) / change; !(math.Abs(slope-1) < 1e-3) {
				t.Errorf("%s, %s %d: the loss changes %g times as fast as the gradient says", name, tensor, layer, slope)
			}
		})
	}
}
