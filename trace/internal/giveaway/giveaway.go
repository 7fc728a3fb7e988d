// Package giveaway finds accidents of collection that tell monitored from unmonitored traces without any fingerprint.
package giveaway

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/internal/pseudonym"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
)

// A Measure is one number that a trace has.
type Measure struct {
	name, unit, remedy string
	hint               any
}

// The measures.
var (
	Length   = Measure{"length", "cells", "; check that both kinds were collected and cut in the same way", nil}
	Duration = Measure{"duration", "seconds", "", hint.CutAlike{}}
)

// A Giveaway says how a measure gives traces away. The zero value says that it does not.
type Giveaway struct {
	text string
	hint any
}

// Warn adds the giveaway to the warnings of r, if there is one.
func (g Giveaway) Warn(r *result.Result) {
	if g.text != "" {
		hint.Warn(r, g.hint, "%s", g.text)
	}
}

// OfDurations looks for a giveaway in how long the traces last.
func OfDurations(traces []trace.Trace) Giveaway {
	var monitored, unmonitored []float64
	private := false
	for _, t := range traces {
		if private = private || t.Private; t.Site != "" {
			monitored = append(monitored, t.Duration().Seconds())
		} else {
			unmonitored = append(unmonitored, t.Duration().Seconds())
		}
	}
	return Duration.Find(monitored, unmonitored, private)
}

// Find looks for a giveaway in the measure's values, which it sorts. Private says that some of the traces are other people's.
func (m Measure) Find(monitored, unmonitored []float64, private bool) Giveaway {
	return Giveaway{m.describe(monitored, unmonitored, private), m.hint}
}

func (m Measure) describe(monitored, unmonitored []float64, private bool) string {
	const fewestToJudge, clearCut, clearTail = 5, 0.9, 0.02
	if n := min(len(monitored), len(unmonitored)); n < fewestToJudge || private && n < pseudonym.MinAggregate {
		return ""
	}
	slices.Sort(monitored)
	slices.Sort(unmonitored)
	tail := func(kind, otherKind string, values, others []float64) string {
		limit := ceiling(others)
		return fmt.Sprintf("%s alone gives some %s traces away: %s are above %s %s, and no %s one is%s",
			m.name, kind, prose.Number(countAbove(values, limit)), prose.Number(int(limit)), m.unit, otherKind, m.remedy)
	}
	switch accuracy := bestThresholdAccuracy(monitored, unmonitored); {
	case accuracy >= clearCut:
		return fmt.Sprintf("%s alone tells monitored from unmonitored traces, with a balanced accuracy of %.0f%%%s",
			m.name, 100*accuracy, m.remedy)
	case tailIsForeign(unmonitored, monitored, clearTail):
		return tail("unmonitored", "monitored", unmonitored, monitored)
	case tailIsForeign(monitored, unmonitored, clearTail):
		return tail("monitored", "unmonitored", monitored, unmonitored)
	}
	return ""
}

// ceiling returns a whole number that no value is above. Traces that were cut at it pile up just below, and give nothing away.
func ceiling(values []float64) float64 { return math.Ceil(slices.Max(values)) }

func countAbove(sorted []float64, limit float64) int {
	return len(sorted) - sort.Search(len(sorted), func(i int) bool { return sorted[i] > limit })
}

// bestThresholdAccuracy returns the best balanced accuracy with which one threshold tells a from b.
func bestThresholdAccuracy(a, b []float64) float64 {
	widest := 0.0
	for _, limit := range slices.Concat(a, b) {
		gap := float64(countAbove(a, limit))/float64(len(a)) - float64(countAbove(b, limit))/float64(len(b))
		widest = max(widest, math.Abs(gap))
	}
	return (1 + widest) / 2
}

// tailIsForeign reports whether at least the given share of a lies above all of b, and more of it than
// chance would put there once in 10,000 times.
func tailIsForeign(a, b []float64, share float64) bool {
	above := float64(countAbove(a, ceiling(b)))
	byChance := math.Pow(float64(len(a))/float64(len(a)+len(b)), above)
	return above >= share*float64(len(a)) && byChance < 1e-4
}
