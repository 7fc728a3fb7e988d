// Package offline holds the closed-world experiments, in which an attack trains on one part of the visits and is tested
// on another: [FewShot] with a few visits to each site, and [Transfer] across the two ends of a circuit.
// Each figure is a mean over random splits.
package offline

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/internal/attack"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

// usualSplits is how many random splits a figure is the mean of.
const usualSplits = 10

// A Config is what both experiments need.
type Config struct {
	visit.Setup
	Model    visit.Model // zero for an attack that reads no embedding
	Seed     uint64
	Progress func(done, total int) // may be nil
}

// attacker sets up the attack for datasets of n traces in all.
func (c Config) attacker(n int) (visit.Attacker, error) {
	a, err := visit.NewAttacker(c.Kind, c.Config, c.Model)
	if err == nil && c.Kind.Embeds {
		err = c.Model.Check(n)
	}
	return a, err
}

// stage returns the progress of the embedding, which is stage 0, or of the splits, which are stage 1. Each counts for half.
func (c Config) stage(number int) func(done, total int) {
	const steps = 1000
	return func(done, total int) {
		if c.Progress != nil && total > 0 {
			c.Progress(steps*number+steps*done/total, 2*steps)
		}
	}
}

// stepper returns a function that reports one more split as done. It is safe for concurrent use.
func (c Config) stepper(splits int) func() {
	var mutex sync.Mutex
	done := 0
	return func() {
		mutex.Lock()
		defer mutex.Unlock()
		done++
		c.stage(1)(done, splits)
	}
}

// eachSplit runs the splits side by side, but for a network, which fills the machine alone.
func eachSplit(ctx context.Context, a visit.Attacker, splits int, run func(ctx context.Context, split int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	if group.SetLimit(runtime.GOMAXPROCS(0)); a.Kind.Network {
		group.SetLimit(1)
	}
	for split := range splits {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return run(ctx, split)
		})
	}
	return group.Wait()
}

// train teaches the attack each site's visits. A site's number is its place in bySite.
func train(ctx context.Context, a attack.Attack, samples []attack.Sample, bySite [][]int, seed uint64) (attack.Classifier, error) {
	set := attack.TrainingSet{Samples: visit.Pick(samples, slices.Concat(bySite...)), Seed: seed}
	for site, visits := range bySite {
		set.Sites = append(set.Sites, slices.Repeat([]int{site}, len(visits))...)
	}
	return a.Train(ctx, set)
}

// A tally counts the tests of each site, summed over the splits. It is safe for concurrent use.
type tally struct {
	mutex sync.Mutex
	tests []int
	right [][]int // for the attack, and then for each of its members
}

func newTally(sites, members int) *tally {
	t := &tally{tests: make([]int, sites), right: make([][]int, 1+members)}
	for i := range t.right {
		t.right[i] = make([]int, sites)
	}
	return t
}

// test scores a classifier on visits to some sites. The classifier knows sites[i] by the number first+i.
func (t *tally) test(ctx context.Context, c attack.Classifier, samples []attack.Sample, bySite [][]int, sites []int, first int) error {
	guesses, err := c.Guess(ctx, visit.Pick(samples, slices.Concat(bySite...)))
	if err != nil {
		return err
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for i, site := range sites {
		t.tests[site] += len(bySite[i])
		for _, g := range guesses[:len(bySite[i])] {
			if g.Site == first+i {
				t.right[0][site]++
			}
			for member, named := range g.Members[:min(len(g.Members), len(t.right)-1)] {
				if named == first+i {
					t.right[1+member][site]++
				}
			}
		}
		guesses = guesses[len(bySite[i]):]
	}
	return nil
}

// accuracies returns the share of tests that were right, for the attack and then for each of its members.
func (t *tally) accuracies(splits int, seed uint64) (shares []result.Estimate) {
	for _, right := range t.right {
		shares = append(shares, result.Ratio(seed, right, t.tests).AsRate(perSplit(sum(t.tests), splits)))
	}
	return shares
}

// guessing returns the accuracy of always naming the site with the most tests.
func (t *tally) guessing(splits int) result.Estimate {
	if sum(t.tests) == 0 {
		return result.Undefined()
	}
	return result.Exact(float64(slices.Max(t.tests)) / float64(sum(t.tests))).AsRate(perSplit(sum(t.tests), splits))
}

// perSplit is the sample size of a figure: that of one split, since the splits test the same traces over again.
func perSplit(tests, splits int) int { return (tests + splits/2) / splits }

func sum(counts []int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}

// upTo returns the numbers from 0 to n-1.
func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}
