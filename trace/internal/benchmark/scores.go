package benchmark

import (
	"cmp"
	"maps"
	"slices"

	"github.com/telltale-privacy/telltale/internal/pseudonym"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/internal/attack"
)

// A Score is how one attack did. Its intervals resample sites.
type Score struct {
	Attacker
	// Skipped is the start of each trace that the attack left out, where that served it better.
	Skipped LeadIn

	// Accuracy is the share of visits to monitored sites for which the likeliest of those sites is the right one.
	// Chance is that of always naming the most visited.
	Accuracy, Chance, MacroF1 result.Estimate
	Leakage
	OpenWorld
	Confusions []Confusion // the most frequent first
	Constant   bool        // it named one site for every visit
	Renumbered bool        // it told many sites apart, but under the names of others

	folds        []tally
	right, tests []int // for each site that was tested
}

// A Confusion counts the visits to a site that were taken for another.
type Confusion struct {
	Site, TakenFor string
	Count, Of      int
}

// NoScore returns a score in which nothing is defined.
func NoScore() Score {
	none := result.Undefined()
	return Score{
		Accuracy: none, Chance: none, MacroF1: none,
		Leakage: Leakage{Bits: none, SiteBits: none}, OpenWorld: OpenWorld{none, none, none, none, none, none, nil},
	}
}

func (b *bench) score(a Attacker, skipped LeadIn, folds []tally) Score {
	s, t := NoScore(), merge(folds)
	s.Attacker, s.Skipped, s.folds = a, skipped, folds
	sites := make([]siteCounts, len(b.sites))
	for _, c := range t.Counts {
		if c.Site != attack.Unmonitored {
			sites[c.Site].add(c)
		}
	}
	for _, p := range t.Pairs {
		sites[p.Guess].takenFor += p.N
	}
	s.Constant = !slices.ContainsFunc(t.Pairs, func(p pair) bool { return p.Guess != t.Pairs[0].Guess })
	s.Renumbered = renumbered(t.Pairs, sites)
	var f1 []float64
	for _, c := range sites {
		if c.tests > 0 {
			s.right, s.tests = append(s.right, c.right), append(s.tests, c.tests)
			f1 = append(f1, 2*float64(c.right)/float64(c.tests+c.takenFor))
		}
	}
	if t.Monitored == 0 || b.tooFew(t.Monitored) {
		return s
	}
	s.Accuracy = result.Ratio(b.Seed, s.right, s.tests).AsRate(t.Monitored)
	s.Chance = result.Exact(float64(slices.Max(s.tests)) / float64(sum(s.tests))).AsRate(t.Monitored)
	s.MacroF1 = result.Ratio(b.Seed, f1, slices.Repeat([]float64{1}, len(f1))).AsRate(t.Monitored)
	s.Leakage, s.OpenWorld, s.Confusions = b.leakage(t, s.tests, s.Accuracy), b.openWorld(t, sites), b.confusions(t, sites)
	return s
}

// renumbered reports whether over a third of the tested sites each had most visits taken for a different wrong site.
// An attack that merely fails scatters its guesses, or heaps them on a few sites.
func renumbered(pairs []pair, sites []siteCounts) bool {
	counts, takenFor, tested := map[[2]int]int{}, map[int]bool{}, 0
	for _, p := range pairs {
		counts[[2]int{p.Site, p.Guess}] += p.N
	}
	for p, n := range counts {
		if p[0] != p[1] && n >= 2 && 2*n > sites[p[0]].tests {
			takenFor[p[1]] = true
		}
	}
	for _, c := range sites {
		tested += oneIf(c.tests > 0)
	}
	return len(takenFor) >= 2 && 3*len(takenFor) > tested
}

// tooFew reports whether a rate on so many traces could tell of one of other people's circuits.
func (w *world) tooFew(traces int) bool { return w.Private && traces < pseudonym.MinAggregate }

type siteCounts struct {
	tests, right     int
	named, namedWell int // of its visits, in the open world
	takenFor         int // visits to any monitored site that were given this one
}

func (s *siteCounts) add(c count) {
	s.tests += c.N
	s.right += c.N * oneIf(c.Right)
	s.named += c.N * oneIf(!c.Rejected)
	s.namedWell += c.N * oneIf(!c.Rejected && c.Right)
}

// Minus returns the accuracy of s less that of other, which met the same folds. The interval resamples the same sites for both.
func (s Score) Minus(other Score, seed uint64) result.Estimate {
	if !s.Accuracy.Defined() || !other.Accuracy.Defined() {
		return result.Undefined()
	}
	e := result.Bootstrap(seed, len(s.tests), func(weights []int) []float64 {
		return []float64{weigh(weights, s.right)/weigh(weights, s.tests) - weigh(weights, other.right)/weigh(weights, other.tests)}
	})[0]
	// Two attacks that agree on every site of a small sample may yet differ on visits that it lacks.
	unseen := result.Proportion(0, s.Accuracy.N).High
	e.Low, e.High, e.N = max(min(e.Low, e.Value-unseen), -1), min(max(e.High, e.Value+unseen), 1), s.Accuracy.N
	return e
}

// confusions leaves out other people's sites, and whatever would show the guess for one visit.
func (b *bench) confusions(t tally, sites []siteCounts) (all []Confusion) {
	const most, fewestTests, fewestMistakes = 10, 5, 2
	pairs := map[[2]int]int{}
	for _, c := range t.Pairs {
		if c.Site != c.Guess && !b.sites[c.Site].Private && !b.sites[c.Guess].Private {
			pairs[[2]int{c.Site, c.Guess}] += c.N
		}
	}
	copies := 0
	for _, c := range sites {
		copies += c.tests
	}
	copies = (copies + t.Monitored - 1) / t.Monitored
	byCount := func(a, b [2]int) int { return cmp.Or(pairs[b]-pairs[a], a[0]-b[0], a[1]-b[1]) }
	for _, p := range slices.SortedFunc(maps.Keys(pairs), byCount) {
		if tests := sites[p[0]].tests; len(all) < most && pairs[p] >= fewestMistakes*copies && tests >= fewestTests*copies {
			all = append(all, Confusion{b.sites[p[0]].Name, b.sites[p[1]].Name, pairs[p], tests})
		}
	}
	return all
}

// Strongest returns the most accurate of some scores, and the first of equals.
func Strongest(scores []Score) Score {
	if len(scores) == 0 {
		return NoScore()
	}
	return slices.MaxFunc(scores, func(a, b Score) int { return cmp.Compare(a.Accuracy.Value, b.Accuracy.Value) })
}

func weigh(weights, counts []int) (total float64) {
	for i, w := range weights {
		total += float64(w * counts[i])
	}
	return total
}

func sum(counts []int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}
