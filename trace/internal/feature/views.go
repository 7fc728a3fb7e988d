package feature

import (
	"math"
	"math/bits"
	"slices"
)

// The views below each describe one side of a visit. Their features are on a logarithmic scale, where a visit's
// noise is about the same for small sites and large ones, as a linear discriminant assumes.

// logarithms replaces the features from start on with the logarithm of one more than their magnitude, and keeps their sign.
func logarithms(features []float32, start int) []float32 {
	for i, x := range features[start:] {
		if x != 0 {
			features[start+i] = float32(math.Copysign(math.Log(1+math.Abs(float64(x))), float64(x)))
		}
	}
	return features
}

// Counts appends how much went each way: in all, in bursts, in answer to each request, and between pauses.
func (v *Visit) Counts(features []float32) []float32 {
	start := len(features)
	var turns, requests, pauses []int
	var patterns [16]float64 // of four cells in a row
	times, pattern := v.times[all], 0
	for i, size := range v.sizes {
		pattern = (pattern<<1 | int(math.Float64bits(size)>>63)) & 15
		if patterns[pattern]++; i == 0 {
			continue
		}
		if turn := pattern & 3; turn == 0b01 || turn == 0b10 {
			if turns = append(turns, i); turn == 0b10 && (times[i]-times[i-1] > 0.002 || !v.timed) {
				requests = append(requests, i)
			}
		}
		if times[i]-times[i-1] > 0.02 {
			pauses = append(pauses, i)
		}
	}
	sent, received := v.totals()
	features = appendAll(features, float64(len(v.sizes)), float64(len(v.times[out])), float64(len(v.times[in])), sent, received)
	down, up := v.amounts(in, turns), v.amounts(out, turns)
	features = appendTails(appendLargest(features, down, 10), down, 4, 32)
	features = appendTails(appendLargest(features, up, 5), up, 2, 10)
	responses := v.amounts(in, requests)
	features = appendHistogram(appendAll(features, float64(len(responses))), responses, 4, 32)
	for _, least := range []float64{0.02, 0.1, 0.3, 1} {
		pauses = slices.DeleteFunc(pauses, func(i int) bool { return times[i]-times[i-1] <= least })
		stretches := v.amounts(in, pauses)
		features = appendPadded(appendAll(features, float64(len(stretches))), 2, stretches)
		slices.Sort(stretches)
		slices.Reverse(stretches)
		features = appendPadded(features, 4, stretches)
	}
	return logarithms(appendAll(features, patterns[:]...), start)
}

// amounts cuts the visit before the given cells. It returns how much went one way, in cells or their worth of bytes,
// in each stretch that has any.
func (v *Visit) amounts(way int, cuts []int) (amounts []float64) {
	before := 0.0
	for _, cut := range append(cuts, len(v.sizes)) {
		if upTo := v.running[way][cut]; upTo > before {
			amounts, before = append(amounts, (upTo-before)/v.cell), upTo
		}
	}
	return amounts
}

// appendLargest appends a summary of the values, and the n largest. It sorts them.
func appendLargest(features []float32, values []float64, n int) []float32 {
	slices.Sort(values)
	mean, deviation := moments(values)
	features = appendAll(features, mean, deviation)
	for _, q := range []float64{0.9, 0.75, 0.5, 0.25} {
		features = appendAll(features, quantile(values, q))
	}
	slices.Reverse(values)
	return appendPadded(features, n, values)
}

// appendHistogram counts the values in n bins, of which so many span a doubling.
func appendHistogram(features []float32, values []float64, perDoubling float64, n int) []float32 {
	features = append(features, make([]float32, n)...)
	for _, x := range values {
		features[len(features)-n+min(int(math.Log2(1+x)*perDoubling), n-1)]++
	}
	return features
}

// appendTails is appendHistogram, with the values of all higher bins added to each.
func appendTails(features []float32, values []float64, perDoubling float64, n int) []float32 {
	features = appendHistogram(features, values, perDoubling, n)
	for i := len(features) - 2; i >= len(features)-n; i-- {
		features[i] += features[i+1]
	}
	return features
}

// Order appends where the outgoing cells lie, most finely at the start, where visits to a page differ least.
func (v *Visit) Order(features []float32) []float32 {
	start, outgoing := len(features), v.positions[out]
	before := func(position float64) float64 {
		n, _ := slices.BinarySearch(outgoing, position)
		return float64(n)
	}
	features = appendPadded(features, 30, outgoing)
	last := 0.0
	for step := range 44 {
		reach := 5 * math.Exp2(float64(step)/4)
		n := before(reach)
		if features, last = appendAll(features, n, n-last), n; step%2 == 0 {
			features = appendAll(features, float64(len(outgoing))-before(float64(len(v.sizes))-reach))
		}
	}
	concentration := v.concentration()
	return logarithms(appendParts(appendPadded(features, 32, concentration), concentration, 35), start)
}

// Timing appends how many cells had gone each way by some moments, when some shares of them had, and how long the gaps between cells were.
func (v *Visit) Timing(features []float32) []float32 {
	start := len(features)
	for _, times := range v.times[:all] {
		times = v.sorted(times)
		for step := range 21 {
			n, _ := slices.BinarySearch(times, 0.1*math.Exp2(float64(step)/2))
			features = append(features, float32(n))
		}
		for _, share := range []float64{0.25, 0.5, 0.75, 0.9, 1} {
			features = appendAll(features, 100*quantile(times, share))
		}
	}
	var gaps [4][8]float64 // by the directions on both sides, and in powers of four from 0.1 ms
	for i := 1; i < len(v.sizes); i++ {
		gap := uint64(max(v.times[all][i]-v.times[all][i-1], 0)*1e4) + 1
		gaps[math.Float64bits(v.sizes[i-1])>>63<<1|math.Float64bits(v.sizes[i])>>63][min((bits.Len64(gap)-1)/2, 7)]++
	}
	for _, counts := range gaps {
		features = appendAll(features, counts[:]...)
	}
	return logarithms(features, start)
}

// Sizes appends how often each packet size occurs, as in Herrmann, Wendolsky and Federrath (CCSW 2009):
// in bins of 50 bytes, and exactly, by a hash.
func (v *Visit) Sizes(features []float32) []float32 {
	var bins [63]float64
	var hashed [256]float64
	for _, size := range v.sizes {
		bins[int(min(max(size/50, -31), 31))+31]++
		hashed[uint32(int32(size))*2654435761>>24]++
	}
	return logarithms(appendAll(appendAll(features, bins[:]...), hashed[:]...), len(features))
}

// Curve appends CUMUL's curve at 20 points, as thirds of their share of the whole, and the logarithms of its totals.
// Where pages load alike each time, the Euclidean distance between those finds a site from one visit.
func (v *Visit) Curve(features []float32) []float32 {
	sent, received := v.totals()
	features = appendAll(features, math.Log1p(received), 0.2*math.Log1p(sent))
	start := len(features)
	features = v.appendCurve(features, 20, func(i int) float64 { return (sent + received) * float64(i+1) / 20 })
	for i := range features[start:] {
		features[start+i] /= float32(3 * max(sent+received, 1))
	}
	return features
}

// Slots appends the cells that went each way in each of the first 20 seconds, and then in every 4 up to a minute.
func (v *Visit) Slots(features []float32) []float32 {
	for _, times := range v.times[:all] {
		var slots [31]float64
		for _, at := range times {
			slots[int(max(min(at, 15+at/4, 30), 0))]++
		}
		features = appendAll(features, slots[:]...)
	}
	return features
}
