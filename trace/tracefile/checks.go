package tracefile

import (
	"math"
	"slices"
	"sort"
	"time"

	"github.com/telltale-privacy/telltale/result"
)

const (
	stubCells     = 50 // a shorter trace is an error page or a failed visit, as Deep Fingerprinting has it
	unevenRatio   = 5
	longestVisit  = 30 * time.Minute
	fewestToJudge = 5 // traces on each side, before a giveaway is looked for
)

// A measure is one number that some traces have.
type measure struct {
	name, unit, remedy string
	of                 func(summary) (float64, bool)
}

var (
	length = measure{"length", "cells", "check that both kinds were collected and cut in the same way",
		func(s summary) (float64, bool) { return float64(s.cells), true }}
	duration = measure{"duration", "seconds", "cut all traces alike with --cut",
		func(s summary) (float64, bool) { return s.duration.Seconds(), s.timed }}
)

func checkRepeats(r *result.Result, records []*record) {
	copies := map[uint64]int{}
	for _, record := range records {
		copies[record.summary.sequence]++
	}
	shared := 0
	for _, n := range copies {
		if n > 1 {
			shared += n
		}
	}
	r.AddCount("repeated", "Traces that share their directions with another", shared)
	if shared > 0 {
		r.Warnf("%d of %d traces repeat the direction sequence of another, and keeping one of each would remove %d; repeats flatter an attacker",
			shared, len(records), len(records)-len(copies))
	}
}

func checkTraces(r *result.Result, all group) {
	n := len(all.traces)
	stubs := all.count(func(s summary) bool { return s.cells < stubCells })
	r.AddCount("stubs", "Stubs", stubs)
	if stubs > 0 {
		r.Warnf("%d of %d traces are stubs of fewer than %d cells, such as error pages and failed visits", stubs, n, stubCells)
	}
	untimed := all.count(func(s summary) bool { return !s.timed })
	r.AddCount("untimed", "Traces without times", untimed)
	if untimed > 0 {
		r.Warnf("%d of %d traces have no times; an audit by directions alone can overrate a defense", untimed, n)
	}
	if frozen := all.count(func(s summary) bool { return s.timed && s.duration == 0 && s.cells >= stubCells }); frozen > 0 {
		r.Warnf("%d of %d traces have the same time on every cell, so their times are as good as missing", frozen, n)
	}
	if median := all.median(duration).Value; median > longestVisit.Seconds() {
		r.Warnf("the median trace lasts %.0f seconds; check that the times are in seconds", median)
	}
	if oneWay := all.count(func(s summary) bool { return s.outgoing == 0 || s.outgoing == s.cells }); 2*oneWay > n {
		r.Warnf("%d of %d traces have cells in one direction only; check that incoming cells are negative", oneWay, n)
	} else if 3*all.sum(func(s summary) int { return s.outgoing }) > 2*all.sum(func(s summary) int { return s.cells }) {
		r.Warnf("most cells are outgoing, which is rare for web pages; check that incoming cells are the negative ones")
	}
	if padded := all.count(func(s summary) bool { return s.padded }); padded > 0 {
		r.AddCount("padded", "Traces with cells marked as padding", padded)
	}
}

// checkClasses takes the sites with the largest first. It names none, since they may be private.
func checkClasses(r *result.Result, sites []*group) {
	if len(sites) == 0 {
		r.Warnf("no trace has a site, so there is nothing to audit")
		return
	}
	largest, median, smallest := len(sites[0].traces), len(sites[len(sites)/2].traces), len(sites[len(sites)-1].traces)
	if largest >= unevenRatio*smallest {
		r.Warnf("the classes are very uneven: sites have from %d to %d traces, so the largest weigh most in overall figures", smallest, largest)
	}
	if median == 1 && len(sites) >= pooledBelow {
		r.Warnf("most sites have a single trace; if they are an open world, name their file with --unmonitored")
	}
}

// checkGiveaways looks for a measure that tells monitored from unmonitored traces without any fingerprint.
func checkGiveaways(r *result.Result, sites []*group, unmonitored *group) {
	monitored := &group{private: unmonitored.private}
	for _, site := range sites {
		monitored.traces, monitored.private = append(monitored.traces, site.traces...), monitored.private || site.private
	}
	fewest := fewestToJudge
	if monitored.private {
		fewest = pooledBelow
	}
	for _, m := range []measure{length, duration} {
		ours, others := monitored.sorted(m), unmonitored.sorted(m)
		if len(ours) < fewest || len(others) < fewest {
			continue
		}
		const clearCut, clearTail = 0.9, 0.02
		switch {
		case bestThresholdAccuracy(ours, others) >= clearCut:
			r.Warnf("%s alone tells monitored from unmonitored traces, with a balanced accuracy of %.0f%%; %s",
				m.name, 100*bestThresholdAccuracy(ours, others), m.remedy)
		case tailIsForeign(others, ours, clearTail):
			r.Warnf("%s alone gives some unmonitored traces away: %d are above %.0f %s, and no monitored one is; %s",
				m.name, countAbove(others, slices.Max(ours)), math.Ceil(slices.Max(ours)), m.unit, m.remedy)
		case tailIsForeign(ours, others, clearTail):
			r.Warnf("%s alone gives some monitored traces away: %d are above %.0f %s, and no unmonitored one is; %s",
				m.name, countAbove(ours, slices.Max(others)), math.Ceil(slices.Max(others)), m.unit, m.remedy)
		}
	}
}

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
	above := float64(countAbove(a, slices.Max(b)))
	byChance := math.Pow(float64(len(a))/float64(len(a)+len(b)), above)
	return above >= share*float64(len(a)) && byChance < 1e-4
}
