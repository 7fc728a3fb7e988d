package attack

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/internal/loggen"
)

func periodsOf(log *hostlog.Log) (periods []*hostlog.Period) {
	for p, err := range log.Sessions(hostlog.Cut{}).Periods {
		if err != nil {
			panic(err)
		}
		periods = append(periods, p)
	}
	return periods
}

func ratesOf(t *testing.T, linker Linker, periods []*hostlog.Period) Rates {
	t.Helper()
	var tally Tally
	tally.Add(follow(t, &Follower{Linker: linker}, periods...))
	return tally.Rates(1)
}

func builtinLinker() *Learned { return NewLearned(Builtin(), hostlog.Cut{}, 1) }

func TestLearnedBeatsBayes(t *testing.T) {
	for name, change := range map[string]func(*loggen.Crowd){
		"office": func(*loggen.Crowd) {},
		"family": func(c *loggen.Crowd) { c.Users, c.Days = 5, 40 },
		"sparse": func(c *loggen.Crowd) { c.Users, c.Presence, c.Pages = 250, 0.25, 8 },
		"dense": func(c *loggen.Crowd) {
			c.Presence, c.Pages, c.Habit, c.Routine, c.Scatter, c.Embeds = 1, 150, 0.1, false, true, 0
		},
		"few sites": func(c *loggen.Crowd) { c.Sites, c.Pages, c.Favorites, c.Embeds, c.Background = 20, 60, 5, 0, 0 },
	} {
		crowd := loggen.Office(50, 5, 7)
		change(&crowd)
		periods := periodsOf(crowd.Log())
		best, paper := ratesOf(t, builtinLinker(), periods), ratesOf(t, &Bayes{TF: true, Normalize: true}, periods)
		t.Logf("%s: F1 %.2f against %.2f", name, best.F1.Value, paper.F1.Value)
		if best.F1.Value <= paper.F1.Value || best.Exposed.Value < best.Linked.Value {
			t.Errorf("%s: got %+v, and the paper's F1 is %v", name, best, paper.F1.Value)
		}
	}
}

func TestALargeCrowdDoesNotMakeItDoubtEveryLink(t *testing.T) {
	r := ratesOf(t, builtinLinker(), periodsOf(loggen.Office(5000, 2, 3).Log()))
	if r.Linked.Value < 0.7*r.Exposed.Value || r.Precision.Value < r.Linked.Value {
		t.Errorf("it links %v with a precision of %v, and finds %v when forced", r.Linked.Value, r.Precision.Value, r.Exposed.Value)
	}
}

func TestALargeCrowdDoesNotMakeItPairStrangers(t *testing.T) {
	crowd := loggen.Office(3500, 2, 4)
	crowd.Presence, crowd.Pages, crowd.Habit = 0.4, 40, 0.5
	if r := ratesOf(t, builtinLinker(), periodsOf(crowd.Log())); r.Precision.Value < r.Linked.Value || r.F1.Value < 0.7 {
		t.Errorf("it links %v with a precision of %v", r.Linked.Value, r.Precision.Value)
	}
}

func TestShuffledUsersFallToChance(t *testing.T) {
	periods, random := periodsOf(loggen.Office(40, 20, 1).Log()), rand.New(rand.NewPCG(1, 2))
	for _, p := range periods {
		s := p.Sessions
		random.Shuffle(len(s), func(i, j int) { s[i].User, s[j].User = s[j].User, s[i].User })
		slices.SortFunc(s, func(a, b hostlog.Session) int { return int(a.User) - int(b.User) })
	}
	if r := ratesOf(t, builtinLinker(), periods); r.Exposed.Low > r.Chance.Value {
		t.Errorf("found %+v, where chance is %v", r.Exposed, r.Chance.Value)
	}
}

func TestTheOrderOfUsersGivesNothingAway(t *testing.T) {
	var periods []*hostlog.Period
	for index := range int64(10) {
		p := &hostlog.Period{Index: index}
		for user := range uint32(50) { // who all do the same
			p.Sessions = append(p.Sessions, hostlog.Session{User: user, Visits: sampleOf(3, 1).visits})
		}
		periods = append(periods, p)
	}
	if r := ratesOf(t, builtinLinker(), periods); r.Exposed.Low > r.Chance.Value {
		t.Errorf("found %+v, where chance is %v", r.Exposed, r.Chance.Value)
	}
}

func TestAHostOfOnesOwnIsFound(t *testing.T) {
	for _, users := range []uint32{3, 10, 40, 200} {
		for _, requests := range []uint32{1, 5, 100} {
			var periods []*hostlog.Period
			for index := range int64(5) {
				p := &hostlog.Period{Index: index}
				for user := range users {
					p.Sessions = append(p.Sessions, hostlog.Session{User: user, Visits: []hostlog.Visit{{Host: user, Count: requests, Slots: 1}}})
				}
				periods = append(periods, p)
			}
			if r := ratesOf(t, builtinLinker(), periods); r.Linked.Value != 1 {
				t.Errorf("%d users with %d requests each: linked %v", users, requests, r.Linked.Value)
			}
		}
	}
}

func TestCoresAndHostNumbersDoNotMatter(t *testing.T) {
	log := loggen.Office(250, 3, 1).Log()
	periods := periodsOf(log)
	for i, r := range log.Requests {
		log.Requests[i].Host = uint32(len(log.Hosts)-1) - r.Host
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := follow(t, &Follower{Linker: builtinLinker(), Learning: true}, periods...)
	runtime.GOMAXPROCS(5)
	if five := follow(t, &Follower{Linker: builtinLinker(), Learning: true}, periodsOf(log)...); !slices.Equal(one, five) {
		t.Error("the outcomes differ")
	}
}

func TestDecideLinksOneToOne(t *testing.T) {
	// Profile 1 likes sample 0 best, but profile 0 has a far better claim to it. Profile 2 resembles nobody.
	m := matching{profiles: 3, samples: 3}
	for _, p := range [][3]float64{{0, 0, 1e6}, {1, 0, 1e3}, {0, 1, 1}, {1, 1, 1e2}, {2, 2, 1e-3}} {
		m.prospects = append(m.prospects, prospect{profile: int32(p[0]), sample: int32(p[1]), logRatio: math.Log(p[2])})
	}
	g := m.decide()
	if !slices.Equal(g.Claimed, []Link{{0, 0}, {1, 1}}) || !slices.Equal(g.Forced, []Link{{0, 0}, {1, 1}, {2, 2}}) {
		t.Errorf("got %+v", g)
	}
}

func TestDecideTrustsAClearRankingOverTheModelsDoubt(t *testing.T) {
	const n = 40
	random := rand.New(rand.NewPCG(1, 1))
	m := matching{profiles: n, samples: n}
	for i := range int32(n * n) {
		p := prospect{profile: i % n, sample: i / n, logRatio: -12 + 0.3*random.NormFloat64()}
		if p.profile == p.sample && p.profile < 30 {
			p.logRatio += math.Log(50)
		}
		m.prospects = append(m.prospects, p)
	}
	right := slices.DeleteFunc(m.decide().Claimed, func(l Link) bool { return l.Profile != l.Sample || l.Profile >= 30 })
	if len(right) != 30 {
		t.Errorf("claimed %d of 30 clear links", len(right))
	}
}

func TestHighest(t *testing.T) {
	scores := make([]float32, 100)
	scores[7], scores[90] = 0.5, 0.9
	got := highest(scores, shortlist, 95)
	if len(got) != shortlist || !slices.Equal(got[:9], []int32{90, 7, 95, 96, 97, 98, 99, 0, 1}) {
		t.Errorf("got %v", got)
	}
}

func courseOf(t *testing.T, crowd loggen.Crowd) *Course {
	t.Helper()
	var course Course
	if err := course.Add(t.Context(), crowd.Log().Sessions(hostlog.Cut{}), 1, 0); err != nil {
		t.Fatal(err)
	}
	return &course
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	e, random := courseOf(t, loggen.Office(12, 2, 1)).exercises[0], rand.New(rand.NewPCG(1, 1))
	model, gradient := newModel(0.5, random), newModel(0, random)
	loss := func(sum *Model) float64 {
		value, err := new(tutor).gradient(t.Context(), sum, model, e.lessons, e.setting)
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
	loss(gradient)
	layers := func(m *Model) []layer {
		return []layer{m.Visits.Hidden, m.Visits.Output, m.Pairs.Hidden, m.Pairs.Output}
	}
	for i, slopes := range layers(gradient) {
		length := float32(0)
		for _, g := range slices.Concat(slopes...) {
			length += g * g
		}
		length = sqrt(length)
		lossAfter := func(step float32) float64 { // along this layer's gradient
			for unit := range slopes {
				addScaled(layers(model)[i][unit], step/length, slopes[unit])
			}
			return loss(newModel(0, random))
		}
		const step = 1e-3
		measured := (lossAfter(step) - lossAfter(-2*step)) / (2 * step)
		lossAfter(step)
		if math.Abs(measured/float64(length)-1) > 0.02 {
			t.Errorf("layer %d: the slope is %v, and the gradient says %v", i, measured, length)
		}
	}
}

func TestFitLearnsToLink(t *testing.T) {
	course := courseOf(t, loggen.Office(20, 6, 1))
	model, err := course.Fit(t.Context(), 100, 1, func(int64) bool { return false })
	if err != nil {
		t.Fatal(err)
	}
	if r := ratesOf(t, NewLearned(model, hostlog.Cut{}, 1), periodsOf(loggen.Office(20, 8, 2).Log())); r.F1.Value < 0.4 {
		t.Errorf("F1 on other users is %v", r.F1.Value)
	}
	if _, err := course.Fit(t.Context(), 1, 1, func(unix int64) bool { return unix >= loggen.Start+secondsPerDay }); err == nil {
		t.Error("it fitted on periods that were held out")
	}
}

func TestTheBuiltinModelHasTheShapeThatFitMakes(t *testing.T) {
	sameLength := func(a, b []float32) bool { return len(a) == len(b) }
	if !slices.EqualFunc(Builtin().units(), newModel(0, rand.New(rand.NewPCG(1, 1))).units(), sameLength) {
		t.Error("fit the model again, see ../fit")
	}
}

func TestQuickArithmetic(t *testing.T) {
	for x := -30.0; x < 30; x += 0.013 {
		if got := float64(log(float32(math.Exp(x)))); math.Abs(got-x) > 1e-5 {
			t.Fatalf("%v: log gives %v", x, got)
		}
		if got := float64(exp(float32(x))); math.Abs(got/math.Exp(x)-1) > 1e-5 || math.Abs(float64(ln(float32(got)))-x) > 0.06 {
			t.Fatalf("%v: exp gives %v, and ln takes that to %v", x, got, ln(float32(got)))
		}
	}
}
