package extractor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/internal/pack"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/recipe"
	"github.com/telltale-privacy/telltale/trace/internal/safetensors"
	"github.com/telltale-privacy/telltale/trace/internal/view"
)

// A Recipe is a way to train. The zero value is Fast.
type Recipe string

// The recipes.
const (
	Fast  Recipe = "fast"  // contrasts all traces of a batch, each of them jittered
	Paper Recipe = "paper" // triplet loss with semi-hard mining, as in Sirinam et al.
)

// Training says how to train a model. The zero value gives the fast recipe on all traces.
type Training struct {
	Recipe Recipe
	Options
	// Passes is how many traces each view's network sends forward and back, rounded up to whole
	// batches. 0 leaves it to the recipe.
	Passes int
	// TracesPerSite limits each site to a random sample. 0 means all for Fast, and 25 for Paper.
	TracesPerSite int
	// Cut, if above zero, trains without the cells that come later than this. The model knows
	// its traces both cut and whole, which it could not if they came already cut.
	Cut  time.Duration
	Seed uint64
	// From is a model to fine-tune, or nil to start from random weights.
	From *Model
	// Resume is where the same training on the same traces was interrupted, or nil.
	Resume *Checkpoint
	// Progress, if not nil, is told the passes over all views: before the first step and after each.
	Progress func(done, total int)
}

type trainer struct {
	Training
	set    recipe.TrainingSet
	model  *Model // its networks are those to start from, if any
	device device
	at     *Checkpoint
}

// Train learns a model from labeled traces. The same traces and settings give the same model, bit
// for bit, on one kind of device. If the context ends first, the error is an [*InterruptedError].
func Train(ctx context.Context, traces []trace.Trace, training Training) (*Model, Summary, error) {
	traces = pack.UnpackAll(traces)
	t, err := newTrainer(cutAll(traces, training.Cut), training)
	if err != nil {
		return nil, Summary{}, err
	}
	views := t.View.parts()
	recipes := make([]recipe.Recipe, len(views))
	for i, view := range views {
		if recipes[i], err = t.recipeFor(view); err != nil {
			return nil, Summary{}, err
		}
	}
	steps := recipes[0].Steps()
	passes := recipes[0].PassesBefore(steps)
	if err := t.resume(steps); err != nil {
		return nil, Summary{}, err
	}
	const embeddingsPerPass = 4
	if t.device, err = t.Device.open(embeddingsPerPass * len(views) * passes); err != nil {
		return nil, Summary{}, err
	}
	done := func() int { return len(t.at.finished)*passes + recipes[0].PassesBefore(t.at.step) }
	report := func() {
		if t.Progress != nil {
			t.Progress(done(), len(views)*passes)
		}
	}
	summary := Summary{Passes: len(views) * passes, Resumed: done()}
	report()
	for i := len(t.at.finished); i < len(views); i++ {
		if err := t.trainView(ctx, views[i], recipes[i], report); err != nil {
			return nil, Summary{}, err
		}
	}
	model := t.finish(passes)
	if t.Cut > 0 { // without their times, the whole traces would otherwise pass for new
		model.digests = model.digests.With(t.sample(traces).Traces)
	}
	return model, t.summarize(summary), nil
}

func cutAll(traces []trace.Trace, limit time.Duration) []trace.Trace {
	if limit <= 0 {
		return traces
	}
	cut := make([]trace.Trace, len(traces))
	for i, t := range traces {
		cut[i] = t.Cut(limit)
	}
	return cut
}

func newTrainer(traces []trace.Trace, training Training) (t *trainer, err error) {
	t = &trainer{Training: training}
	t.Recipe = cmp.Or(t.Recipe, Fast)
	t.model = cmp.Or(t.From, &Model{timeline: view.DefaultTimeline})
	if t.Passes < 0 || t.Passes > math.MaxInt32 || t.TracesPerSite < 0 {
		return nil, fmt.Errorf("passes must lie in 0 to %d, and traces per site must not be negative", math.MaxInt32)
	}
	offered := Both
	if t.From != nil {
		offered = t.From.View()
	}
	if t.View, err = t.View.settle(offered, traces); err != nil {
		return nil, err
	}
	if t.Recipe == Paper {
		t.TracesPerSite = cmp.Or(t.TracesPerSite, recipe.PaperTracesPerSite)
	}
	t.set = t.sample(traces)
	return t, nil
}

// sample returns the traces to train on. The choice depends on their labels and order alone.
func (t *trainer) sample(traces []trace.Trace) recipe.TrainingSet {
	return recipe.NewTrainingSet(traces, t.TracesPerSite, t.Recipe != Paper, t.Seed)
}

func (t *trainer) recipeFor(v View) (recipe.Recipe, error) {
	job := recipe.Job{TrainingSet: t.set, View: t.model.sees(v), Passes: t.Passes, Seed: t.Seed}
	switch t.Recipe {
	case Fast:
		return recipe.Fast(job)
	case Paper:
		return recipe.Paper(job)
	}
	return nil, fmt.Errorf("unknown recipe %q; choose fast or paper", t.Recipe)
}

// trainView takes t.at to the end of one view's training.
func (t *trainer) trainView(ctx context.Context, view View, c recipe.Recipe, report func()) (err error) {
	state := t.at.state
	if state.Params == nil {
		if state.Params = t.model.networks[view]; state.Params == nil {
			state.Params = c.FirstParams()
		}
	}
	engine, err := t.device.Load(t.model.sees(view).Coding(), state)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, engine.Close()) }()
	for t.at.step < c.Steps() && ctx.Err() == nil {
		if err := t.runSteps(ctx, engine, c, report); err != nil {
			return fmt.Errorf("training on %s: %w", t.device.Name(), err)
		}
	}
	if t.at.state, err = engine.State(); err != nil {
		return err
	}
	if t.at.step < c.Steps() {
		t.at.job = t.job()
		return &InterruptedError{Checkpoint: t.at, cause: ctx.Err()}
	}
	if !safetensors.AllFinite(t.at.state.Params) {
		return errDiverged
	}
	t.at = &Checkpoint{finished: append(t.at.finished, t.at.state.Params), losses: t.at.losses}
	return nil
}

var errDiverged = errors.New("the weights grew without bound; try another seed")

// runSteps runs as many steps as the recipe can ready at once, or until the context ends.
func (t *trainer) runSteps(ctx context.Context, engine nn.Engine, c recipe.Recipe, report func()) error {
	end, err := c.Begin(engine, t.at.step, &t.at.mined)
	if err != nil {
		return err
	}
	var vectors, gradients []float32
	for b := range recipe.Batches(c, t.at.step, end) {
		if ctx.Err() != nil {
			break
		}
		size := len(b.Inputs) * nn.VectorSize
		if size > len(vectors) {
			vectors, gradients = make([]float32, size), make([]float32, size)
		}
		if err := engine.Forward(b.Inputs, b.Dropout, vectors[:size]); err != nil {
			return err
		}
		loss := c.Loss(b, vectors[:size], gradients[:size])
		if !safetensors.AllFinite([]float32{loss}) {
			return errDiverged
		}
		if err := engine.Backward(gradients[:size]); err != nil {
			return err
		}
		if err := engine.Update(c.Update(t.at.step)); err != nil {
			return err
		}
		t.at.step++
		t.at.losses = append(t.at.losses, loss)
		report()
	}
	return nil
}

func (t *trainer) finish(passes int) *Model {
	m := &Model{
		networks: map[View][]float32{},
		timeline: t.model.timeline,
		digests:  t.model.digests.With(t.set.Traces),
		training: map[string]string{
			"recipe":          string(t.Recipe),
			"passes_per_view": strconv.Itoa(passes),
			"traces":          strconv.Itoa(len(t.set.Traces)),
			"sites":           strconv.Itoa(len(t.set.Sites)),
			"traces_per_site": strconv.Itoa(t.TracesPerSite),
			"seed":            strconv.FormatUint(t.Seed, 10),
			"fine_tuned":      strconv.FormatBool(t.From != nil),
			"device":          t.device.Name(),
		},
	}
	for i, view := range t.View.parts() {
		m.networks[view] = t.at.finished[i]
	}
	return m
}
