package defense

import (
	"fmt"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
)

// An Overhead is what a defense costs. All figures are ratios of sums over all traces, and their
// intervals resample sites. A figure that the traces cannot give is undefined, and a warning says why.
type Overhead struct {
	// Data is the dummy cells for each real one, as Gong et al. define it for WFDefProxy.
	// Where the traces have packet sizes, it is the added bytes for each real one.
	Data result.Estimate
	// Time is the added share of the time that a page takes to load, which is until its last real
	// cell. It needs times, and dummies that are marked.
	Time result.Estimate
	// Latency is Time as RegulaTor's authors measure it: the delay of the last incoming cell plus
	// the longest delay of an outgoing one, as a share of the load time.
	Latency result.Estimate
	// Link is the link that [Run] simulated. It is nil if the defense ran as in its paper.
	Link     *Link
	Warnings []string
}

// Measure compares traces that were defended elsewhere with their originals, which come in the same order.
func Measure(originals, defended []trace.Trace, seed uint64) Overhead {
	marked := slices.ContainsFunc(defended, func(t trace.Trace) bool { return t.Padding != nil })
	costs := make([]cost, len(originals))
	for i, before := range originals {
		costs[i] = costOf(before.Unpack(), defended[i].Unpack(), marked)
	}
	// Without marks, a length that many traces share and none exceeds is the only sign of a cut.
	if !marked && cutShort(defended) && !cutShort(originals) {
		longest := slices.MaxFunc(defended, byLen).Len()
		for i := range costs {
			costs[i].unequal = costs[i].unequal || defended[i].Len() == longest
		}
	}
	return sum(originals, costs, seed)
}

func byLen(a, b trace.Trace) int { return a.Len() - b.Len() }

// cutShort reports whether several traces have the greatest length, and that is a round one.
func cutShort(traces []trace.Trace) bool {
	longest, count := 0, 0
	for _, t := range traces {
		if t.Len() > longest {
			longest, count = t.Len(), 0
		}
		if t.Len() == longest {
			count++
		}
	}
	return count > 1 && longest%1000 == 0
}

// A cost is the overhead of one visit.
type cost struct {
	volume, added  float64 // in cells, or in bytes
	delay, latency time.Duration
	timed          bool
	unequal        bool // real cells are missing on one side
}

func costOf(before, after trace.Trace, marked bool) cost {
	c := cost{volume: float64(before.Len()), added: float64(after.Len() - before.Len())}
	if before.Sizes != nil && after.Sizes != nil {
		c.volume, c.added = bytes(before), bytes(after)-bytes(before)
	}
	c.timed = marked && before.Timed() && after.Timed()
	var end time.Duration
	for _, direction := range []int8{trace.Outgoing, trace.Incoming} {
		ready, sent := realCells(before, direction, nil), realCells(after, direction, after.Padding)
		if len(sent) < len(ready) || marked && len(sent) > len(ready) {
			c.unequal = true
		}
		if c.unequal || !c.timed || len(sent) == 0 {
			continue
		}
		var waited time.Duration
		for i := range sent {
			if end = max(end, after.Times[sent[i]]); direction == trace.Incoming {
				waited = 0
			}
			waited = max(waited, after.Times[sent[i]]-before.Times[ready[i]])
		}
		c.latency += waited
	}
	c.delay = end - before.Duration()
	return c
}

// realCells returns the positions of the cells that go one way and are not marked as padding.
func realCells(t trace.Trace, direction int8, padding []bool) []int32 {
	cells := make([]int32, 0, t.Len())
	for i, d := range t.Directions {
		if d == direction && (padding == nil || !padding[i]) {
			cells = append(cells, int32(i))
		}
	}
	return cells
}

func bytes(t trace.Trace) (total float64) {
	for _, size := range t.Sizes {
		total += float64(size)
	}
	return total
}

func sum(originals []trace.Trace, costs []cost, seed uint64) Overhead {
	var volume, added, load, delay, latency []float64 // of each site
	sites := map[string]int{}
	timed, unequal := true, 0
	for i, c := range costs {
		name := originals[i].Site
		site, known := sites[name]
		if !known || name == "" { // each unmonitored trace is of a site of its own
			site, sites[name] = len(volume), len(volume)
			volume, added, load, delay, latency = append(volume, 0), append(added, 0), append(load, 0), append(delay, 0), append(latency, 0)
		}
		if timed = timed && c.timed; c.unequal {
			unequal++
		}
		volume[site] += c.volume
		added[site] += c.added
		load[site] += originals[i].Duration().Seconds()
		delay[site] += c.delay.Round(time.Microsecond).Seconds() // less is the rounding of a file
		latency[site] += c.latency.Round(time.Microsecond).Seconds()
	}
	o := Overhead{Data: result.Undefined(), Time: result.Undefined(), Latency: result.Undefined()}
	if unequal > 0 {
		o.Warnings = []string{fmt.Sprintf("the overheads are undefined: in %s, the defended copy or the original is cut short, "+
			"so that their real cells differ", prose.Count(unequal, "visit"))}
		return o
	}
	ratio := func(above, below []float64) result.Estimate {
		e := result.Ratio(seed, above, below)
		e.N = len(originals)
		return e
	}
	if o.Data = ratio(added, volume); timed {
		o.Time, o.Latency = ratio(delay, load), ratio(latency, load)
	}
	if !o.Time.Defined() {
		o.Warnings = []string{"time overhead is undefined: it needs traces that take time, and dummy cells that are marked"}
	}
	return o
}
