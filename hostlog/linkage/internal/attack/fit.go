package attack

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/telltale-privacy/telltale/hostlog"
)

const (
	visitUnits = 20
	pairUnits  = 32

	// A user's sessions that lie some periods apart teach nearly as much as adjacent ones, and are far more numerous.
	maxLag      = 30
	lagDiscount = 0.7

	peakRate    = 0.01
	weightDecay = 0.03
)

// A Course is a set of labeled logs to fit models on.
type Course struct {
	exercises []exercise
}

// An exercise is two periods of one log.
type exercise struct {
	lessons [2]*lesson
	times   [2]int64 // a Unix time in each
	setting
	weight float64
}

// Add takes in a log that has one session for each user and period. Share is its part of the fitting, against the
// other logs. If memory is set, the linker forgets the hosts after that many periods, as if the log began anew.
func (c *Course) Add(ctx context.Context, log *hostlog.Sessions, share float64, memory int) error {
	var hosts hostMemory
	var lessons []*lesson
	for period, err := range log.Periods {
		if err != nil {
			return err
		}
		if memory > 0 && len(lessons)%memory == 0 {
			hosts.forget()
		}
		l := &lesson{index: period.Index, clues: make([]matrix, len(period.Sessions))}
		l.samples, err = hosts.portray(ctx, period.Sessions, func(i int, _ *portrait, work *pass) {
			l.clues[i] = work.in
			l.clues[i].values = slices.Clone(work.in.values)
		})
		if err != nil {
			return err
		}
		for _, s := range period.Sessions {
			l.users = append(l.users, s.User)
		}
		lessons = append(lessons, l)
	}
	c.exercises = append(c.exercises, exercisesOf(lessons, isDaily(log.Cut), share)...)
	return nil
}

func exercisesOf(lessons []*lesson, daily bool, share float64) []exercise {
	var exercises []exercise
	total := 0.0
	for i, a := range lessons {
		for _, b := range lessons[i+1:] {
			lag := int(b.index - a.index)
			if lag > maxLag || lag > 1 && !daily {
				break
			}
			e := exercise{
				lessons: [2]*lesson{a, b},
				times:   [2]int64{a.samples[0].portrait.start, b.samples[0].portrait.start},
				setting: setting{daily: daily, lag: lag},
				weight:  float64(len(a.users)*len(b.users)) / math.Pow(float64(lag), lagDiscount),
			}
			exercises, total = append(exercises, e), total+e.weight
		}
	}
	for i := range exercises {
		exercises[i].weight *= share / total
	}
	return exercises
}

// Fit returns a model that was fitted in so many steps, on no period whose time is held out.
func (c *Course) Fit(ctx context.Context, steps int, seed uint64, heldOut func(unix int64) bool) (*Model, error) {
	exercises := slices.DeleteFunc(slices.Clone(c.exercises), func(e exercise) bool { return slices.ContainsFunc(e.times[:], heldOut) })
	if len(exercises) == 0 {
		return nil, errors.New("no two periods are left to fit on")
	}
	bounds := make([]float64, len(exercises))
	for i, e := range exercises {
		bounds[i] = e.weight
	}
	floats.CumSum(bounds, bounds)

	random := rand.New(rand.NewPCG(seed, 0))
	model, gradient := newModel(0.5, random), newModel(0, random)
	optimizer := adam{mean: newModel(0, random).units(), square: newModel(0, random).units()}
	var t tutor
	for step := range steps {
		drawn, _ := slices.BinarySearch(bounds, random.Float64()*bounds[len(bounds)-1])
		if _, err := t.gradient(ctx, gradient, model, exercises[drawn].lessons, exercises[drawn].setting); err != nil {
			return nil, err
		}
		// The rate rises for a tenth of the steps, and then falls to nothing.
		done := float64(step+1) / float64(steps)
		optimizer.step(model.units(), gradient.units(), peakRate*min(10*done, (1-done)/0.9))
	}
	return model, nil
}

func newModel(gain float64, random *rand.Rand) *Model {
	return &Model{
		Visits: network{newLayer(visitClues, visitUnits, gain, random), newLayer(visitUnits, learnedChannels, gain, random)},
		Pairs:  network{newLayer(pairClues, pairUnits, gain, random), newLayer(pairUnits, 1, gain, random)},
	}
}

// units lists all the model's numbers, without copying them.
func (m *Model) units() [][]float32 {
	return slices.Concat(m.Visits.Hidden, m.Visits.Output, m.Pairs.Hidden, m.Pairs.Output)
}

// adam is the optimizer AdamW (Loshchilov and Hutter, 2019).
type adam struct {
	mean, square [][]float32
	steps        float64
}

// step moves the values against the gradient, which it clears. The gradient is scaled to length 1 first, so that a
// large period counts no more than a small one.
func (a *adam) step(values, gradient [][]float32, rate float64) {
	const memory, longMemory = 0.9, 0.995
	a.steps++
	length := float32(1)
	for _, unit := range gradient {
		for _, g := range unit {
			length += g * g
		}
	}
	length = sqrt(length)
	unbias := float32(math.Sqrt(1-math.Pow(longMemory, a.steps)) / (1 - math.Pow(memory, a.steps)))
	for i, unit := range gradient {
		for j, g := range unit {
			g /= length
			a.mean[i][j] += (1 - memory) * (g - a.mean[i][j])
			a.square[i][j] += (1 - longMemory) * (g*g - a.square[i][j])
			values[i][j] -= float32(rate) * (unbias*a.mean[i][j]/(sqrt(a.square[i][j])+1e-8) + weightDecay*values[i][j])
		}
		clear(unit)
	}
}
