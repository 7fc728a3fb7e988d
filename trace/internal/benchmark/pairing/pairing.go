// Package pairing finds which visit each of some defended traces is a copy of.
package pairing

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

const howToName = "name each as its original, and several copies of a visit such as 3-17 as 3-17-0, 3-17-1 and so on"

// Copies returns, for each original, its copies among traces that were defended elsewhere. It never passes one over silently:
// orphans counts those whose originals were empty.
func Copies(originals, defended *trace.Dataset) (copies [][]trace.Trace, orphans int, err error) {
	byName, orphans := copiesByName(originals.Traces, defended.Traces)
	if orphans < len(defended.Traces) && orphans <= len(originals.Gaps)*len(slices.MaxFunc(byName, byCopies)) {
		return byName, orphans, nil
	}
	pairs, err := visit.PairAcrossGaps(originals, defended)
	if err != nil {
		return nil, 0, err
	}
	if pairs != nil && !slices.ContainsFunc(pairs, func(p visit.Pair) bool { return p[0].Site != p[1].Site }) {
		copies = make([][]trace.Trace, len(originals.Traces))
		for _, p := range pairs {
			copies[p[0].Row] = []trace.Trace{p[1].Trace}
		}
		return copies, len(defended.Traces) - len(pairs), nil
	}
	if copies = copiesByOrder(originals.Traces, defended.Traces); copies != nil {
		return copies, 0, nil
	}
	if orphans < len(defended.Traces) {
		return nil, 0, fmt.Errorf("cannot pair %s of its %s with an original; "+howToName,
			prose.Number(orphans), prose.Count(len(defended.Traces), "trace"))
	}
	return nil, 0, errors.New("cannot pair these traces with their originals; give as many for each site, or " + howToName)
}

func byCopies(a, b []trace.Trace) int { return len(a) - len(b) }

// copiesByName gives each trace to the original of its site that has its name, or the most of it up to a separator.
func copiesByName(originals, defended []trace.Trace) (copies [][]trace.Trace, orphans int) {
	type key struct{ site, name string }
	rows := map[key]int{}
	for row, t := range originals {
		rows[key{t.Site, t.Name}] = row
	}
	if len(rows) < len(originals) { // a name stands for two visits
		return nil, len(defended)
	}
	copies = make([][]trace.Trace, len(originals))
	for _, t := range defended {
		orphans++
		for name := t.Name; name != ""; name = name[:max(strings.LastIndexAny(name, "-_."), 0)] {
			if row, found := rows[key{t.Site, name}]; found {
				copies[row], orphans = append(copies[row], t), orphans-1
				break
			}
		}
	}
	return copies, orphans
}

// copiesByOrder goes by the order of each site's traces. Several copies of a visit either follow one another, or the whole
// list repeats. A wrong guess would put copies of one visit on both sides, so their real cells must bear it out.
func copiesByOrder(originals, defended []trace.Trace) [][]trace.Trace {
	rows, traces := map[string][]int{}, map[string][]trace.Trace{}
	for row, t := range originals {
		rows[t.Site] = append(rows[t.Site], row)
	}
	for _, t := range defended {
		traces[t.Site] = append(traces[t.Site], t)
	}
	each := len(defended) / max(len(originals), 1)
	for _, repeats := range []bool{false, true} {
		copies, fits := make([][]trace.Trace, len(originals)), each > 0 && each*len(originals) == len(defended)
		for site, ofSite := range rows {
			fits = fits && len(traces[site]) == each*len(ofSite)
			for i := 0; fits && i < len(traces[site]); i++ {
				row, t := ofSite[i/each], traces[site][i]
				if repeats {
					row = ofSite[i%len(ofSite)]
				}
				copies[row], fits = append(copies[row], t), each == 1 || realCells(t) == originals[row].Len()
			}
		}
		if fits {
			return copies
		}
	}
	return nil
}

func realCells(t trace.Trace) int {
	n := t.Len()
	for _, dummy := range t.Padding {
		if dummy {
			n--
		}
	}
	return n
}
