// Package narrate puts the outcomes of the experiments on traces into words, tables and figures.
// It measures nothing, and names no flag or command: a next step is a typed hint, which the command line words.
package narrate

import (
	"math"
	"slices"
	"strconv"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

// percent rounds a rate to a whole percentage, but never to 0 or 100 if it is not exactly that.
func percent(rate float64) string {
	switch rounded := math.Round(100 * rate); {
	case rounded == 0 && rate > 0:
		return "fewer than 1"
	case rounded == 100 && rate < 1:
		return "over 99"
	default:
		return strconv.Itoa(int(rounded))
	}
}

func ofHundred(rate float64) string { return percent(rate) + " of 100" }

// caveat keeps "of 100" from passing for a sample of a hundred.
func caveat(traces int) string {
	if traces >= 100 {
		return ""
	}
	return " This rests on only " + prose.Count(traces, "trace") + "."
}

// headline marks a metric as one that a report leads with, if it is defined.
func headline(m result.Metric) result.Metric {
	m.Headline = m.Defined()
	return m
}

// addFigure leaves out the series that have no points, and the figure if it has nothing but references.
func addFigure(r *result.Result, f result.Figure) {
	f.Series = slices.DeleteFunc(f.Series, func(s result.Series) bool { return len(s.X) == 0 })
	if slices.ContainsFunc(f.Series, func(s result.Series) bool { return s.Mark != result.Reference }) {
		r.Figures = append(r.Figures, f)
	}
}

// addPoint appends an estimate to a series that has intervals, unless it is undefined.
func addPoint(s *result.Series, x float64, y result.Estimate) {
	if !y.HasInterval() {
		y.Low, y.High = y.Value, y.Value
	}
	s.Add(x, y)
}
