// Package feature turns a trace into hand-made features, for the attacks that do not learn their own.
package feature

import (
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/trace"
)

// A Visit is a trace laid out for working out features. Its zero value is ready, and [Visit.Load] reuses its memory.
// It is not safe for concurrent use.
type Visit struct {
	sizes     []float64    // positive if outgoing; a cell has size 1
	times     [3][]float64 // of the incoming cells, the outgoing ones, and all; 0 if the trace has none
	positions [2][]float64
	running   [2][]float64 // the sum of sizes one way before each cell, and then in all
	scratch   []float64
	timed     bool
	cell      float64 // the size of a Tor cell, in the unit of sizes
}

// The indexes of a Visit's arrays.
const (
	in = iota
	out
	all
)

// Load replaces the visit with t, and returns v.
func (v *Visit) Load(t trace.Trace) *Visit {
	t = t.Unpack()
	if v.timed, v.cell = t.Times != nil, 1; t.Sizes != nil {
		v.cell = 512
	}
	n := t.Len()
	v.sizes = resized(v.sizes, n)
	for way := range v.times {
		v.times[way] = resized(v.times[way], n)
	}
	for way := range v.running {
		v.positions[way], v.running[way] = resized(v.positions[way], n), resized(v.running[way], n+1)
	}
	var cells [2]int
	var amounts [2]float64
	for i, direction := range t.Directions {
		at, size, way := 0.0, 1.0, int(direction+1)>>1&1
		if v.timed {
			at = float64(t.Times[i]) / 1e9
		}
		if t.Sizes != nil {
			size = float64(max(t.Sizes[i], 1))
		}
		v.sizes[i], v.times[all][i] = size*float64(direction), at
		v.times[way][cells[way]], v.positions[way][cells[way]] = at, float64(i)
		cells[way]++
		amounts[way] += size
		v.running[in][i+1], v.running[out][i+1] = amounts[in], amounts[out]
	}
	for way, n := range cells {
		v.times[way], v.positions[way] = v.times[way][:n], v.positions[way][:n]
	}
	return v
}

func resized(values []float64, n int) []float64 { return slices.Grow(values[:0], n)[:n] }

func appendAll(features []float32, values ...float64) []float32 {
	for _, x := range values {
		features = append(features, float32(x))
	}
	return features
}

// appendPadded appends exactly n features: the first of the values, and then zeros.
func appendPadded(features []float32, n int, values []float64) []float32 {
	values = values[:min(n, len(values))]
	return append(appendAll(features, values...), make([]float32, n-len(values))...)
}

func sum[T float32 | float64](values []T) (total float64) {
	for _, x := range values {
		total += float64(x)
	}
	return total
}

// moments returns the mean and the population's standard deviation, or zeros if there are no values.
func moments(values []float64) (mean, deviation float64) {
	n := float64(max(len(values), 1))
	mean = sum(values) / n
	for _, x := range values {
		deviation += (x - mean) * (x - mean)
	}
	return mean, math.Sqrt(deviation / n)
}

// quantile interpolates linearly between sorted values. It is 0 if there are none.
func quantile(sorted []float64, q float64) float64 {
	if len(sorted) == 0 {
		return 0
	}
	place := q * float64(len(sorted)-1)
	i := int(place)
	return sorted[i] + (place-float64(i))*(sorted[min(i+1, len(sorted)-1)]-sorted[i])
}

// sorted returns the values in order. The slice is good until the next call.
func (v *Visit) sorted(values []float64) []float64 {
	if slices.IsSorted(values) {
		return values
	}
	v.scratch = append(v.scratch[:0], values...)
	slices.Sort(v.scratch)
	return v.scratch
}
