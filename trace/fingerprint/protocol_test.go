package fingerprint

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

type step struct {
	truth  truth
	vector []float32
}

func randomSteps(seed uint64, n int) []step {
	c := newCloud(seed, 0.3+float64(seed%8)/8)
	centers := [][]float32{c.around(nil, 1), c.around(nil, 1), c.around(nil, 1), c.around(nil, 1)}
	steps := make([]step, n)
	for i := range steps {
		if site := c.rng.IntN(6); site < len(centers) {
			steps[i] = step{truth{site: site}, c.around(centers[site], c.spread)}
		} else {
			steps[i] = step{truth{site: nobody, bucket: i % otherGroups}, c.around(nil, 1)}
		}
	}
	return steps
}

func (a *attacker) observeSteps(steps []step) {
	var truths []truth
	var vectors [][]float32
	for _, s := range steps {
		truths, vectors = append(truths, s.truth), append(vectors, s.vector)
	}
	a.observeAll(make([]Visit, len(steps)), truths, vectors)
}

// play takes the steps one at a time, and returns the guess behind each score.
func play(steps []step) (*attacker, []guess) {
	a := &attacker{}
	var guesses []guess
	for _, s := range steps {
		g, before := a.guess(a.means.lookUp([][]float32{s.vector}, nil).nearest(0)), a.exit.total
		a.observeSteps([]step{s})
		if a.exit.total != before.plus(1, outcomeOf(s.truth, g)) {
			panic("the guess that was scored is not the one made before the label was seen")
		}
		guesses = append(guesses, g)
	}
	return a, guesses
}

func TestLaterTracesNeverChangeAnEarlierGuess(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		steps := randomSteps(rapid.Uint64().Draw(t, "seed"), 120)
		cut := rapid.IntRange(0, len(steps)-1).Draw(t, "cut")
		changed := append(slices.Clone(steps[:cut+1]), randomSteps(rapid.Uint64().Draw(t, "future"), 60)...)
		changed[cut].truth = truth{site: 9} // nor does a trace's own label change its guess
		_, want := play(steps)
		_, got := play(changed)
		if !slices.Equal(got[:cut+1], want[:cut+1]) {
			t.Fatalf("guesses up to %d changed", cut)
		}
	})
}

func TestGuessesFollowThePlainMeansOfSitesSeen(t *testing.T) {
	steps := randomSteps(3, 300)
	_, guesses := play(steps)
	sums := map[int][]float64{}
	for i, s := range steps {
		nearest, least := nobody, math.Inf(1)
		for site, sum := range sums {
			var dot, a, b float64
			for k, x := range s.vector {
				dot, a, b = dot+sum[k]*float64(x), a+sum[k]*sum[k], b+float64(x)*float64(x)
			}
			if d := 1 - dot/math.Sqrt(a*b); d < least {
				nearest, least = site, d
			}
		}
		if g := guesses[i]; g.nearest != nearest || math.Abs(float64(g.bin-binOf(least))) > 1 || g.named && nearest == nobody {
			t.Fatalf("guess %d is %+v, want site %d in bin %d", i, g, nearest, binOf(least))
		}
		if s.truth.site == nobody {
			continue
		}
		if sums[s.truth.site] == nil {
			sums[s.truth.site] = make([]float64, len(s.vector))
		}
		for k, x := range s.vector {
			sums[s.truth.site][k] += float64(x)
		}
	}
}

func TestTunerFindsTheBestOfAllThresholds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		width := rapid.IntRange(1, bins+1).Draw(t, "width")
		var tuned tuner
		for range rapid.IntRange(1, 2000).Draw(t, "traces") {
			bin, monitored := rng.IntN(width), rng.IntN(3) > 0
			tuned.add(bin, monitored, monitored && rng.IntN(width) > bin)
		}
		f1, best := []float64{0}, 0.0
		var sum claims
		for _, c := range tuned.bins {
			sum = sum.plus(c)
			f1 = append(f1, 2*sum.right/max(sum.all+tuned.monitored, 1))
			best = max(best, f1[len(f1)-1])
		}
		if got := f1[tuned.threshold()]; got != best {
			t.Fatalf("threshold %d has F1 %v, and the best is %v", tuned.threshold(), got, best)
		}
	})
}

func TestHistogramScoresEqualThoseOfSortedGuesses(t *testing.T) {
	steps := randomSteps(5, 2000)
	a, guesses := play(steps)
	order := make([]int, len(steps))
	var positives float64
	for i, s := range steps {
		if order[i] = i; s.truth.site != nobody {
			positives++
		}
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(guesses[i].bin, guesses[j].bin) })
	var found, counted, right, averagePrecision, bestF1 float64
	for rank, i := range order {
		if steps[i].truth.site != nobody {
			found++
			if guesses[i].nearest == steps[i].truth.site {
				right++
			}
		}
		if rank+1 == len(order) || guesses[order[rank+1]].bin != guesses[i].bin {
			averagePrecision += (found - counted) / positives * found / float64(rank+1)
			counted, bestF1 = found, max(bestF1, 2*right/(float64(rank+1)+positives))
		}
	}
	got := a.exit.scores(1)
	if math.Abs(got.averagePrecision.Value-averagePrecision) > 1e-9 || math.Abs(got.bestF1.Value-bestF1) > 1e-9 {
		t.Errorf("got %v and %v, want %v and %v", got.averagePrecision.Value, got.bestF1.Value, averagePrecision, bestF1)
	}
}

func TestBinsAreFineAtEveryScale(t *testing.T) {
	for _, distance := range []float64{1e-6, 1e-3, 0.1, 1, 1.99} {
		bin := binOf(distance)
		if low, high := distanceAt(bin), distanceAt(bin+1); low > distance || high <= distance || high > 1.05*low {
			t.Errorf("%v falls in the bin from %v to %v", distance, low, high)
		}
	}
	if binOf(-1e-7) != 0 || binOf(2.0000001) != bins-1 {
		t.Error("rounding errors fall outside the histogram")
	}
}

func TestPrecisionAtABaseRate(t *testing.T) {
	o := outcomes{right: 900, confused: 20, missed: 80, falseAlarms: 5, dismissed: 995}
	for r, want := range map[float64]float64{1: 0.973, 20: 0.882, 1000: 0.152} {
		if got := o.precisionAt(1 / (1 + r)); math.Abs(got-want) > 0.0005 {
			t.Errorf("at r = %v: got %v, want %v", r, got, want)
		}
	}
}

func TestLowestError(t *testing.T) {
	for _, c := range []struct{ neighbor, want float64 }{{0, 0}, {0.2, 0.1056}, {1, 0.99}} {
		if got := lowestError(c.neighbor, 100); math.Abs(got-c.want) > 0.00005 {
			t.Errorf("lowestError(%v, 100) = %v, want %v", c.neighbor, got, c.want)
		}
	}
}

func TestTimelineSlidesInBoundedMemory(t *testing.T) {
	var line timeline
	var total outcomes
	const traces, turn = 300_001, 200_000
	for i := range traces {
		if i < turn {
			total.missed++
		} else {
			total.right++
		}
		line.add(checkpoint{outcomes: total})
	}
	windows, width := line.windows(0)
	if width != paperWindow || len(line.spaced) > maxCheckpoints || len(windows) > curvePoints || windows[len(windows)-1].end != traces {
		t.Fatalf("%d windows of %d from %d checkpoints", len(windows), width, len(line.spaced))
	}
	for _, w := range windows {
		if want := min(max(float64(w.end-turn)/paperWindow, 0), 1); math.Abs(w.accuracy()-want) > 1e-9 {
			t.Errorf("at %d: got %v, want %v", w.end, w.accuracy(), want)
		}
	}
}

func TestBlocksOfTracesAreGuessedAsSingleOnesAre(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := world(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(1, 100).Draw(t, "sites"), 3, 0, 0.8)
		size, sites := rapid.IntRange(1, 16).Draw(t, "size"), len(c.vectors)/3 // vectors of size 1 all tie
		var steps []step
		for i, v := range c.vectors {
			steps = append(steps, step{truth{site: i % sites}, v[:size]})
		}
		shuffle(c.rng, steps)
		want, _ := play(steps)
		got := &attacker{}
		if got.observeSteps(steps); !reflect.DeepEqual(got.exit.sites, want.exit.sites) || got.tuner != want.tuner {
			t.Fatalf("got %v, want %v", got.exit.sites, want.exit.sites)
		}
	})
}

func TestACosineIsTheSameWhereverItsVectorsLie(t *testing.T) {
	vectors := world(1, 100, 1, 0, 0).vectors
	sites := unitsOf(vectors)
	for row := range vectors {
		for offset := range 4 {
			moved := append(make([]float32, offset, 20), sites.at(0)...)[offset:]
			if got, want := sites.match(row, moved), sites.match(row, sites.at(0)); got != want {
				t.Fatalf("at offset %d: got %v, want %v", offset, got, want)
			}
		}
	}
}

func TestNearestAmongManySites(t *testing.T) {
	vectors := world(1, 5000, 1, 0, 0).vectors // enough to be shared among cores
	sites, queries := unitsOf(vectors), unitsOf(vectors[4900:])
	for query, got := range sites.nearest(queries, func(query, row int) bool { return query%2 == 0 && row == 4900+query }) {
		want := noMatch
		for row := range vectors {
			if query%2 != 0 || row != 4900+query {
				want = want.or(sites.match(row, queries.at(query)))
			}
		}
		if got != want {
			t.Errorf("query %d: got %v, want %v", query, got, want)
		}
	}
}

// BenchmarkScoring times whole experiments on known vectors, which is all but reading where a GPU embeds.
func BenchmarkScoring(b *testing.B) {
	for _, size := range []struct{ sites, visits int }{{100, 40}, {100, 400}, {1000, 40}} {
		c := world(1, size.sites, size.visits, 0, 0.8)
		for i, v := range c.vectors {
			c.vectors[i] = slices.Repeat(v, 8)
		}
		for name, run := range map[string]func(*testing.B){
			"audit":    func(b *testing.B) { c.audit(b, Options{}) },
			"fewshot":  func(b *testing.B) { c.fewShot(b, 5) },
			"transfer": func(b *testing.B) { must(b)(runTransfer(b, c, c)) },
		} {
			b.Run(fmt.Sprintf("%s/sites=%d/visits=%d", name, size.sites, size.visits), func(b *testing.B) {
				for b.Loop() {
					run(b)
				}
				b.ReportMetric(float64(b.N*len(c.vectors))/b.Elapsed().Seconds(), "traces/s")
			})
		}
	}
}
