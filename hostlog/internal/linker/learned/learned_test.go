package learned_test

import (
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/audit"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/bayes"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/learned"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/registry"
	"github.com/telltale-privacy/telltale/internal/loggen"
)

func scoreOf(t *testing.T, kind linker.Kind, sessions *hostlog.Sessions) audit.Score {
	t.Helper()
	lineup := registry.Lineup{Kinds: []linker.Kind{kind}, Referee: kind}
	o, err := audit.Run(t.Context(), sessions, audit.Options{Lineup: lineup, Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	return o.Strongest
}

func daysOf(crowd loggen.Crowd) *hostlog.Sessions { return crowd.Log().Sessions(hostlog.Cut{}) }

// everyDay returns a log in which every user comes on every day, at midnight, with so many requests for each host.
func everyDay(users, days int, counts func(user, day int) map[int]int) *hostlog.Sessions {
	log := &hostlog.Log{}
	for user := range users {
		log.Users = append(log.Users, strconv.Itoa(user))
		for day := range days {
			for host, n := range counts(user, day) {
				r := hostlog.Request{Time: int64(day) * 86400, User: uint32(user), Host: uint32(host)}
				log.Requests = append(log.Requests, slices.Repeat([]hostlog.Request{r}, n)...)
			}
		}
	}
	return log.Sessions(hostlog.Cut{})
}

var builtin = learned.Kind(learned.Builtin)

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
		days := daysOf(crowd)
		best, paper := scoreOf(t, builtin, days), scoreOf(t, bayes.Kinds()[5], days)
		t.Logf("%s: finds %.2f against %.2f, with an F1 of %.2f against %.2f",
			name, best.Found.Value, paper.Found.Value, best.F1.Value, paper.F1.Value)
		if best.F1.Value <= paper.F1.Value || best.Found.Value < best.Linked.Value {
			t.Errorf("%s: got %+v, and the paper's F1 is %v", name, best, paper.F1.Value)
		}
	}
}

func TestALargeCrowdDoesNotMakeItDoubtEveryLink(t *testing.T) {
	r := scoreOf(t, builtin, daysOf(loggen.Office(5000, 2, 3)))
	if r.Linked.Value < 0.7*r.Found.Value || r.Precision.Value < r.Linked.Value {
		t.Errorf("it links %v with a precision of %v, and finds %v when forced", r.Linked.Value, r.Precision.Value, r.Found.Value)
	}
}

func TestALargeCrowdDoesNotMakeItPairStrangers(t *testing.T) {
	crowd := loggen.Office(3500, 2, 4)
	crowd.Presence, crowd.Pages, crowd.Habit = 0.4, 40, 0.5
	if r := scoreOf(t, builtin, daysOf(crowd)); r.Precision.Value < r.Linked.Value || r.F1.Value < 0.7 {
		t.Errorf("it links %v with a precision of %v", r.Linked.Value, r.Precision.Value)
	}
}

func TestShuffledUsersFallToChance(t *testing.T) {
	log := loggen.Office(40, 20, 1).Log()
	for i, r := range log.Requests {
		log.Requests[i].User = uint32(rand.New(rand.NewPCG(1, uint64(r.Time/86400))).Perm(40)[r.User])
	}
	if r := scoreOf(t, builtin, log.Sessions(hostlog.Cut{})); r.Found.Low > r.Chance.Value {
		t.Errorf("found %+v, where chance is %v", r.Found, r.Chance.Value)
	}
}

func TestTheOrderOfUsersGivesNothingAway(t *testing.T) {
	for _, users := range []int{8, 50} {
		alike := everyDay(users, 30, func(int, int) map[int]int { return map[int]int{0: 3, 1: 1} })
		if r := scoreOf(t, builtin, alike); r.Found.Value > 2.5*r.Chance.Value {
			t.Errorf("found %+v, where chance is %v", r.Found, r.Chance.Value)
		}
	}
}

func TestAHostOfOnesOwnIsFound(t *testing.T) {
	for _, users := range []int{3, 10, 40, 200} {
		for _, requests := range []int{1, 5, 100} {
			for _, days := range []int{2, 5} {
				r := scoreOf(t, builtin, everyDay(users, days, func(user, _ int) map[int]int { return map[int]int{user: requests} }))
				if r.Linked.Value != 1 {
					t.Errorf("%d users with %d requests on each of %d days: linked %v", users, requests, days, r.Linked.Value)
				}
			}
		}
	}
}

func TestOtherDaysLinkSessionsThatShareNoHost(t *testing.T) {
	// Each user has five hosts, and asks for two a day: never one of the day before.
	days := everyDay(60, 15, func(user, day int) map[int]int { return map[int]int{5*user + 2*day%5: 1, 5*user + (2*day+1)%5: 1} })
	if r := scoreOf(t, builtin, days); r.Found.Value < 0.95 {
		t.Errorf("found %+v", r.Found)
	}
}

func TestVolumesLinkSessionsWhoseHostsAreMasked(t *testing.T) {
	const users = 60
	days := everyDay(users, 4, func(user, day int) map[int]int {
		counts := map[int]int{}
		for i := range 1 << (user % 6) {
			counts[(day*users+user)*32+i] = 1 << (user / 6)
		}
		return counts
	})
	if r := scoreOf(t, builtin, days); r.Found.Value < 0.8 {
		t.Errorf("found %+v", r.Found)
	}
}

func TestAnHourOfNextToNoRequestsIsIndexed(t *testing.T) {
	var periods []linker.Period
	var profiles []linker.Profile
	for day := range int64(2) {
		periods = append(periods, linker.Period{Index: day})
		for host := range uint32(40) {
			visits := []hostlog.Visit{{Host: host, Count: 1 << 30, Slots: 1 << 23}, {Host: 40, Count: 1, Slots: 1<<23 - 1}}
			periods[day].Sessions = append(periods[day].Sessions, &linker.Session{Visits: visits})
		}
	}
	for _, s := range periods[0].Sessions {
		profiles = append(profiles, linker.Profile{s})
	}
	l := builtin.New(hostlog.Cut{}, 1)
	if err := l.Observe(t.Context(), periods); err != nil {
		t.Fatal(err)
	}
	g, err := l.Link(t.Context(), profiles, periods[1].Sessions)
	if err != nil || len(g.Forced) != 40 || slices.ContainsFunc(g.Forced, func(l linker.Link) bool { return l.Profile != l.Session }) {
		t.Errorf("got %v, %v", g.Forced, err)
	}
}

func TestCoresAndHostNumbersDoNotMatter(t *testing.T) {
	log := loggen.Office(250, 3, 1).Log()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := scoreOf(t, builtin, log.Sessions(hostlog.Cut{}))
	for i, r := range log.Requests {
		log.Requests[i].Host = uint32(len(log.Hosts)-1) - r.Host
	}
	runtime.GOMAXPROCS(5)
	if five := scoreOf(t, builtin, log.Sessions(hostlog.Cut{})); one != five {
		t.Errorf("got %+v and %+v", one, five)
	}
}

func TestFitLearnsToLink(t *testing.T) {
	var set learned.TrainingSet
	if err := set.Add(t.Context(), "office", daysOf(loggen.Office(20, 6, 1)), 1, 6); err != nil {
		t.Fatal(err)
	}
	model, err := set.Fit(t.Context(), 150, 1, func(string, int64) bool { return false })
	if err != nil {
		t.Fatal(err)
	}
	if r := scoreOf(t, learned.Kind(func() *learned.Model { return model }), daysOf(loggen.Office(20, 8, 2))); r.F1.Value < 0.4 {
		t.Errorf("F1 on other users is %v", r.F1.Value)
	}
	if _, err := set.Fit(t.Context(), 1, 1, func(_ string, unix int64) bool { return unix >= loggen.Start+86400 }); err == nil {
		t.Error("it fitted on periods that were held out")
	}
}

// The index and its budget keep the cost linear. The smaller crowd is also linked on all pairs, and the larger with no budget.
func TestTheIndexCostsUnderAPoint(t *testing.T) {
	if os.Getenv("TELLTALE_SLOW") == "" {
		t.Skip("set TELLTALE_SLOW to link up to 40,000 users with and without the index")
	}
	for _, users := range []int{5000, 40_000} {
		crowd := loggen.Office(users, 2, 1)
		crowd.Sites, crowd.Habit = 200_000, 0.4
		days := daysOf(crowd)
		indexed, exact := scoreOf(t, builtin, days), scoreOf(t, learned.Exhaustive(5000), days)
		t.Logf("%d users, %d returns: finds %.4f against %.4f, and links %.4f against %.4f",
			users, exact.Found.N, indexed.Found.Value, exact.Found.Value, indexed.Linked.Value, exact.Linked.Value)
		if indexed.Found.Value < exact.Found.Value-0.01 || indexed.Linked.Value < exact.Linked.Value-0.01 {
			t.Fail()
		}
	}
}
