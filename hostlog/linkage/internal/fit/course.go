package main

import (
	"context"
	"math"
	"math/rand/v2"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/linkage/internal/attack"
	"github.com/telltale-privacy/telltale/hostlog/remedy"
	"github.com/telltale-privacy/telltale/internal/loggen"
)

const (
	madeUpLogs  = 150
	madeUpShare = 0.3
)

// variants are the forms in which the real log is taught, since the linker must also cope with short logs, other
// session lengths and logs that were sanitized against it.
var variants = []struct {
	share  float64
	memory int
	length time.Duration
	remedy remedy.Remedy
}{
	{share: 0.33},
	{share: 0.08, memory: 3},
	{share: 0.03, length: time.Hour},
	{share: 0.02, length: 10 * time.Minute},
	{share: 0.07, remedy: remedy.Remedy{TimeStep: time.Hour}},
	{share: 0.03, remedy: remedy.Remedy{TimeStep: time.Hour, Domains: true, MinUsers: 10}},
	{share: 0.03, remedy: remedy.Remedy{TimeStep: time.Hour, KeepTop: 0.002}},
	{share: 0.03, remedy: remedy.Remedy{TimeStep: 24 * time.Hour, Domains: true}},
	{share: 0.03, remedy: remedy.Remedy{TimeStep: 24 * time.Hour, Domains: true, KeepTop: 0.001}},
	{share: 0.02, remedy: remedy.Remedy{TimeStep: 6 * time.Hour, Domains: true, KeepTop: 0.0003}},
	{share: 0.03, remedy: remedy.Remedy{Sample: 0.1}},
}

// newCourse mixes the real log with made-up ones, which keep the model from leaning on that one log's quirks.
func newCourse(ctx context.Context, log *hostlog.Log, seed uint64) (*attack.Course, error) {
	course, subject := &attack.Course{}, remedy.Study(log)
	for _, v := range variants {
		sessions := subject.Apply(v.remedy, hostlog.Cut{Length: v.length}, seed).Sessions()
		if err := course.Add(ctx, sessions, v.share, v.memory); err != nil {
			return nil, err
		}
	}
	random := rand.New(rand.NewPCG(seed, 1))
	for range madeUpLogs {
		if err := course.Add(ctx, randomCrowd(random).Log().Sessions(hostlog.Cut{}), madeUpShare/madeUpLogs, 0); err != nil {
			return nil, err
		}
	}
	return course, nil
}

func randomCrowd(random *rand.Rand) loggen.Crowd {
	between := func(low, high float64) float64 { return low * math.Pow(high/low, random.Float64()) }
	users := between(5, 600)
	return loggen.Crowd{
		Users:      int(users),
		Days:       2 + random.IntN(4),
		Presence:   between(0.3, 1),
		Pages:      int(between(4, min(1000, 25000/users))),
		Spread:     between(0.05, 0.9),
		Sites:      int(between(10, 2e6)),
		Favorites:  int(between(3, 80)),
		Habit:      between(0.08, 0.7),
		Embeds:     random.IntN(2) * random.IntN(8),
		Repeats:    int(between(1, 12)),
		Scatter:    random.IntN(2) == 0,
		Background: random.IntN(2) * random.IntN(3),
		Routine:    random.IntN(2) == 0,
		Seed:       random.Uint64(),
	}
}
