package benchmark

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/telltale-privacy/telltale/trace/internal/attack"
	"github.com/telltale-privacy/telltale/trace/internal/benchmark/leakage"
)

// A tally counts how an attack did on the test visits of some folds. It does not say which visit got which guess.
type tally struct {
	Counts []count
	Pairs  []pair // of monitored sites
	// Monitored and Unmonitored count visits, each of which may have been tested in several defended copies.
	Monitored, Unmonitored int
	Neighbors              []leakage.Sums // for each site; nil if the attack has no embedding
}

// An outcome says how the guess for a visit to a site went, but not what it was.
type outcome struct {
	Site            int
	Right, Rejected bool
	Distance        float64 // to three digits
}

// A pair counts the visits to one site that were taken for another, or for the same.
type pair struct{ Site, Guess, N int }

type count struct {
	outcome
	N int
}

// farthest is the distance of an attack that has no guess.
const farthest = 2

func countGuesses(sites []int, guesses []attack.Guess) (t tally) {
	counts, pairs := map[outcome]int{}, map[pair]int{}
	for i, g := range guesses {
		if g.Site == attack.Unmonitored || math.IsNaN(g.Distance) {
			counts[outcome{Site: sites[i], Rejected: true, Distance: farthest}]++
			continue
		}
		distance, _ := strconv.ParseFloat(strconv.FormatFloat(min(max(g.Distance, 0), farthest), 'g', 3, 64), 64) // it was just a number
		if counts[outcome{sites[i], g.Site == sites[i], g.Rejected, distance}]++; sites[i] != attack.Unmonitored {
			pairs[pair{Site: sites[i], Guess: g.Site}]++
		}
	}
	for _, o := range slices.SortedFunc(maps.Keys(counts), byDistance) {
		t.Counts = append(t.Counts, count{o, counts[o]})
	}
	for p, n := range pairs {
		t.Pairs = append(t.Pairs, pair{p.Site, p.Guess, n})
	}
	return t
}

func byDistance(a, b outcome) int {
	return cmp.Or(cmp.Compare(a.Distance, b.Distance), a.Site-b.Site, oneIf(a.Right)-oneIf(b.Right), oneIf(a.Rejected)-oneIf(b.Rejected))
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// merge adds up the tallies of several folds.
func merge(tallies []tally) (all tally) {
	for _, t := range tallies {
		all.Counts, all.Pairs = append(all.Counts, t.Counts...), append(all.Pairs, t.Pairs...)
		all.Monitored += t.Monitored
		all.Unmonitored += t.Unmonitored
		if all.Neighbors == nil && t.Neighbors != nil {
			all.Neighbors = make([]leakage.Sums, len(t.Neighbors))
		}
		for site, n := range t.Neighbors {
			all.Neighbors[site].Add(n)
		}
	}
	slices.SortFunc(all.Counts, func(a, b count) int { return byDistance(a.outcome, b.outcome) })
	return all
}

// fits reports whether t can be a tally of a world with so many sites.
func (t tally) fits(sites int) bool {
	return (t.Neighbors == nil || len(t.Neighbors) == sites) && len(t.Counts) > 0 &&
		!slices.ContainsFunc(t.Counts, func(c count) bool { return c.Site < attack.Unmonitored || c.Site >= sites || c.N < 1 }) &&
		!slices.ContainsFunc(t.Pairs, func(p pair) bool { return min(p.Site, p.Guess) < 0 || max(p.Site, p.Guess) >= sites })
}
