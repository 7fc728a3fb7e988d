package fingerprint

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
)

// TransferOptions say how to run [Transfer]. Only Model must be set.
type TransferOptions struct {
	// Model embeds both sides. One that is [Given] holds the vectors of the exit's traces, and then of the entry's.
	Model Model
	// SetSizes holds the numbers of sites to tell apart. All sites are always among them. The default is 2, 5, 10, 25, 50 and so on.
	SetSizes []int
	// NoShift compares exit traces with entry traces as they are, as the paper does.
	NoShift bool

	Seed     uint64
	Progress func(done, total int) // may be nil
}

// A pairing is where an attacker learns and where it is tested.
type pairing struct {
	name, label string
	learn, test int
}

var pairings = [...]pairing{
	{"exit_exit", "Exit to exit", atExit, atExit},
	{"exit_entry", "Exit to entry", shiftedExit, atEntry},
	{"entry_entry", "Entry to entry", atEntry, atEntry},
	{"entry_exit", "Entry to exit", atEntry, shiftedExit},
}

// Transfer measures what an attacker loses by learning sites at one end of a circuit and guessing at the other.
// It takes the same visits as seen at the exit and at the entry, and splits each site's visits in halves,
// to learn from and to test on. The two sides of a visit always fall in the same half.
// Before it meets entry traces, an exit trace is moved by [defense.ToEntry], where that brings the two sides closer.
func Transfer(ctx context.Context, exit, entry *trace.Dataset, options TransferOptions) (*result.Result, error) {
	if slices.ContainsFunc(options.SetSizes, func(size int) bool { return size < 2 }) {
		return nil, errors.New("a closed world needs at least 2 sites in each set")
	}
	if err := options.Model.check(len(exit.Traces) + len(entry.Traces)); err != nil {
		return nil, err
	}
	pairs, by, err := pairUp(exit, entry)
	if err != nil {
		return nil, err
	}
	screen := newScreen(2*len(pairs), options.Model)
	t := transfer{visits: sides(pairs, screen, options.Seed)}
	if err := screen.check(); err != nil {
		return nil, err
	}
	if err := t.group(); err != nil {
		return nil, err
	}
	for i := range t.visits[atEntry] {
		t.visits[atEntry][i].row += len(exit.Traces)
	}
	vectors, err := options.Model.embed(ctx, slices.Concat(t.visits[:]...), options.Progress)
	if err != nil {
		return nil, err
	}
	t.vectors = [3][][]float32{vectors[:len(vectors)/2], vectors[len(vectors)/2:], vectors[:len(vectors)/2]}
	shift := !options.NoShift && options.Model.extractor != nil && shiftHelps(t.visits)
	if shift {
		if t.vectors[shiftedExit], err = options.Model.embed(ctx, shifted(t.visits[atExit]), options.Progress); err != nil {
			return nil, err
		}
	}
	t.sizes = setSizes(options.SetSizes, len(t.sites))
	if err := t.score(ctx, options.Seed); err != nil {
		return nil, err
	}

	r := t.report(options.Seed)
	if err := t.addDistances(ctx, r, options.Seed); err != nil {
		return nil, err
	}
	addUnpaired(r, exit.Traces, entry.Traces, len(pairs))
	if !slices.ContainsFunc(pairs, func(p pair) bool { return trace.CompareCells(p[atExit].Trace, p[atEntry].Trace) != 0 }) {
		r.Warnf("every visit has the same cells on both sides; check that --exit and --entry name different traces")
	}
	screen.report(r)
	r.Set("pairing", by)
	r.Set("shift", shift)
	r.Set("set_sizes", t.sizes)
	return r, nil
}

// A transfer is one run of the experiment.
type transfer struct {
	visits  [2][]Visit     // for each side; the same place holds the same visit
	vectors [3][][]float32 // likewise, and for shiftedExit
	sites   [][]int        // the places of each site's visits
	lone    int            // sites left out for having a single visit

	sizes  []int
	scores []sizeScore // for each size
}

// A sizeScore holds counts for each site, summed over the splits.
type sizeScore struct {
	tests []int
	right [len(pairings)][]int
}

func (t *transfer) group() error {
	numbers := map[string]int{}
	for place, v := range t.visits[atExit] {
		if _, known := numbers[v.Site]; !known {
			numbers[v.Site] = len(t.sites)
			t.sites = append(t.sites, nil)
		}
		t.sites[numbers[v.Site]] = append(t.sites[numbers[v.Site]], place)
	}
	t.sites = slices.DeleteFunc(t.sites, func(visits []int) bool { return len(visits) < 2 })
	if t.lone = len(numbers) - len(t.sites); len(t.sites) < 2 {
		return fmt.Errorf("a transfer needs 2 sites with 2 different visits each, seen from both sides; these traces have %d", len(t.sites))
	}
	return nil
}

func setSizes(wanted []int, sites int) []int {
	if len(wanted) == 0 {
		wanted = []int{2, 5, 10, 25, 50, 100, 250, 500, 750, 1000, 2500, 5000}
	}
	sizes := slices.DeleteFunc(slices.Sorted(slices.Values(wanted)), func(size int) bool { return size >= sites })
	return append(slices.Compact(sizes), sites)
}

func (t *transfer) score(ctx context.Context, seed uint64) error {
	t.scores = make([]sizeScore, len(t.sizes))
	for i := range t.scores {
		t.scores[i].tests = make([]int, len(t.sites))
		for p := range pairings {
			t.scores[i].right[p] = make([]int, len(t.sites))
		}
	}
	for number := range splits {
		order, learn, test := t.halve(seed, number)
		var learned [3]columns
		for side := range learned {
			var m means
			for _, site := range order {
				for _, visit := range learn[site] {
					m.learn(site, t.vectors[side][visit])
				}
			}
			learned[side] = m.units.columns()
		}
		err := parallel.Chunks(ctx, len(order), sitesPerChunk, func(from, to int) {
			for place := from; place < to; place++ {
				t.testSite(learned, order[place], place, test[order[place]])
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// halve returns the sites in random order, and the two halves of each site's visits.
func (t *transfer) halve(seed uint64, number int) (order []int, learn, test [][]int) {
	rng := random(seed, forSplits+number)
	for _, visits := range t.sites {
		visits = slices.Clone(visits)
		shuffle(rng, visits)
		half := (len(visits) + 1) / 2
		learn, test = append(learn, visits[:half]), append(test, visits[half:])
	}
	return rng.Perm(len(t.sites)), learn, test
}

// testSite tries each pairing on visits to the site at a place in the random order.
func (t *transfer) testSite(learned [3]columns, site, place int, visits []int) {
	var cosines []float32
	for p, pairing := range pairings {
		var tested unitVectors
		for _, visit := range visits {
			tested.add(t.vectors[pairing.test][visit])
		}
		cosines = tested.cosines(learned[pairing.learn], cosines)
		for row := range slices.Chunk(cosines, learned[pairing.learn].width) {
			t.count(p, site, place, row[:len(t.sites)])
		}
	}
}

// count scores one visit to the site at a place in the random order, given its cosines with all sites in that order.
// Each run of a set's size in the order is one closed world, so every size is measured on nearly all sites.
// A shorter last run is skipped.
func (t *transfer) count(pairing, site, place int, cosines []float32) {
	// The nearest rivals on either side settle every size at once. Of equally near sites, the first is named.
	before, after := place-1, place+1
	for before >= 0 && cosines[before] < cosines[place] {
		before--
	}
	for after < len(cosines) && cosines[after] <= cosines[place] {
		after++
	}
	for i, size := range t.sizes {
		first := place - place%size
		if first+size > len(cosines) {
			continue
		}
		if pairing == 0 {
			t.scores[i].tests[site]++
		}
		if before < first && after >= first+size {
			t.scores[i].right[pairing][site]++
		}
	}
}
