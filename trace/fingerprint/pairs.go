package fingerprint

import (
	"errors"
	"fmt"
	"slices"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/trace"
)

// The two sides of a circuit.
const (
	atExit = iota
	atEntry
)

// A pair is one visit, as seen at the exit and at the entry.
type pair [2]Visit

const howToPair = "give the two sides of a visit the same file name, or the same row"

// pairUp matches the two sides of each visit, by name or else by row, and says which way it took.
// It looks only at labeled traces that opted in: nobody else's circuit is followed to the entry.
func pairUp(exit, entry *trace.Dataset) (pairs []pair, by string, err error) {
	exits, entries := ownVisits(exit.Traces, Genuine), ownVisits(entry.Traces, AtEntry)
	if len(exits) == 0 || len(entries) == 0 {
		return nil, "", errors.New("both sides need traces that have a site's label and that opted in")
	}
	if pairs := pairByName(exits, entries); len(pairs) > 0 {
		return pairs, "by name", nil
	}
	pairs, err = pairAcrossGaps(rowsOf(exit, Genuine), rowsOf(entry, AtEntry))
	if err != nil {
		return nil, "", err
	}
	if pairs == nil {
		if len(exits) != len(entries) {
			return nil, "", fmt.Errorf("cannot pair %s at the exit with %s at the entry; "+howToPair,
				prose.Count(len(exits), "labeled trace"), prose.Number(len(entries)))
		}
		for i := range exits {
			pairs = append(pairs, pair{exits[i], entries[i]})
		}
	}
	for _, p := range pairs {
		if p[atExit].Site != p[atEntry].Site {
			return nil, "", fmt.Errorf("trace %d at the exit is of another site than trace %d at the entry; "+howToPair,
				p[atExit].row+1, p[atEntry].row+1)
		}
	}
	return slices.DeleteFunc(pairs, func(p pair) bool { return p[atExit].Site == "" }), "by row", nil
}

// rowsOf returns the user's own visits, with nil where one was left out in reading.
func rowsOf(d *trace.Dataset, role Role) (rows []*Visit) {
	gaps := d.Gaps
	for _, v := range visitsOf(d.Traces, role) {
		for ; len(gaps) > 0 && gaps[0] <= v.row; gaps = gaps[1:] {
			rows = append(rows, nil)
		}
		if !v.Private {
			rows = append(rows, &v)
		}
	}
	return append(rows, make([]*Visit, len(gaps))...)
}

// pairAcrossGaps pairs the rows that both sides have. It returns no pairs if the order of the traces is all there is
// to go by: neither side has gaps, or one was made from what was left of the other.
func pairAcrossGaps(a, b []*Visit) (pairs []pair, err error) {
	switch gapsA, gapsB := slices.Contains(a, nil), slices.Contains(b, nil); {
	case gapsA && gapsB && len(a) != len(b):
		return nil, fmt.Errorf("cannot pair %s with %s when some on both sides are empty; "+howToPair,
			prose.Count(len(a), "row"), prose.Number(len(b)))
	case !gapsA && !gapsB, len(a) != len(b):
		return nil, nil
	}
	for i := range a {
		if a[i] != nil && b[i] != nil {
			pairs = append(pairs, pair{*a[i], *b[i]})
		}
	}
	if pairs == nil {
		return nil, errors.New("cannot pair the rows: each is empty on one side or the other; check that they hold the same visits")
	}
	return pairs, nil
}

func ownVisits(traces []trace.Trace, role Role) []Visit {
	return slices.DeleteFunc(visitsOf(traces, role), func(v Visit) bool { return v.Private || v.Site == "" })
}

// pairByName returns nothing if a name is missing or stands for two visits.
func pairByName(exits, entries []Visit) []pair {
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
	atEntry := index(entries)
	if len(atEntry) < len(entries) || len(index(exits)) < len(exits) {
		return nil
	}
	var pairs []pair
	for _, v := range exits {
		if other, found := atEntry[key{v.Site, v.Name}]; found {
			pairs = append(pairs, pair{v, other})
		}
	}
	return pairs
}

// sides returns the pairs that pass the screen with both sides, in seeded random order, as a list for each side.
func sides(pairs []pair, s *screen, seed uint64) (visits [2][]Visit) {
	exits := make([]Visit, len(pairs))
	for i, p := range pairs {
		exits[i] = p[atExit]
		exits[i].row = i
	}
	shuffleVisits(exits, seed)
	for _, v := range exits {
		p := pairs[v.row]
		if exit, entry := s.admits(s.identify(p[atExit])), s.admits(s.identify(p[atEntry])); exit && entry {
			visits[atExit], visits[atEntry] = append(visits[atExit], p[atExit]), append(visits[atEntry], p[atEntry])
		}
	}
	return visits
}

// lineUp returns the defended trace of each original, or a zero one.
func lineUp(originals, defended *trace.Dataset) (lined []trace.Trace, err error) {
	pairs := pairByName(visitsOf(originals.Traces, Genuine), visitsOf(defended.Traces, Genuine))
	if pairs == nil {
		if pairs, err = pairAcrossGaps(rowsOf(originals, Genuine), rowsOf(defended, Genuine)); err != nil {
			return nil, err
		}
	}
	if pairs == nil {
		pairs = pairWithinSites(originals.Traces, defended.Traces)
	}
	if pairs == nil || slices.ContainsFunc(pairs, func(p pair) bool { return p[0].Site != p[1].Site }) {
		return nil, errors.New("cannot pair these traces with their originals; give them the same file names, or as many for each site")
	}
	lined = make([]trace.Trace, len(originals.Traces))
	for _, p := range pairs {
		lined[p[0].row] = p[1].Trace
	}
	return lined, nil
}

// pairWithinSites goes by the order of each site's traces. It returns nothing unless every site has as many on both sides.
func pairWithinSites(a, b []trace.Trace) (pairs []pair) {
	if len(a) != len(b) {
		return nil
	}
	bySite := map[string][]Visit{}
	for _, v := range visitsOf(b, Genuine) {
		bySite[v.Site] = append(bySite[v.Site], v)
	}
	for _, v := range visitsOf(a, Genuine) {
		left := bySite[v.Site]
		if len(left) == 0 {
			return nil
		}
		pairs, bySite[v.Site] = append(pairs, pair{v, left[0]}), left[1:]
	}
	return pairs
}
