package visit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/trace"
)

// A Pair is one visit in two datasets, such as at the exit and at the entry.
type Pair [2]Visit

// HowToPair completes an error about visits that cannot be paired.
const HowToPair = "give the two sides of a visit the same file name, or the same row"

// PairByName pairs the visits that have one site and name. It returns nothing if a name is missing or stands for two visits.
func PairByName(a, b []Visit) (pairs []Pair) {
	type key struct{ site, name string }
	index := func(visits []Visit) map[key]Visit {
		named := make(map[key]Visit, len(visits))
		for _, v := range visits {
			if v.Name != "" {
				named[key{v.Site, v.Name}] = v
			}
		}
		return named
	}
	inB := index(b)
	if len(inB) < len(b) || len(index(a)) < len(a) {
		return nil
	}
	for _, v := range a {
		if other, found := inB[key{v.Site, v.Name}]; found {
			pairs = append(pairs, Pair{v, other})
		}
	}
	return pairs
}

// PairAcrossGaps pairs the rows that both datasets have, but for other people's circuits. It returns no pairs if the order
// of the traces is all there is to go by: neither dataset has gaps, or one was made from what was left of the other.
func PairAcrossGaps(first, second *trace.Dataset) (pairs []Pair, err error) {
	a, b := rowsOf(first), rowsOf(second)
	switch gapsA, gapsB := slices.Contains(a, nil), slices.Contains(b, nil); {
	case gapsA && gapsB && len(a) != len(b):
		return nil, fmt.Errorf("cannot pair %s with %s when some on both sides are empty; "+HowToPair,
			prose.Count(len(a), "row"), prose.Number(len(b)))
	case !gapsA && !gapsB, len(a) != len(b):
		return nil, nil
	}
	for i := range a {
		if a[i] != nil && b[i] != nil {
			pairs = append(pairs, Pair{*a[i], *b[i]})
		}
	}
	if pairs == nil {
		return nil, errors.New("cannot pair the rows: each is empty on one side or the other; check that they hold the same visits")
	}
	return pairs, nil
}

// rowsOf returns the user's own visits, with nil where one was left out in reading.
func rowsOf(d *trace.Dataset) (rows []*Visit) {
	gaps := d.Gaps
	for _, v := range Of(d.Traces, Genuine) {
		for ; len(gaps) > 0 && gaps[0] <= v.Row; gaps = gaps[1:] {
			rows = append(rows, nil)
		}
		if !v.Private {
			rows = append(rows, &v)
		}
	}
	return append(rows, make([]*Visit, len(gaps))...)
}
