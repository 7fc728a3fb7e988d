package offline

import (
	"errors"
	"fmt"
	"slices"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

// The sides of a visit.
const (
	atExit = iota
	atEntry
	shiftedExit // as the attacker expects the entry to see it
)

// pairUp matches the two sides of each visit, by name or else by row.
// It looks only at labeled traces that opted in: nobody else's circuit is followed to the entry.
func pairUp(exit, entry *trace.Dataset) (pairs []visit.Pair, byName bool, err error) {
	exits, entries := ownVisits(exit.Traces), ownVisits(entry.Traces)
	if len(exits) == 0 || len(entries) == 0 {
		return nil, false, errors.New("both sides need traces that have a site's label and that opted in")
	}
	if pairs := visit.PairByName(exits, entries); len(pairs) > 0 {
		return pairs, true, nil
	}
	if pairs, err = visit.PairAcrossGaps(exit, entry); err != nil {
		return nil, false, err
	}
	if pairs == nil {
		if len(exits) != len(entries) {
			return nil, false, fmt.Errorf("cannot pair %s at the exit with %s at the entry; "+visit.HowToPair,
				prose.Count(len(exits), "labeled trace"), prose.Number(len(entries)))
		}
		for i := range exits {
			pairs = append(pairs, visit.Pair{exits[i], entries[i]})
		}
	}
	for _, p := range pairs {
		if p[atExit].Site != p[atEntry].Site {
			return nil, false, fmt.Errorf("trace %d at the exit is of another site than trace %d at the entry; "+visit.HowToPair,
				p[atExit].Row+1, p[atEntry].Row+1)
		}
	}
	return slices.DeleteFunc(pairs, func(p visit.Pair) bool { return p[atExit].Site == "" }), false, nil
}

func ownVisits(traces []trace.Trace) []visit.Visit {
	return slices.DeleteFunc(visit.Of(traces, visit.Genuine), func(v visit.Visit) bool { return v.Private || v.Site == "" })
}

// sides returns the pairs that pass the filter with both sides, in seeded random order, as a list for each side.
// The entry's rows follow the exit's, which are exitRows many.
func sides(pairs []visit.Pair, exitRows int, filter *visit.Filter, seed uint64) (visits [2][]visit.Visit) {
	exits := make([]visit.Visit, len(pairs))
	for i, p := range pairs {
		exits[i] = visit.Visit{Trace: p[atExit].Trace, Row: i}
	}
	both := make([]visit.Visit, 0, 2*len(pairs))
	for _, v := range visit.Shuffled(exits, seed) {
		p := pairs[v.Row]
		both = append(both, p[atExit], visit.Visit{Trace: p[atEntry].Trace, Row: exitRows + p[atEntry].Row, Role: visit.AtEntry})
	}
	passes := filter.Passes(both)
	for i := 0; i < len(both); i += 2 {
		if passes[i] && passes[i+1] {
			visits[atExit], visits[atEntry] = append(visits[atExit], both[i]), append(visits[atEntry], both[i+1])
		}
	}
	return visits
}
