package report

import (
	"math"
	"slices"
	"strconv"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

// A scale places the values of an axis between 0 and 1.
type scale struct {
	log       bool
	low, high float64
	ticks     []tick
}

type tick struct {
	value float64
	label string
}

// newScale returns a scale with round ends that holds all the values that can be shown.
func newScale(axis result.Axis, values []float64) scale {
	s := scale{log: axis.Log}
	if len(axis.Names) > 0 {
		s = scale{low: -0.5, high: float64(len(axis.Names)) - 0.5}
		for i, name := range axis.Names {
			s.ticks = append(s.ticks, tick{float64(i), name})
		}
		return s
	}
	values = slices.DeleteFunc(values, func(v float64) bool { return !s.shows(v) })
	slices.Sort(values)
	values = slices.Compact(values)
	if len(values) == 0 {
		values = []float64{1}
	}
	var marks []float64
	if s.log {
		s.low, s.high, marks = logTicks(values)
	} else {
		marks = linearTicks(values[0], values[len(values)-1], axis.Unit)
		s.low, s.high = marks[0], marks[len(marks)-1]
	}
	for _, mark := range marks {
		s.ticks = append(s.ticks, tick{mark, tickLabel(mark, axis.Unit)})
	}
	return s
}

// endAt gives up the empty stretch between the last value and a round end, if enough ticks are left to read it by.
func (s *scale) endAt(last float64) {
	kept := slices.DeleteFunc(slices.Clone(s.ticks), func(t tick) bool { return t.value > last })
	if len(kept) >= 3 && len(kept) < len(s.ticks) {
		s.high, s.ticks = last, kept
	}
}

// shows reports whether a value has a place on the scale.
func (s scale) shows(v float64) bool {
	const huge = 1e100 // beyond this, the span of a scale could overflow
	return math.Abs(v) < huge && (!s.log || v > 1/huge)
}

// at returns the place of a value. What lies outside the scale is put at its end.
func (s scale) at(v float64) float64 {
	v = min(max(v, s.low), s.high)
	if s.log {
		return math.Log(v/s.low) / math.Log(s.high/s.low)
	}
	return (v - s.low) / (s.high - s.low)
}

// linearTicks returns two or more round, evenly spaced values that reach from low to high.
func linearTicks(low, high float64, unit result.Unit) []float64 {
	// Rates start at zero, and large ones are shown against the whole, so that no difference is overstated.
	if unit == result.Rate || low < high/2 || high-low <= 1e-5*math.Abs(high) {
		low, high = min(low, 0), max(high, 0)
	}
	if unit == result.Rate && high > 0.5 || high-low < 1e-100 {
		high = max(high, 1)
	}
	const slack = 1e-9 // for rounding errors
	rough := (high - low) / 6
	power := math.Pow10(int(math.Floor(math.Log10(rough))))
	steps := []float64{power, 2 * power, 5 * power, 10 * power}
	step := steps[slices.IndexFunc(steps, func(s float64) bool { return s >= rough*(1-slack) })]
	if unit == result.Count {
		step = max(step, 1)
	}
	first := math.Floor(low/step + slack)
	var ticks []float64
	for i := first; i <= max(math.Ceil(high/step-slack), first+1); i++ {
		ticks = append(ticks, i*step)
	}
	return ticks
}

// logTicks marks a few sorted values themselves, as the settings of an experiment, and many by powers of ten.
func logTicks(values []float64) (low, high float64, ticks []float64) {
	first, last := values[0], values[len(values)-1]
	round := !slices.ContainsFunc(values, func(v float64) bool { return v != significant(v, 4) })
	if len(values) <= 12 && round {
		margin := max(math.Pow(last/first, 0.04), 1.05)
		return first / margin, last * margin, values
	}
	from := int(math.Floor(math.Log10(first) + 1e-9))
	to := max(int(math.Ceil(math.Log10(last)-1e-9)), from+1)
	for exponent := from; exponent <= to; exponent++ {
		ticks = append(ticks, math.Pow10(exponent))
	}
	return ticks[0], ticks[len(ticks)-1], ticks
}

func significant(v float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', digits-1, 64), 64)
	return rounded
}

func tickLabel(v float64, unit result.Unit) string {
	plainly := func(v float64) string { return strconv.FormatFloat(significant(v, 9), 'g', -1, 64) }
	switch size := math.Abs(v); {
	case unit == result.Rate:
		return plainly(100*v) + "%"
	case size >= 1e6 && size < 1e12:
		return plainly(v/1e6) + "M"
	case size >= 1e3 && size < 1e6 && v == math.Trunc(v):
		return prose.Number(int(v))
	}
	return plainly(v)
}
