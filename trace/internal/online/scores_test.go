package online

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/internal/property"
	"github.com/telltale-privacy/telltale/trace/internal/attack"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

func TestTunerFindsTheBestOfAllThresholds(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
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
	type step struct {
		truth visit.Truth
		guess attack.Guess
	}
	rng, a, steps := rand.New(rand.NewPCG(5, 0)), &attacker{}, make([]step, 2000)
	var positives float64
	for i := range steps {
		s := step{visit.Truth{Site: max(rng.IntN(6)-2, attack.Unmonitored)}, attack.Guess{Site: rng.IntN(4), Distance: rng.Float64()}}
		if s.truth.Monitored() {
			if positives++; rng.IntN(3) > 0 {
				s.guess = attack.Guess{Site: s.truth.Site, Distance: s.guess.Distance / 2}
			}
		}
		steps[i] = s
		a.score(visit.Genuine, s.truth, s.guess)
	}
	slices.SortFunc(steps, func(a, b step) int { return cmp.Compare(a.guess.Distance, b.guess.Distance) })
	var found, counted, right, averagePrecision, bestF1 float64
	for rank, s := range steps {
		if s.truth.Monitored() {
			if found++; s.guess.Site == s.truth.Site {
				right++
			}
		}
		if rank+1 == len(steps) || binOf(steps[rank+1].guess.Distance) != binOf(s.guess.Distance) {
			averagePrecision += (found - counted) / positives * found / float64(rank+1)
			counted, bestF1 = found, max(bestF1, 2*right/(float64(rank+1)+positives))
		}
	}
	got := a.exit.scores(1, nil)
	if math.Abs(got.AveragePrecision.Value-averagePrecision) > 1e-9 || math.Abs(got.BestF1.Value-bestF1) > 1e-9 {
		t.Errorf("got %v and %v, want %v and %v", got.AveragePrecision.Value, got.BestF1.Value, averagePrecision, bestF1)
	}
}

func TestBinsAreFineAtEveryScale(t *testing.T) {
	for _, distance := range []float64{1e-6, 1e-3, 0.1, 1, 1.99} {
		bin := binOf(distance)
		if low, high := distanceAt(bin), distanceAt(bin+1); low > distance || high <= distance || high > 1.05*low {
			t.Errorf("%v falls in the bin from %v to %v", distance, low, high)
		}
	}
	if binOf(-1e-7) != 0 || binOf(2.0000001) != bins-1 || binOf(math.NaN()) != bins-1 {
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

func TestTimelineSlidesInBoundedMemory(t *testing.T) {
	var line history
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

func TestSampledTakesOneSiteFromEachPart(t *testing.T) {
	for sites, part := range map[int]int{50: 10, 5000: sitesPerPart, 3: 1} {
		var ranking []string
		for rank := range sites {
			ranking = append(ranking, strconv.Itoa(rank))
		}
		chosen := Monitored{Sampled: 5}.choose(ranking, 1)
		for i, name := range chosen {
			if rank, _ := strconv.Atoi(name); rank/part != i || len(chosen) != min(5, sites) {
				t.Errorf("of %d sites it chose %v", sites, chosen)
			}
		}
	}
}
