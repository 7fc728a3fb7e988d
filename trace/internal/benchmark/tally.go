package benchmark

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/telltale-privacy/telltale/trace/internal/attack"
)

// A tally counts how an attack did on the test visits of some folds. It does not say which visit got which guess.
type tally struct {
	Counts []count
	// Monitored and Unmonitored count visits, each of which may have been tested in several defended copies.
	Monitored, Unmonitored int
	Neighbors              []neighborSums // for each site; nil if the attack has no embedding
}

// An outcome is a site and the guess at it.
type outcome struct {
	Site, Guess int
	Rejected    bool
	Distance    float64 // to three digits
}

type count struct {
	outcome
	N int
}

func (o outcome) right() bool { return o.Site != attack.Unmonitored && o.Guess == o.Site }

func (o outcome) named() bool { return !o.Rejected && o.Guess != attack.Unmonitored }

func countGuesses(sites []int, guesses []attack.Guess) []count {
	counts := map[outcome]int{}
	for i, g := range guesses {
		distance, _ := strconv.ParseFloat(strconv.FormatFloat(min(max(g.Distance, 0), 2), 'g', 3, 64), 64) // it was just a number
		if math.IsNaN(distance) {
			distance = 2
		}
		counts[outcome{sites[i], g.Site, g.Rejected, distance}]++
	}
	var all []count
	for _, o := range slices.SortedFunc(maps.Keys(counts), byDistance) {
		all = append(all, count{o, counts[o]})
	}
	return all
}

func byDistance(a, b outcome) int {
	return cmp.Or(cmp.Compare(a.Distance, b.Distance), a.Site-b.Site, a.Guess-b.Guess, oneIf(a.Rejected)-oneIf(b.Rejected))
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
		all.Counts = append(all.Counts, t.Counts...)
		all.Monitored += t.Monitored
		all.Unmonitored += t.Unmonitored
		if all.Neighbors == nil && t.Neighbors != nil {
			all.Neighbors = make([]neighborSums, len(t.Neighbors))
		}
		for site, n := range t.Neighbors {
			all.Neighbors[site].add(n)
		}
	}
	slices.SortFunc(all.Counts, func(a, b count) int { return byDistance(a.outcome, b.outcome) })
	return all
}

// fits reports whether t can be a tally of a world with so many sites.
func (t tally) fits(sites int) bool {
	return (t.Neighbors == nil || len(t.Neighbors) == sites) && !slices.ContainsFunc(t.Counts, func(c count) bool {
		return min(c.Site, c.Guess) < attack.Unmonitored || max(c.Site, c.Guess) >= sites || c.N < 1
	})
}
