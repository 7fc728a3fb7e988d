package offline

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/telltale-privacy/telltale/internal/pseudonym"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/attack"
	"github.com/telltale-privacy/telltale/trace/internal/bound"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

// A FewShotOutcome is what [FewShot] found.
type FewShotOutcome struct {
	Setup    visit.Setup
	Members  []attack.Member
	Filtered visit.Filtered

	Traces, Sites, Unmonitored int
	ByPage                     bool
	Splits                     int

	Shots []Shots // by rising number
	Bound *bound.Bound
}

// Shots is the outcome for one number of enrolled visits.
type Shots struct {
	N                  int
	Sites              int // those with enough traces; with fewer than 2, nothing is defined
	Accuracy, Guessing result.Estimate
	Members            []result.Estimate
	Withheld           bool // the accuracies, which would rest on a few circuits of other people
	// BySite has the most exposed site first, and last a pool of those of other people's that have too few traces.
	BySite []SiteAccuracy
}

// A SiteAccuracy is the score of one site, or of a pool of them.
type SiteAccuracy struct {
	Name           string
	Pooled, Traces int
	Accuracy       result.Estimate

	right, tests int
}

// FewShot runs the N-shot protocol of Sirinam et al. (CCS 2019) for each number of shots.
func FewShot(ctx context.Context, data *trace.Dataset, c Config, shots []int, skipRepeats bool) (*FewShotOutcome, error) {
	if shots = slices.Compact(slices.Sorted(slices.Values(shots))); shots[0] < 1 {
		return nil, fmt.Errorf("a site is enrolled from at least 1 trace, not %d", shots[0])
	}
	a, err := c.attacker(len(data.Traces))
	if err != nil {
		return nil, err
	}
	visits := slices.DeleteFunc(visit.Of(data.Traces, visit.Genuine), func(v visit.Visit) bool { return v.Site == "" })
	if len(visits) == 0 {
		return nil, visit.ErrNoLabels
	}
	filter := visit.NewFilter(visit.Whole, skipRepeats, a.Model)
	kept := filter.Keep(visit.Shuffled(visits, c.Seed))
	if err := filter.Check(); err != nil {
		return nil, err
	}
	w, err := NewWorld(kept)
	if err != nil {
		return nil, filter.Explain(err)
	}
	samples, err := a.Samples(ctx, kept, c.stage(0))
	if err != nil {
		return nil, err
	}
	o := &FewShotOutcome{
		Setup: c.Setup, Members: a.Members(), Filtered: filter.Filtered,
		Traces: len(kept), Sites: len(w.Sites), Unmonitored: len(data.Traces) - len(visits), ByPage: w.ByPage(), Splits: w.splits(),
		Shots: make([]Shots, len(shots)),
	}
	step := c.stepper(len(shots) * w.splits())
	for i, n := range shots {
		if o.Shots[i], err = w.Shots(ctx, a, samples, n, c.Seed, step); err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(o.Shots, func(s Shots) bool { return s.Accuracy.Defined() }) {
		o.Bound, err = w.reservoir(samples, c.Seed).Estimate(ctx, a)
	}
	return o, err
}

// splits returns fewer splits for a large world. Each compares every test with every site, and one of 10,000 sites
// has as many tests as ten of 1,000.
func (w *World) splits() int {
	const sitesInAll = 10_000
	return min(usualSplits, (sitesInAll+len(w.Sites)-1)/len(w.Sites))
}

// Shots enrolls n visits to each site, and tests on others. There is a sample for each of w.Visits.
// Step, if not nil, is called after each split.
func (w *World) Shots(ctx context.Context, a visit.Attacker, samples []attack.Sample, n int, seed uint64, step func()) (Shots, error) {
	var sites []int
	for site, pages := range w.pages {
		if canSplit(pages, n) {
			sites = append(sites, site)
		}
	}
	t := newTally(len(sites), len(a.Members()))
	err := eachSplit(ctx, a, w.splits(), func(ctx context.Context, number int) error {
		if step != nil {
			defer step()
		}
		if len(sites) < 2 {
			return nil
		}
		rng, enroll, test := visit.Random(seed, visit.ForSplits+number), make([][]int, len(sites)), make([][]int, len(sites))
		for i, site := range sites {
			enroll[i], test[i] = split(rng, w.pages[site], n)
		}
		classifier, err := train(ctx, a.Attack, samples, enroll, rng.Uint64())
		if err != nil {
			return err
		}
		return t.test(ctx, classifier, samples, test, upTo(len(sites)), 0)
	})
	accuracies := t.accuracies(w.splits(), seed)
	s := Shots{N: n, Sites: len(sites), Guessing: t.guessing(w.splits())}
	if s.Withheld = len(sites) >= 2 && w.private() && accuracies[0].N < pseudonym.MinAggregate; s.Withheld {
		accuracies = slices.Repeat([]result.Estimate{result.Undefined()}, len(accuracies))
	}
	if s.Accuracy, s.Members = accuracies[0], accuracies[1:]; s.Accuracy.Defined() {
		s.BySite = w.bySite(sites, t)
	}
	return s, err
}

func (w *World) bySite(sites []int, t *tally) (rows []SiteAccuracy) {
	var pool SiteAccuracy
	for i, site := range sites {
		own := SiteAccuracy{Name: w.Sites[site].Name, Traces: len(slices.Concat(w.pages[site]...)), right: t.right[0][i], tests: t.tests[i]}
		if w.Sites[site].Private && own.Traces < pseudonym.MinAggregate {
			pool.Pooled, pool.Traces = pool.Pooled+1, pool.Traces+own.Traces
			pool.right, pool.tests = pool.right+own.right, pool.tests+own.tests
		} else {
			rows = append(rows, own)
		}
	}
	slices.SortStableFunc(rows, func(a, b SiteAccuracy) int { return cmp.Compare(b.right*a.tests, a.right*b.tests) })
	if pool.Traces >= pseudonym.MinAggregate {
		rows = append(rows, pool)
	}
	for i, row := range rows {
		rows[i].Accuracy = result.Exact(float64(row.right) / float64(row.tests)).AsRate(perSplit(row.tests, w.splits()))
	}
	return rows
}

// reservoir samples the world with at most as many traces of each site as are tested.
func (w *World) reservoir(samples []attack.Sample, seed uint64) *bound.Reservoir {
	r := bound.NewReservoir(seed)
	for site, pages := range w.pages {
		places := slices.Sorted(slices.Values(slices.Concat(pages...))) // their order is random
		if len(places) < 2 {
			continue
		}
		for _, place := range places[:min(len(places), testsPerSite)] {
			page := ""
			if len(pages) > 1 {
				page = w.Visits[place].Page
			}
			r.Add(samples[place], visit.Truth{Site: site}, page)
		}
	}
	return r
}
