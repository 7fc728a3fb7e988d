package offline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/attack"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

// The pairings: where an attacker learns, and where it is tested.
const (
	ExitExit = iota
	ExitEntry
	EntryEntry
	EntryExit
	Pairings // their number
)

// A TransferOutcome is what [Transfer] found.
type TransferOutcome struct {
	Setup    visit.Setup
	Members  []attack.Member
	Filtered visit.Filtered

	Visits, Sites     int
	LoneSites         int // left out for having a single visit
	Private, Unpaired int // traces that were left out
	ByName            bool
	SameCells         bool // on both sides of every visit
	ShiftedSplits     int

	Sizes     []SetSize // by rising size; the last is all sites
	Guessing  result.Estimate
	Loss      result.Estimate // of accuracy, from ExitExit to ExitEntry
	Distances Distances
}

// A SetSize is the outcome for closed worlds of one size.
type SetSize struct {
	Sites    int
	Accuracy [Pairings]result.Estimate
	Members  [Pairings][]result.Estimate // only with all sites
}

// A transfer is one run of the experiment.
type transfer struct {
	attacker visit.Attacker
	seed     uint64
	visits   [2][]visit.Visit   // for each side; the same place holds the same visit
	samples  [3][]attack.Sample // likewise, and for shiftedExit unless there is no shift to try
	sites    [][]int            // the places of each site's visits

	sizes   []int
	tallies [][Pairings]*tally // for each size
	shifted atomic.Int64       // splits
}

// Transfer splits each site's visits in halves, to learn from at one end and to test on at either.
// It also scores smaller worlds of the given sizes. Unless noShift, the attacker may move exit traces to when the entry would see them.
func Transfer(ctx context.Context, exit, entry *trace.Dataset, c Config, sizes []int, noShift bool) (*TransferOutcome, error) {
	if slices.ContainsFunc(sizes, func(size int) bool { return size < 2 }) {
		return nil, errors.New("a closed world needs at least 2 sites in each set")
	}
	c.Config.NoNetworks = true // an ensemble is trained about a hundred times
	a, err := c.attacker(len(exit.Traces) + len(entry.Traces))
	if err != nil {
		return nil, err
	}
	pairs, byName, err := pairUp(exit, entry)
	if err != nil {
		return nil, err
	}
	filter := visit.NewFilter(visit.Whole, false, a.Model)
	t := &transfer{attacker: a, seed: c.Seed, visits: sides(pairs, len(exit.Traces), filter, c.Seed)}
	if err := filter.Check(); err != nil {
		return nil, err
	}
	o := &TransferOutcome{Setup: c.Setup, Members: a.Members(), Filtered: filter.Filtered, ByName: byName}
	if o.LoneSites = t.group(); len(t.sites) < 2 {
		return nil, filter.Explain(
			fmt.Errorf("a transfer needs 2 sites with 2 different visits each, seen from both sides; these traces have %d", len(t.sites)))
	}
	// Vectors that were given cannot follow a shift.
	if err := t.represent(ctx, !noShift && c.Model.Vectors == nil && t.visits[atExit][0].Timed(), c.stage(0)); err != nil {
		return nil, err
	}
	if err := t.run(ctx, sizes, c.stepper(usualSplits)); err != nil {
		return nil, err
	}
	t.summarize(o)
	o.countLeftOut(slices.Concat(exit.Traces, entry.Traces), pairs)
	o.Distances, err = t.distances(ctx)
	return o, err
}

// group sorts the visits by site, and returns how many sites it left out for having only one.
func (t *transfer) group() (lone int) {
	numbers := map[string]int{}
	for place, v := range t.visits[atExit] {
		if _, known := numbers[v.Site]; !known {
			numbers[v.Site] = len(t.sites)
			t.sites = append(t.sites, nil)
		}
		t.sites[numbers[v.Site]] = append(t.sites[numbers[v.Site]], place)
	}
	t.sites = slices.DeleteFunc(t.sites, func(visits []int) bool { return len(visits) < 2 })
	return len(numbers) - len(t.sites)
}

func (t *transfer) represent(ctx context.Context, shift bool, progress func(done, total int)) error {
	all, n := slices.Concat(t.visits[:]...), len(t.visits[atExit])
	if shift {
		all = append(all, shifted(t.visits[atExit])...)
	}
	samples, err := t.attacker.Samples(ctx, all, progress)
	for side := range len(samples) / n {
		t.samples[side] = samples[side*n:][:n]
	}
	return err
}

func (t *transfer) run(ctx context.Context, sizes []int, step func()) error {
	if len(sizes) == 0 {
		sizes = []int{2, 5, 10, 25, 50, 100, 250, 500, 750, 1000, 2500, 5000}
	}
	sizes = slices.DeleteFunc(slices.Sorted(slices.Values(sizes)), func(size int) bool { return size >= len(t.sites) })
	t.sizes = append(slices.Compact(sizes), len(t.sites))
	t.tallies = make([][Pairings]*tally, len(t.sizes))
	for i, size := range t.sizes {
		for p := range Pairings {
			if t.tallies[i][p] = newTally(len(t.sites), 0); size == len(t.sites) {
				t.tallies[i][p] = newTally(size, len(t.attacker.Members()))
			}
		}
	}
	return eachSplit(ctx, t.attacker, usualSplits, func(ctx context.Context, number int) error {
		defer step()
		return t.runSplit(ctx, number)
	})
}

// A halving is one split: the sites in random order, and in that order the two halves of each one's visits.
type halving struct {
	sites       []int
	learn, test [][]int
	seed        uint64
	exitSide    int // what stands in for the entry's side: atExit or shiftedExit
}

func (t *transfer) halve(number int) halving {
	rng := visit.Random(t.seed, visit.ForSplits+number)
	var learn, test [][]int
	for _, visits := range t.sites {
		visits = slices.Clone(visits)
		visit.Shuffle(rng, visits)
		half := (len(visits) + 1) / 2
		learn, test = append(learn, visits[:half]), append(test, visits[half:])
	}
	order := rng.Perm(len(t.sites))
	return halving{sites: order, learn: visit.Pick(learn, order), test: visit.Pick(test, order), seed: rng.Uint64()}
}

// part returns the closed world of the sites [from, to).
func (h halving) part(from, to int) halving {
	return halving{h.sites[from:to], h.learn[from:to], h.test[from:to], h.seed, h.exitSide}
}

func (t *transfer) runSplit(ctx context.Context, number int) error {
	h := t.halve(number)
	shift, err := t.shiftHelps(ctx, h)
	if err != nil {
		return err
	}
	if shift {
		h.exitSide = shiftedExit
		t.shifted.Add(1)
	}
	all, err := t.learn(ctx, h)
	if err != nil {
		return err
	}
	// Each run of a set's size in the order is one closed world. A shorter last run is skipped.
	for i, size := range t.sizes {
		sets := len(h.sites) / size
		for set := range sets {
			part, first := h.part(set*size, (set+1)*size), set*size
			classifiers, separable := among(all, first, size)
			switch share := min(sets, usualSplits); {
			case size == len(h.sites):
				classifiers = all
			case separable:
			case set%share != number%share:
				continue // each takes a training, so the splits share the sets out
			default:
				if classifiers, err = t.learn(ctx, part); err != nil {
					return err
				}
				first = 0
			}
			if err := t.test(ctx, part, classifiers, first, t.tallies[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// learn returns a classifier for each side that the split uses.
func (t *transfer) learn(ctx context.Context, h halving) (classifiers [3]attack.Classifier, err error) {
	for side := range max(atEntry, h.exitSide) + 1 {
		if classifiers[side], err = train(ctx, t.attacker.Attack, t.samples[side], h.learn, h.seed); err != nil {
			break
		}
	}
	return classifiers, err
}

// among narrows the classifiers to a run of sites, if they allow that.
func among(all [3]attack.Classifier, first, size int) (narrowed [3]attack.Classifier, separable bool) {
	sites := upTo(size)
	for i := range sites {
		sites[i] += first
	}
	for side, c := range all {
		if s, ok := c.(attack.Separable); ok {
			narrowed[side], separable = s.Among(sites), true
		}
	}
	return narrowed, separable
}

func (t *transfer) test(ctx context.Context, h halving, classifiers [3]attack.Classifier, first int, tallies [Pairings]*tally) error {
	for p, sides := range [Pairings]struct{ learn, test int }{
		ExitExit: {atExit, atExit}, ExitEntry: {h.exitSide, atEntry}, EntryEntry: {atEntry, atEntry}, EntryExit: {atEntry, h.exitSide},
	} {
		if err := tallies[p].test(ctx, classifiers[sides.learn], t.samples[sides.test], h.test, h.sites, first); err != nil {
			return err
		}
	}
	return nil
}

func (t *transfer) summarize(o *TransferOutcome) {
	o.Visits, o.Sites, o.ShiftedSplits = len(slices.Concat(t.sites...)), len(t.sites), int(t.shifted.Load())
	for i, sites := range t.sizes {
		size := SetSize{Sites: sites}
		for p, tally := range t.tallies[i] {
			accuracies := tally.accuracies(usualSplits, t.seed)
			size.Accuracy[p], size.Members[p] = accuracies[0], accuracies[1:]
		}
		o.Sizes = append(o.Sizes, size)
	}
	all, lost := t.tallies[len(t.sizes)-1], make([]int, len(t.sites))
	for site := range lost {
		lost[site] = all[ExitExit].right[0][site] - all[ExitEntry].right[0][site]
	}
	o.Guessing, o.Loss = all[ExitExit].guessing(usualSplits), result.Ratio(t.seed, lost, all[ExitExit].tests)
}

func (o *TransferOutcome) countLeftOut(traces []trace.Trace, pairs []visit.Pair) {
	o.Unpaired = -2 * len(pairs)
	for _, t := range traces {
		if t.Private {
			o.Private++
		} else if t.Site != "" {
			o.Unpaired++
		}
	}
	o.SameCells = !slices.ContainsFunc(pairs, func(p visit.Pair) bool { return trace.CompareCells(p[atExit].Trace, p[atEntry].Trace) != 0 })
}
