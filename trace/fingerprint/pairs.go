package fingerprint

import (
	"errors"
	"fmt"
	"slices"
	"time"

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
func pairUp(exit, entry []trace.Trace) (pairs []pair, by string, err error) {
	exits, entries := ownVisits(exit, Genuine), ownVisits(entry, AtEntry)
	if len(exits) == 0 || len(entries) == 0 {
		return nil, "", errors.New("both sides need traces that have a site's label and that opted in")
	}
	if pairs := pairByName(exits, entries); len(pairs) > 0 {
		return pairs, "by name", nil
	}
	if len(exits) != len(entries) {
		return nil, "", fmt.Errorf("cannot pair %s at the exit with %s at the entry; "+howToPair,
			prose.Count(len(exits), "labeled trace"), prose.Number(len(entries)))
	}
	for i := range exits {
		if exits[i].Site != entries[i].Site {
			return nil, "", fmt.Errorf("trace %d at the exit is of another site than trace %d at the entry; "+howToPair,
				exits[i].row+1, entries[i].row+1)
		}
		pairs = append(pairs, pair{exits[i], entries[i]})
	}
	return pairs, "by row", nil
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
		if exit, entry := s.admits(p[atExit]), s.admits(p[atEntry]); exit && entry {
			visits[atExit], visits[atEntry] = append(visits[atExit], p[atExit]), append(visits[atEntry], p[atEntry])
		}
	}
	return visits
}

func sameCells(a, b trace.Trace) bool {
	return slices.Equal(a.Directions, b.Directions) && slices.Equal(a.Times, b.Times)
}

// checkOneSided looks for visits that a dataset holds twice with different cells, as the folder above exit/ and entry/ does.
// The attacker would be scored on visits that it has learned. Without collection times, a shared name is only a suspicion.
func checkOneSided(traces []trace.Trace) (warnings []string, err error) {
	type key struct{ site, name string }
	first, suspects := map[key]int{}, 0
	for i, t := range traces {
		if t.Site == "" || t.Name == "" {
			continue
		}
		at, known := first[key{t.Site, t.Name}]
		switch {
		case !known:
			first[key{t.Site, t.Name}] = i
		case sameCells(t, traces[at]): // a copy, which is scored once
		case t.Collected.IsZero():
			suspects++
		case t.Collected.Sub(traces[at].Collected).Abs() < time.Second:
			return nil, errors.New("some visits are here twice, as if from both the exit and the entry; " +
				"name the folder of one side, or compare the two with 'traces transfer'")
		}
	}
	if suspects > 0 {
		warnings = append(warnings, fmt.Sprintf("the site and file name of %s occur in another folder too; "+
			"if those are versions of the same visits, give only one, or the attacker is flattered", prose.Count(suspects, "trace")))
	}
	return warnings, nil
}
