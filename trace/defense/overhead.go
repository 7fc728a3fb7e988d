package defense

import (
	"fmt"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
)

// An Overhead is what a defense costs, as Gong et al. define it for WFDefProxy. Both figures are
// ratios of sums over all traces, and their intervals resample sites.
type Overhead struct {
	// Data is the dummy cells for each real one.
	Data result.Estimate
	// Time is the added share of the time that a page takes to load, which is until its last real
	// cell. It is undefined unless the traces have times and the dummies are marked.
	Time     result.Estimate
	Warnings []string
}

// Measure compares defended traces with their originals, which come in the same order.
func Measure(originals, defended []trace.Trace, seed uint64) Overhead {
	var cells, dummies, load, delay []float64 // of each site
	sites := map[string]int{}
	marked := slices.ContainsFunc(defended, func(t trace.Trace) bool { return t.Padding != nil })
	timed, unequal := true, 0
	for i, before := range originals {
		site, known := sites[before.Site]
		if !known || before.Site == "" { // each unmonitored trace is of a site of its own
			site, sites[before.Site] = len(cells), len(cells)
			cells, dummies, load, delay = append(cells, 0), append(dummies, 0), append(load, 0), append(delay, 0)
		}
		after := defended[i]
		realCells, end := realPart(after.Unpack())
		if !marked { // any surplus must be dummies
			realCells = min(realCells, before.Len())
		}
		timed = timed && before.Timed() && after.Timed()
		if realCells != before.Len() {
			unequal++
		}
		cells[site] += float64(realCells)
		dummies[site] += float64(after.Len() - realCells)
		load[site] += before.Duration().Seconds()
		delay[site] += (end - before.Duration()).Round(time.Microsecond).Seconds() // less is the rounding of a file
	}
	o := Overhead{Data: result.Ratio(seed, dummies, cells), Time: result.Undefined()}
	if marked && timed {
		o.Time = result.Ratio(seed, delay, load)
		o.Time.N = len(originals)
	}
	o.Data.N = len(originals)
	if !o.Time.Defined() {
		o.Warnings = append(o.Warnings, "time overhead is undefined: it needs traces that take time, and dummy cells that are marked")
	}
	if unequal > 0 {
		o.Warnings = append(o.Warnings, fmt.Sprintf(
			"the real cells of %d traces differ in number from their originals'; if either was cut short, the overheads are wrong", unequal))
	}
	return o
}

// realPart returns the number of cells that are not marked as dummies, and the time of the last.
func realPart(t trace.Trace) (cells int, end time.Duration) {
	for i := range t.Directions {
		if t.Padding != nil && t.Padding[i] {
			continue
		}
		if cells++; t.Times != nil {
			end = max(end, t.Times[i])
		}
	}
	return cells, end
}
