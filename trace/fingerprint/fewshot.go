package fingerprint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
)

// FewShotOptions say how to run [FewShot]. Only Model must be set.
type FewShotOptions struct {
	Model Model
	// Shots holds how many traces of each site are enrolled. The default is 1, 5 and 20.
	Shots []int

	SkipRepeats bool // use each direction sequence once

	Seed     uint64
	Progress func(done, total int) // may be nil
}

const (
	splits       = 10  // closed-world results are means over this many random splits
	testsPerSite = 100 // in each split
	usualShots   = 5

	sitesPerChunk = 8 // of parallel work
)

// FewShot runs the N-shot protocol of Sirinam et al. (CCS 2019) in a closed world: it enrolls N traces
// of each site as their mean, and gives each of the others the site with the nearest mean.
// Where a site has several pages, it enrolls and tests on different ones. Unmonitored traces play no part.
func FewShot(ctx context.Context, data *trace.Dataset, options FewShotOptions) (*result.Result, error) {
	shots := slices.Compact(slices.Sorted(slices.Values(options.Shots)))
	if len(shots) == 0 {
		shots = []int{1, usualShots, 20}
	}
	if shots[0] < 1 {
		return nil, fmt.Errorf("a site is enrolled from at least 1 trace, not %d", shots[0])
	}
	if err := options.Model.check(len(data.Traces)); err != nil {
		return nil, err
	}
	visits := shuffledLabeled(data.Traces, options.Seed)
	if len(visits) == 0 {
		return nil, errNoLabels
	}
	unmonitored := len(data.Traces) - len(visits)
	screen := newScreen(len(visits), options.Model).skipping(options.SkipRepeats)
	visits = screen.filter(visits)
	if err := screen.check(); err != nil {
		return nil, err
	}
	w, err := newClosedWorld(visits)
	if err != nil {
		return nil, err
	}
	vectors, err := options.Model.embed(ctx, visits, options.Progress)
	if err != nil {
		return nil, err
	}
	trials := make([]shotTrial, len(shots))
	for i, n := range shots {
		if trials[i] = w.tryShots(ctx, vectors, n, options.Seed); ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}

	r := w.reportShots(trials, vectors, options.Seed)
	r.AddCount("unmonitored", "Left out: unmonitored", unmonitored)
	screen.report(r)
	r.Set("shots", shots)
	if options.SkipRepeats {
		r.Set("skip_repeats", true)
	}
	return r, nil
}

func shuffledLabeled(traces []trace.Trace, seed uint64) []Visit {
	visits := slices.DeleteFunc(visitsOf(traces, Genuine), func(v Visit) bool { return v.Site == "" })
	shuffleVisits(visits, seed)
	return visits
}

// A closedWorld is labeled visits, sorted by site and page.
type closedWorld struct {
	visits []Visit
	sites  []registeredSite
	pages  [][][]int // for each site and each of its pages, the places of its visits
}

func newClosedWorld(visits []Visit) (*closedWorld, error) {
	w, sites := &closedWorld{visits: visits}, newRegister(nil, true)
	type page struct {
		site int
		name string
	}
	places := map[page]int{}
	for i, v := range visits {
		site := sites.truth(v).site
		if site == nobody {
			return nil, fmt.Errorf("a closed world can have at most %s sites", prose.Number(maxSites))
		}
		if site == len(w.pages) {
			w.pages = append(w.pages, nil)
		}
		place, known := places[page{site, v.Page}]
		if !known {
			place = len(w.pages[site])
			places[page{site, v.Page}] = place
			w.pages[site] = append(w.pages[site], nil)
		}
		w.pages[site][place] = append(w.pages[site][place], i)
	}
	if w.sites = sites.sites; len(w.sites) < 2 {
		return nil, errors.New("a closed world needs traces of at least 2 sites; for one site against all others, use 'traces audit'")
	}
	return w, nil
}

// canSplit reports whether a site has n traces to enroll, and another trace or page to test on.
func canSplit(pages [][]int, n int) bool {
	if len(pages) == 1 {
		return len(pages[0]) > n
	}
	total, smallest := 0, len(pages[0])
	for _, page := range pages {
		total, smallest = total+len(page), min(smallest, len(page))
	}
	return total-smallest >= n
}

// split draws n traces of a site to enroll, and others to test. Of several pages it enrolls
// from half, or from more if those hold too few traces, and tests on the rest.
func split(rng *rand.Rand, pages [][]int, n int) (enroll, test []int) {
	if len(pages) == 1 {
		all := slices.Clone(pages[0])
		shuffle(rng, all)
		return all[:n], all[n:min(len(all), n+testsPerSite)]
	}
	pages = slices.Clone(pages)
	shuffle(rng, pages)
	last := len(pages) - 1
	if len(slices.Concat(pages[:last]...)) < n { // only a smaller page can be spared
		smallest := slices.MinFunc(pages, func(a, b []int) int { return cmp.Compare(len(a), len(b)) })
		at := slices.IndexFunc(pages, func(page []int) bool { return len(page) == len(smallest) })
		pages[at], pages[last] = pages[last], pages[at]
	}
	for i, page := range pages {
		if i < len(pages)/2 || len(enroll) < n {
			enroll = append(enroll, page...)
		} else {
			test = append(test, page...)
		}
	}
	shuffle(rng, enroll)
	shuffle(rng, test)
	return enroll[:n], test[:min(len(test), testsPerSite)]
}

// A shotTrial is the outcome for one number of shots.
type shotTrial struct {
	shots        int
	sites        []int // those with enough traces
	right, tests []int // for each of those, summed over the splits
}

func (w *closedWorld) tryShots(ctx context.Context, vectors [][]float32, shots int, seed uint64) shotTrial {
	t := shotTrial{shots: shots}
	for site, pages := range w.pages {
		if canSplit(pages, shots) {
			t.sites = append(t.sites, site)
		}
	}
	t.right, t.tests = make([]int, len(t.sites)), make([]int, len(t.sites))
	if len(t.sites) < 2 {
		return t
	}
	for number := 0; number < splits && ctx.Err() == nil; number++ {
		rng := random(seed, forSplits+number)
		var enrolled means
		tests := make([][]int, len(t.sites))
		for i, site := range t.sites {
			var enroll []int
			enroll, tests[i] = split(rng, w.pages[site], shots)
			for _, visit := range enroll {
				enrolled.learn(i, vectors[visit])
			}
		}
		_ = parallel.Chunks(ctx, len(tests), sitesPerChunk, func(from, to int) { // the caller checks ctx
			var block [][]float32
			var truths []int
			for i := from; i < to; i++ {
				t.tests[i] += len(tests[i])
				for _, visit := range tests[i] {
					block, truths = append(block, vectors[visit]), append(truths, i)
				}
			}
			for k, guessed := range enrolled.units.nearest(unitsOf(block), nil) {
				if guessed.row == truths[k] {
					t.right[guessed.row]++
				}
			}
		})
	}
	return t
}

// overSplits returns the share of tests that were right. Its sample size is that of one split,
// since the splits test the same traces over again.
func overSplits(seed uint64, right, tests []int) result.Estimate {
	return result.Ratio(seed, right, tests).AsRate((sum(tests) + splits/2) / splits)
}

// blindOverSplits returns the accuracy of always naming the site with the most tests.
func blindOverSplits(tests []int) result.Estimate {
	if sum(tests) == 0 {
		return result.Undefined()
	}
	return result.Exact(float64(slices.Max(tests)) / float64(sum(tests))).AsRate((sum(tests) + splits/2) / splits)
}

func sum(counts []int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}
