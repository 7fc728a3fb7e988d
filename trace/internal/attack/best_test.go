package attack

import (
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"time"
	"weak"

	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/extractor"
)

// blindCrawl returns visits in random order, with embeddings that say nothing: all that the attack knows, it must learn.
func blindCrawl(t *testing.T, a Attack, sites, visits, unmonitored int, change func(t *trace.Trace, site int)) (set TrainingSet) {
	t.Helper()
	rng, traces := rand.New(rand.NewPCG(1, 1)), tracegen.World{Sites: sites, Cells: 150, Seed: 1}.Crawl(visits, unmonitored)
	for _, i := range rng.Perm(len(traces)) {
		site := i / visits
		if site >= sites {
			site = Unmonitored
		}
		if change != nil {
			change(&traces[i], site)
		}
		s := NewSample(traces[i])
		s.Embedding = []float32{10, rng.Float32(), rng.Float32()}
		set.Samples, set.Sites = append(set.Samples, s), append(set.Sites, site)
	}
	if err := a.Represent(t.Context(), set.Samples); err != nil {
		t.Fatal(err)
	}
	return set
}

// guessesAfter trains on the first visits to each site, and as many to each for the unmonitored, and guesses the rest.
func guessesAfter(t *testing.T, a Attack, set TrainingSet, visits int) (guesses []Guess, sites []int) {
	t.Helper()
	seen := map[int]int{}
	training, test := set.split(func(i int) bool {
		seen[set.Sites[i]]++
		return seen[set.Sites[i]] > visits && (set.Sites[i] != Unmonitored || seen[Unmonitored] > 8*visits)
	})
	c, err := a.Train(t.Context(), training)
	if err != nil {
		t.Fatal(err)
	}
	if guesses, err = c.Guess(t.Context(), test.Samples); err != nil {
		t.Fatal(err)
	}
	return guesses, test.Sites
}

func shareRight(guesses []Guess, sites []int) float64 {
	right := 0.0
	for i, g := range guesses {
		if g.Rejected == (sites[i] == Unmonitored) && (g.Rejected || g.Site == sites[i]) {
			right++
		}
	}
	return right / float64(len(sites))
}

func TestHandMadeAttacksLearnFromTheTrafficAtHand(t *testing.T) {
	untimed := func(t *trace.Trace, _ int) { t.Times = nil }
	for name, c := range map[string]struct {
		attack                     Attack
		sites, visits, unmonitored int
		change                     func(*trace.Trace, int)
		least                      float64
	}{
		"k-FP":           {kfp{100}, 8, 5, 0, nil, 0.85},
		"k-FP, open":     {kfp{100}, 8, 8, 100, nil, 0.75},
		"CUMUL":          {cumul{}, 8, 5, 0, nil, 0.8},
		"CUMUL, open":    {cumul{}, 8, 8, 100, nil, 0.7},
		"best":           {newBest(Config{}), 8, 5, 0, nil, 0.95},
		"best, open":     {newBest(Config{}), 8, 5, 80, nil, 0.85},
		"best, one":      {newBest(Config{}), 8, 1, 0, nil, 0.75},
		"best, untimed":  {newBest(Config{Untimed: true}), 8, 5, 0, untimed, 0.9},
		"best, many":     {newBest(Config{}), 200, 2, 0, nil, 0.8},
		"best, one site": {newBest(Config{}), 1, 1, 0, nil, 1},
	} {
		set := blindCrawl(t, c.attack, c.sites, c.visits+3, c.unmonitored, c.change)
		if got := shareRight(guessesAfter(t, c.attack, set, c.visits)); got < c.least {
			t.Errorf("%s: %.2f are right, want at least %v", name, got, c.least)
		}
	}
}

func TestBestSaysWhatGivesTheSitesAway(t *testing.T) {
	b, rng := newBest(Config{Sized: true}), rand.New(rand.NewPCG(1, 1))
	page := tracegen.World{Sites: 1, Cells: 150}.Crawl(1, 0)[0]
	set := blindCrawl(t, b, 8, 10, 0, func(t *trace.Trace, site int) { // one packet's size is all that differs
		t.Directions, t.Times, t.Sizes = page.Directions, page.Times, make([]int32, page.Len())
		for i := range t.Sizes {
			t.Sizes[i] = 1400 + 50*rng.Int32N(2)
		}
		t.Sizes[rng.IntN(page.Len())] = int32(700 + site)
	})
	guesses, sites := guessesAfter(t, b, set, 5)
	if got := shareRight(guesses, sites); got < 0.95 {
		t.Errorf("%.2f are right", got)
	}
	for m, member := range b.Members()[:len(b.views)] {
		for i := range guesses {
			guesses[i].Site = guesses[i].Members[m]
		}
		if got := shareRight(guesses, sites); got > 0.6 != (member.Name == "sizes") {
			t.Errorf("%s gets %.2f right", member.Name, got)
		}
	}
}

// Pages that differ by a few cells, and load alike but for their timing: one visit to each is enough.
func TestBestFindsPagesThatLoadAlikeFromOneVisit(t *testing.T) {
	b, rng := newBest(Config{}), rand.New(rand.NewPCG(1, 1))
	set := blindCrawl(t, b, 20, 4, 0, func(t *trace.Trace, site int) {
		t.Directions, t.Times = slices.Repeat([]int8{trace.Incoming}, 400+4*site), make([]time.Duration, 400+4*site)
		for i := 1; i < t.Len(); i++ {
			if t.Times[i] = t.Times[i-1] + time.Duration(rng.ExpFloat64()*1e7); i%20 == 0 {
				t.Directions[i-rng.IntN(8)] = trace.Outgoing
			}
		}
	})
	if got := shareRight(guessesAfter(t, b, set, 1)); got < 0.9 {
		t.Errorf("%.2f are right", got)
	}
}

func streamGuesses(t *testing.T, l Learner, set TrainingSet, block int) (guesses []Guess) {
	t.Helper()
	for samples := range slices.Chunk(set.Samples, block) {
		err := l.Next(t.Context(), samples)
		for i := 0; i < len(samples) && err == nil; i++ {
			var g Guess
			if g, err = l.Guess(t.Context(), i); err == nil {
				err = l.Learn(t.Context(), i, set.Sites[len(guesses)])
			}
			guesses = append(guesses, g)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return guesses
}

func TestAStreamGivesTheSameGuessesInAnyBlocksOnAnyCores(t *testing.T) {
	for name, a := range map[string]Attack{"best": newBest(Config{}), "k-FP": kfp{30}} {
		set := blindCrawl(t, a, 6, 20, 30, nil)
		on := func(cores, block int) []Guess {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
			return streamGuesses(t, Online(a, 1), set, block)
		}
		guesses := on(1, 7)
		if !reflect.DeepEqual(guesses, on(3, 200)) {
			t.Errorf("%s: the guesses differ", name)
		}
		if got := shareRight(guesses[75:], set.Sites[75:]); got < 0.7 {
			t.Errorf("%s: %.2f of the later guesses are right", name, got)
		}
	}
}

func TestWithSumsOnlyNoVisitOutlivesItsBlock(t *testing.T) {
	b := newBest(Config{SumsOnly: true})
	set, l := blindCrawl(t, b, 6, 20, 30, nil), Online(b, 1)
	if guesses := streamGuesses(t, l, set, 50); shareRight(guesses[75:], set.Sites[75:]) < 0.8 {
		t.Error("it does not learn")
	}
	var kept []weak.Pointer[float32]
	for _, s := range set.Samples {
		kept = append(kept, weak.Make(&s.Features[0]))
	}
	if err := l.Next(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	runtime.GC()
	if slices.ContainsFunc(kept, func(p weak.Pointer[float32]) bool { return p.Value() != nil }) {
		t.Error("the learner still holds a visit's features")
	}
	runtime.KeepAlive(l)
}

func TestBestLearnsANetworkWhereItErrsAndHasVisitsEnough(t *testing.T) {
	model, err := extractor.Builtin()
	if err != nil {
		t.Fatal(err)
	}
	e, err := model.Open(extractor.Options{Device: extractor.CPU}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	page := tracegen.World{Sites: 1, Cells: 60}.Crawl(1, 0)[0]
	alike := func(t *trace.Trace, _ int) { t.Directions, t.Times = page.Directions, page.Times }
	for _, c := range []struct {
		config Config
		visits int
		change func(*trace.Trace, int)
		want   bool
	}{{Config{}, 24, alike, true}, {Config{}, 23, alike, false}, {Config{NoNetworks: true}, 24, alike, false}, {Config{}, 24, nil, false}} {
		c.config.Epochs, c.config.Extractor = 1, e
		b, reported := newBest(c.config), false
		set := blindCrawl(t, b, 2, c.visits, 0, c.change)
		set.Progress = func(int, int) { reported = true }
		classifier, err := b.Train(t.Context(), set)
		if err != nil {
			t.Fatal(err)
		}
		if got := classifier.(*bestClassifier).network != nil; got != c.want || reported != c.want {
			t.Errorf("%+v with %d visits: a network %v, progress %v", c.config, c.visits, got, reported)
		}
	}
}

func TestFoldsKeepGroupsWholeAndEverySiteInTraining(t *testing.T) {
	set := TrainingSet{Sites: []int{0, 0, 0, 0, 1, 1, 2, 2}, Groups: []int{0, 0, 1, 2, 3, 3, 4, 5}}
	f := set.folds(5)
	if f[0] != f[1] || f[1] == f[2] || f[2] == f[3] || f[4] != -1 || f[5] != -1 || f[6]+f[7] != 1 {
		t.Errorf("got %v", f)
	}
}

func TestOneVisitTrustsTheOrderOfCellsAsFarAsTheModelAgrees(t *testing.T) {
	visit := func(spread float64) (s scores) {
		for site, pair := range [][2]float64{{0.9, -2}, {0.8, -1.5}, {0.7, 0}} {
			row := make([]float64, scoreCount)
			row[cosineScore], row[contrastScore], row[orderScore] = pair[0], pair[0]*spread, pair[1]
			s.sites, s.candidates, s.spread = append(s.sites, site), append(s.candidates, row), spread
		}
		return s
	}
	for world, held := range map[string][]outcome{"closed": nil, "open": {{visit(0.3), Unmonitored}}} {
		w := validatedWeights(held)
		if apart, bunched := w.guess(visit(0.3), nil).Site, w.guess(visit(0.01), nil).Site; apart != 0 || bunched != 2 {
			t.Errorf("%s world: got site %d, and %d with embeddings that bunch up", world, apart, bunched)
		}
	}
}

func TestBestFindsOneTellingFeatureAmongNoise(t *testing.T) {
	b, rng := newBest(Config{}), rand.New(rand.NewPCG(1, 1))
	set := blindCrawl(t, b, 20, 10, 0, func(t *trace.Trace, site int) { // only the duration differs
		n, last := 100+rng.IntN(300), time.Duration(100+3*site)*time.Second
		t.Directions, t.Times = make([]int8, n), make([]time.Duration, n)
		for i := range n {
			t.Directions[i], t.Times[i] = int8(2*rng.IntN(2)-1), time.Duration(rng.Int64N(int64(last)))
		}
		t.Times[0], t.Times[1] = 0, last
		slices.Sort(t.Times)
	})
	if got := shareRight(guessesAfter(t, b, set, 5)); got < 0.8 {
		t.Errorf("%.2f are right", got)
	}
}
