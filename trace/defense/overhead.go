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
	// the longest delay of an outgoing one after the first 11, as a share of the load time.
	// It is undefined on a link, where both terms would hold the same delay.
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
	if longest, cut := cutLength(defended); cut && !marked {
		for i := range costs {
			costs[i].unequal = costs[i].unequal || defended[i].Len() == longest
		}
	}
	return sum(originals, costs, seed)
}

// cutLength returns the greatest length, and whether traces seem cut to it: it is 5,000, or a round one that several have.
// Without marks, nothing else shows that real cells are missing.
func cutLength(traces []trace.Trace) (longest int, cut bool) {
	count := 0
	for _, t := range traces {
		if t.Len() > longest {
			longest, count = t.Len(), 0
		}
		if t.Len() == longest {
			count++
		}
	}
	return longest, longest == 5000 || count > 1 && longest%1000 == 0
}

// A cost is the overhead of one visit.
type cost struct {
	volume, added  float64 // in cells, or in bytes
	delay, latency time.Duration
	timed          bool
	runningOn      bool // the defense outlasted its simulation
	unequal        bool // real cells are missing on one side
}

func costOf(before, after trace.Trace, marked bool) cost {
	c := cost{volume: float64(before.Len()), added: float64(after.Len() - before.Len())}
	if before.Sizes != nil && after.Sizes != nil {
		c.volume, c.added = bytes(before), bytes(after)-bytes(before)
	}
	c.timed = marked && before.Timed() && after.Timed()
	end := time.Duration(0)
	for _, direction := range []int8{trace.Outgoing, trace.Incoming} {
		// Pair the real cells in their order.
		var waited time.Duration
		i, j := next(before.Directions, 0, direction, nil), next(after.Directions, 0, direction, after.Padding)
		for n := 0; i < len(before.Directions) && j < len(after.Directions); n++ {
			if c.timed {
				end = max(end, after.Times[j])
				if wait := after.Times[j] - before.Times[i]; direction == trace.Incoming {
					waited = wait
				} else if n > openingCells { // RegulaTor's authors leave out the first, which build the circuit
					waited = max(waited, wait)
				}
			}
			i, j = next(before.Directions, i+1, direction, nil), next(after.Directions, j+1, direction, after.Padding)
		}
		c.unequal = c.unequal || i < len(before.Directions) || marked && j < len(after.Directions)
		c.latency += waited
	}
	c.delay = end - before.Duration()
	return c
}

// next returns the position of the first cell from i on that goes one way and is not marked as padding.
func next(directions []int8, i int, direction int8, padding []bool) int {
	for i < len(directions) && (directions[i] != direction || padding != nil && padding[i]) {
		i++
	}
	return i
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
	timed, unequal, runningOn := true, 0, 0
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
		if c.runningOn {
			runningOn++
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
	if runningOn > 0 {
		o.Warnings = append(o.Warnings, fmt.Sprintf("in %s the machines had not stopped when the tail after the last real cell ended; "+
			"later dummies are not counted, and the setting tail lengthens it", prose.Count(runningOn, "visit")))
	}
	return o
}
