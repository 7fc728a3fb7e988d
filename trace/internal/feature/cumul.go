package feature

import "math"

// CUMUL appends the 104 features of Panchenko et al. (NDSS 2016): the count and the total size for each direction,
// and the running sum of signed sizes at 100 even steps of the running sum of their magnitudes.
func (v *Visit) CUMUL(features []float32) []float32 {
	sent, received := v.totals()
	features = appendAll(features, float64(len(v.times[out])), float64(len(v.times[in])), sent, received)
	first := 0.0
	if len(v.sizes) > 0 {
		first = math.Abs(v.sizes[0])
	}
	return v.appendCurve(features, 100, func(i int) float64 { return first + (sent+received-first)*float64(i)/99 })
}

func (v *Visit) totals() (sent, received float64) {
	return v.running[out][len(v.sizes)], v.running[in][len(v.sizes)]
}

// appendCurve appends the running sum of signed sizes at n rising points of the running sum of their magnitudes.
func (v *Visit) appendCurve(features []float32, n int, point func(i int) float64) []float32 {
	var walked, signed float64
	rest := v.sizes
	for i := range n {
		at := point(i)
		for len(rest) > 0 && walked+math.Abs(rest[0]) <= at {
			walked, signed, rest = walked+math.Abs(rest[0]), signed+rest[0], rest[1:]
		}
		partial := 0.0
		if len(rest) > 0 {
			partial = math.Copysign(at-walked, rest[0])
		}
		features = appendAll(features, signed+partial)
	}
	return features
}
