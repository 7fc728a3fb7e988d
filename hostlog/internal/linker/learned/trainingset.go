package learned

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/perceptron"
	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/internal/vec"
)

// A TrainingSet holds labeled logs to fit models on.
type TrainingSet struct{ windows []*labeled }

// A labeled window knows the user of each session.
type labeled struct {
	window
	users  []uint32
	source string
	weight float64
}

// Add takes in a log, as windows of so many periods. Share is its part of the fitting, against the other logs, and
// source is what a [Holdout] knows it by.
func (t *TrainingSet) Add(ctx context.Context, source string, log *hostlog.Sessions, share float64, periods int) error {
	var all []*hostlog.Period
	sessions := 0
	for period, err := range log.Periods {
		if err != nil {
			return err
		}
		all, sessions = append(all, period), sessions+len(period.Sessions)
	}
	random := rand.New(rand.NewPCG(1, uint64(len(t.windows))))
	var known linker.Vocabulary // only reading needs it
	for part := range slices.Chunk(all, periods) {
		var anonymous []linker.Period
		for _, p := range part {
			anonymous = append(anonymous, linker.Anonymize(p))
		}
		w := &labeled{window: window{cut: log.Cut, known: known}, source: source}
		if err := w.read(ctx, anonymous, random); err != nil {
			return err
		}
		w.users, w.weight = make([]uint32, len(w.sessions)), share*float64(len(w.sessions))/float64(sessions)
		for i, p := range part {
			for j, s := range p.Sessions {
				w.users[w.numbers[anonymous[i].Sessions[j]]] = s.User
			}
		}
		known, w.known, w.numbers = w.known, linker.Vocabulary{}, nil
		t.windows = append(t.windows, w)
	}
	return nil
}

// A Holdout says whether the users of a log must stay unknown at a Unix time.
type Holdout func(source string, unix int64) bool

// usable returns the positions of the periods that are not held out.
func (w *labeled) usable(heldOut Holdout) (periods []int) {
	for i, p := range w.periods {
		if !heldOut(w.source, w.sessions[p.from].Start) {
			periods = append(periods, i)
		}
	}
	return periods
}

// Fit returns a model that was fitted in so many steps. The networks for visits and pairs come first, and together.
// That for links then learns from their output.
func (t *TrainingSet) Fit(ctx context.Context, steps int, seed uint64, heldOut Holdout) (*Model, error) {
	random := rand.New(rand.NewPCG(seed, 0))
	model := newModel(random)
	if err := t.fitEvidence(ctx, model, steps, random, heldOut); err != nil {
		return nil, err
	}
	return model, t.fitLinks(ctx, model, steps/4, random, heldOut)
}

func newModel(random *rand.Rand) *Model {
	return &Model{
		Visits: perceptron.New(visitFeatures, 2, learnedChannels, random),
		Pairs:  perceptron.New(pairFeatures, 2, 1, random),
		Links:  perceptron.New(linkFeatures, 2, 1, random),
	}
}

var errAllHeldOut = errors.New("no two periods are left to fit on")

// A sampler draws values with chances in proportion to their weights.
type sampler[T any] struct {
	values  []T
	weights []float64
	bounds  []float64
}

// add takes in values that have share between them.
func (s *sampler[T]) add(values []T, weights []float64, share float64) {
	if len(values) > 0 {
		floats.Scale(share/floats.Sum(weights), weights)
		s.values, s.weights = append(s.values, values...), append(s.weights, weights...)
	}
}

func (s *sampler[T]) draw(random *rand.Rand) T {
	if len(s.bounds) != len(s.weights) {
		s.bounds = floats.CumSum(make([]float64, len(s.weights)), s.weights)
	}
	i, _ := slices.BinarySearch(s.bounds, random.Float64()*s.bounds[len(s.bounds)-1])
	return s.values[i]
}

// descend runs AdamW on some networks' layers. At each step, add must add a batch's gradient to those in gradient.
func descend(ctx context.Context, layers, gradient perceptron.Network, steps int, weightDecay float32, add func()) error {
	const peakRate = 0.012
	velocity, variance := layers.Zeros(), layers.Zeros()
	for step := 0; step < steps && ctx.Err() == nil; step++ {
		add()
		squares := float32(1)
		for _, g := range gradient {
			squares += vec.Dot(g, g)
		}
		update := nn.Step{
			Optimizer: nn.AdamW, Number: step + 1, Momentum: 0.9, WeightDecay: weightDecay, Rate: float32(peakRate * nn.OneCycle(step, steps)),
		}
		for i, g := range gradient {
			for j := range g { // to length 1, so that a large batch counts no more than a small one
				g[j] /= sqrt(squares)
			}
			update.Apply(nn.State{Params: layers[i], Velocity: velocity[i], Variance: variance[i]}, g, 0, len(g))
			clear(g)
		}
	}
	return ctx.Err()
}

// surprise returns the loss of one session, given the logarithm of the odds of each of its candidates and which of them
// are right: minus the logarithm of the chance that it gives to those, or to having no partner. It passes the gradient
// for each candidate to slope.
func surprise(candidates int, logOdds func(int) float32, isRight func(int) bool, slope func(int, float32)) float64 {
	all, right := 1.0, 0.0
	odds := func(i int) float64 { return float64(vec.Exp(clamp(logOdds(i), -40, 40))) }
	for i := range candidates {
		if all += odds(i); isRight(i) {
			right += odds(i)
		}
	}
	for i := range candidates {
		g := odds(i) / all
		if isRight(i) {
			g -= odds(i) / right
		}
		if math.Abs(g) > 1e-9 { // tiny numbers would slow the arithmetic down
			slope(i, float32(g))
		}
	}
	if right == 0 {
		return math.Log(all)
	}
	return math.Log(all / right)
}
