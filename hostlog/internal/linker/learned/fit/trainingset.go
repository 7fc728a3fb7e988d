package main

import (
	"context"
	"math"
	"math/rand/v2"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/audit"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/learned"
	"github.com/telltale-privacy/telltale/hostlog/remedy"
	"github.com/telltale-privacy/telltale/internal/loggen"
)

const (
	syntheticLogs  = 190
	syntheticShare = 0.38
	// Of the synthetic logs, so many have 6,000 users or more, so many 600 or more, and the last so many are dense.
	hugeLogs, largeLogs, denseLogs = 10, 48, 60
	// Of a real log's share, copiesShare goes to copies that a remedy has treated.
	copiesShare = 0.35
	// Each step of the search is applied at so many strengths.
	strengths = 3
	// wholeWindow is as many periods as an audit shows a linker at once.
	wholeWindow = audit.WindowPeriods
)

// A variant is a form in which a log enters the training set.
type variant struct {
	share   float64
	periods int // in a window
	length  time.Duration
	remedy  remedy.Remedy
}

// variants lists the forms of a log, since the linker must also cope with short logs, other session lengths, and copies
// that were sanitized against it.
func variants(users int, random *rand.Rand) []variant {
	all := []variant{
		{share: 0.56, periods: wholeWindow},
		{share: 0.12, periods: 2},
		{share: 0.07, periods: 4},
		{share: 0.07, periods: 10},
		{share: 0.07, periods: 25},
		{share: 0.05, periods: wholeWindow, length: time.Hour},
		{share: 0.03, periods: 2, length: time.Hour},
		{share: 0.03, periods: 2, length: 10 * time.Minute},
	}
	for i := range all {
		all[i].share *= 1 - copiesShare
	}
	copies := remedies(users, random)
	for _, r := range copies {
		all = append(all, variant{share: copiesShare / float64(len(copies)), periods: oneOf(random, wholeWindow, wholeWindow, 14, 4), remedy: r})
	}
	return all
}

// remedies returns each step that a search can choose, from mild to harsh, and some that are only applied on request.
func remedies(users int, random *rand.Rand) []remedy.Remedy {
	all := []remedy.Remedy{
		{TimeStep: time.Hour},
		{TimeStep: 24 * time.Hour, Domains: true},
		{TimeStep: time.Hour, Domains: true, MinUsers: max(users/15, 2)},
		{TimeStep: time.Hour, KeepTop: 0.002},
		{TimeStep: time.Hour, Sample: 0.1},
		{TimeStep: time.Hour, Split: 2},
	}
	for _, step := range remedy.Steps {
		if step.Strengths == nil {
			continue
		}
		ladder := step.Strengths(users)
		for i := 0; i < strengths && len(ladder) > 0; i++ {
			base := remedy.Remedy{TimeStep: time.Duration(oneOf(random, 1, 1, 1, 6, 24)) * time.Hour}
			base.Domains = step.Drops && random.IntN(2) == 0
			all = append(all, base.With(step.Name, ladder[(len(ladder)-1)*i*i/((strengths-1)*(strengths-1))]))
		}
	}
	return all
}

func oneOf[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }

// newTrainingSet mixes the real logs with synthetic ones, which keep the model from leaning on the quirks of a few, and
// show it crowds of every size.
func newTrainingSet(ctx context.Context, logs []realLog, seed uint64) (*learned.TrainingSet, error) {
	set, random := &learned.TrainingSet{}, rand.New(rand.NewPCG(seed, 1))
	add := func(name string, log *hostlog.Log, v variant) error {
		sessions, err := v.remedy.Apply(log, hostlog.Cut{Length: v.length}, seed)
		if err != nil {
			return err
		}
		return set.Add(ctx, name, sessions, v.share, v.periods)
	}
	// A log of more requests has more to teach, though not in proportion.
	size := func(l realLog) float64 { return math.Pow(float64(len(l.Requests)), 0.25) }
	total := 0.0
	for _, l := range logs {
		total += size(l)
	}
	for _, l := range logs {
		for _, v := range variants(len(l.Users), random) {
			v.share *= (1 - syntheticShare) * size(l) / total
			if err := add(l.name, l.Log, v); err != nil {
				return nil, err
			}
		}
	}
	for i := range syntheticLogs {
		crowd, v := randomCrowd(i, random), variant{share: syntheticShare / syntheticLogs, periods: wholeWindow}
		if i >= syntheticLogs-denseLogs {
			makeDense(&crowd, random)
		}
		if i >= largeLogs && i%5 == 0 { // no site is much more popular than another
			crowd.Sites, crowd.Niche, crowd.Stray = crowd.Pages*oneOf(random, 4, 10, 30, 100), true, oneOf(random, 0.5, 0.9, 1)
		}
		crowd.Bursty = crowd.Repeats > 1 && i%3 > 0
		if i >= hugeLogs && random.Float64() < copiesShare {
			v.remedy = oneOf(random, remedies(crowd.Users, random)...)
		}
		if i < hugeLogs { // there are few of them
			v.share *= 2
		}
		if err := add("", crowd.Log(), v); err != nil {
			return nil, err
		}
	}
	return set, nil
}

// randomCrowd returns the ith synthetic log.
func randomCrowd(i int, random *rand.Rand) loggen.Crowd {
	between := logUniform(random)
	users, pages := between(4, 600), 30_000.0 // in the whole log, at most
	days := between(2, max(min(40, pages/users/8), 2.1))
	switch {
	case i < hugeLogs:
		users, pages, days = 6000*math.Pow(1.2, float64(i)), 700_000, 2
	case i < largeLogs:
		users, pages = between(600, 4000), 100_000
		days = between(2, 2+2500/users)
	}
	crowd := loggen.Crowd{
		Users:      int(users),
		Days:       int(days),
		Presence:   between(0.3, 1),
		Pages:      int(between(2, min(1000, max(pages/users/days, 3)))),
		Spread:     between(0.05, 1.5),
		Steadiness: oneOf(random, 0, 0, 0.5, 0.8, 0.95),
		Sites:      int(between(10, 2e6) * max(users/300, 1)),
		Favorites:  int(between(3, 80)),
		Habit:      between(0.08, 0.9),
		Embeds:     random.IntN(2) * random.IntN(8),
		Repeats:    int(between(1, 12)),
		Scatter:    random.IntN(2) == 0,
		Background: random.IntN(2) * random.IntN(3),
		Routine:    random.IntN(2) == 0,
		Seed:       random.Uint64(),
	}
	if i < largeLogs && i%2 == 0 { // the hardest case for a large crowd: most rare hosts are shared by accident
		crowd.Pages, crowd.Sites, crowd.Habit = int(min(between(20, 60), 2*pages/users/days)), int(between(1e5, 3e6)), between(0.08, 0.3)
		crowd.Spread, crowd.Presence, crowd.Embeds = between(0.05, 0.5), between(0.6, 1), random.IntN(2)
	}
	return crowd
}

// makeDense gives a crowd large sessions that are mostly shared browsing. Users then differ in how often they ask for a host,
// more than in whether they do.
func makeDense(c *loggen.Crowd, random *rand.Rand) {
	const pages = 250_000 // in the whole log, at most
	between := logUniform(random)
	c.Pages, c.Days = int(between(40, 900)), int(between(2, 9))
	c.Users = int(between(40, max(float64(pages/c.Pages/c.Days), 41)))
	c.Presence, c.Spread, c.Routine = between(0.6, 1), between(0.02, 0.6), random.IntN(5) == 0
	c.Sites, c.Habit, c.Niche = int(between(300, 1e6)), between(8, 40)/math.Pow(float64(c.Pages), 0.8)/2.5, random.IntN(3) == 0
	c.Embeds, c.Repeats, c.Background = oneOf(random, 0, 0, 0, 3), oneOf(random, 1, 1, 3, 8), 0
	if c.Niche {
		c.Habit /= 2
	}
	switch random.IntN(5) {
	case 0: // taste alone
		c.Sites, c.Habit, c.Taste, c.Repeats = int(between(20, 3000)), c.Habit/8, between(0.7, 1), 1
	case 1: // a larger crowd, in which a count says little, since one visit makes many requests
		c.Users, c.Pages, c.Days, c.Sites, c.Habit = int(between(400, 1200)), int(between(30, 120)), oneOf(random, 2, 3), 1e6, between(0.1, 0.2)
		c.Favorites, c.Embeds, c.Repeats, c.Niche = int(between(20, 80)), 0, int(between(4, 12)), false
	}
}

// logUniform returns a function that draws between two bounds, evenly on a logarithmic scale.
func logUniform(random *rand.Rand) func(low, high float64) float64 {
	return func(low, high float64) float64 { return low * math.Pow(high/low, random.Float64()) }
}
