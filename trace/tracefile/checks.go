package tracefile

import (
	"time"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/internal/giveaway"
)

const (
	stubCells    = 50 // a shorter trace is an error page or a failed visit, as Deep Fingerprinting has it
	unevenRatio  = 5
	longestVisit = 30 * time.Minute
)

// A measure is one number that some traces have.
type measure struct {
	giveaway.Measure
	of func(summary) (float64, bool)
}

var (
	length   = measure{giveaway.Length, func(s summary) (float64, bool) { return float64(s.cells), true }}
	duration = measure{giveaway.Duration, func(s summary) (float64, bool) { return s.duration.Seconds(), s.timed }}
)

func ofAll(some, all int) string { return prose.Number(some) + " of " + prose.Count(all, "trace") }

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
		r.Warnf("%s repeat the direction sequence of another, and keeping one of each would remove %s; repeats flatter an attacker",
			ofAll(shared, len(records)), prose.Number(len(records)-len(copies)))
	}
}

func checkTraces(r *result.Result, all group) {
	n := len(all.traces)
	stubs := all.count(func(s summary) bool { return s.cells < stubCells })
	r.AddCount("stubs", "Stubs", stubs)
	if stubs > 0 {
		r.Warnf("%s are stubs of fewer than %d cells, such as error pages and failed visits", ofAll(stubs, n), stubCells)
	}
	untimed := all.count(func(s summary) bool { return !s.timed })
	r.AddCount("untimed", "Traces without times", untimed)
	if untimed > 0 {
		r.Warnf("%s have no times; an audit by directions alone can overrate a defense", ofAll(untimed, n))
	}
	if frozen := all.count(func(s summary) bool { return s.timed && s.duration == 0 && s.cells >= stubCells }); frozen > 0 {
		r.Warnf("%s have the same time on every cell, so their times are as good as missing", ofAll(frozen, n))
	}
	if median := all.median(duration).Value; median > longestVisit.Seconds() {
		r.Warnf("the median trace lasts %.0f seconds; check that the times are in seconds", median)
	}
	if oneWay := all.count(func(s summary) bool { return s.outgoing == 0 || s.outgoing == s.cells }); 2*oneWay > n {
		r.Warnf("%s have cells in one direction only; check that incoming cells are negative", ofAll(oneWay, n))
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
	for _, m := range []measure{length, duration} {
		if warning := m.Check(monitored.sorted(m), unmonitored.sorted(m), monitored.private); warning != "" {
			r.Warnf("%s", warning)
		}
	}
}
