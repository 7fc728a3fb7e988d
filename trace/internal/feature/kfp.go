package feature

import (
	"math"
	"slices"
)

const kfpSize = 175

// KFP appends the 175 features of k-fingerprinting (Hayes and Danezis, USENIX Security 2016), in their order.
func (v *Visit) KFP(features []float32) []float32 {
	start := len(features)
	features = v.appendGaps(features)
	for _, times := range v.times {
		times = v.sorted(times)
		features = appendAll(features, quantile(times, 0.25), quantile(times, 0.5), quantile(times, 0.75), quantile(times, 1))
	}
	n, outgoing := len(v.sizes), v.positions[out]
	features = appendAll(features, float64(n-len(outgoing)), float64(len(outgoing)), float64(n))
	for _, end := range [][2]int{{0, min(30, n)}, {max(n-30, 0), n}} {
		from, _ := slices.BinarySearch(outgoing, float64(end[0]))
		to, _ := slices.BinarySearch(outgoing, float64(end[1]))
		features = appendAll(features, float64(end[1]-end[0]-(to-from)), float64(to-from))
	}

	concentration, rate := v.concentration(), v.rate()
	meanC, deviationC := moments(concentration)
	meanRate, deviationRate := moments(rate)
	meanOut, deviationOut := moments(outgoing)
	meanIn, deviationIn := moments(v.positions[in])
	features = appendAll(features, deviationC, meanC, meanRate, deviationRate, meanOut, meanIn, deviationOut, deviationIn)
	features = appendAll(features, quantile(v.sorted(concentration), 0.5))
	share := float64(len(outgoing)) / float64(max(n, 1))
	features = appendAll(features, quantile(v.sorted(rate), 0.5), slices.Min(rate), slices.Max(rate))
	features = appendAll(features, slices.Max(concentration), 1-share, share)

	features = append(appendParts(features, concentration, 70), 0)
	features = append(appendParts(features, rate, 20), 0)
	own := features[start:]
	features = appendAll(features, sum(own[46:117]), sum(own[117:138]), sum(own[:12]), sum(own[12:24]), sum(own[24:27]))
	return appendPadded(features, start+kfpSize-len(features), append(concentration, rate...))
}

// appendGaps appends the maximum, mean, deviation and upper quartile of the times between cells, for each direction and for both.
func (v *Visit) appendGaps(features []float32) []float32 {
	var statistics [12]float64
	for way, times := range v.times {
		gaps := v.scratch[:0]
		for i := 1; i < len(times); i++ {
			gaps = append(gaps, times[i]-times[i-1])
		}
		if v.scratch = gaps; len(gaps) > 0 {
			statistics[way] = slices.Max(gaps)
			statistics[3+way], statistics[6+way] = moments(gaps)
			statistics[9+way] = selectQuantile(gaps, 0.75)
		}
	}
	return appendAll(features, statistics[:]...)
}

// selectQuantile is quantile for values in any order, which it changes. It partitions them, and so need not sort.
func selectQuantile(values []float64, q float64) float64 {
	place := q * float64(len(values)-1)
	k := int(place)
	for low, high := 0, len(values)-1; low < high; {
		pivot, i, j := values[k], low, high
		for i <= j {
			for values[i] < pivot {
				i++
			}
			for values[j] > pivot {
				j--
			}
			if i <= j {
				values[i], values[j] = values[j], values[i]
				i, j = i+1, j-1
			}
		}
		if j < k {
			low = i
		}
		if k < i {
			high = j
		}
	}
	return values[k] + (place-float64(k))*(slices.Min(values[min(k+1, len(values)-1):])-values[k])
}

// concentration returns the outgoing cells in each block of 20.
func (v *Visit) concentration() []float64 {
	counts := make([]float64, max((len(v.sizes)+19)/20, 1))
	for _, position := range v.positions[out] {
		counts[int(position)/20]++
	}
	return counts
}

// rate returns the cells in each second. All that come after an hour fall in the last.
func (v *Visit) rate() []float64 {
	counts := []float64{0}
	for _, at := range v.times[all] {
		second := int(min(max(math.Ceil(at)-1, 0), 3600))
		for len(counts) <= second {
			counts = append(counts, 0)
		}
		counts[second]++
	}
	return counts
}

// appendParts appends the sums of n equal parts of the values.
func appendParts(features []float32, values []float64, n int) []float32 {
	for i := range n {
		features = appendAll(features, sum(values[i*len(values)/n:(i+1)*len(values)/n]))
	}
	return features
}
