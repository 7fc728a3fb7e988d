// Package benchmark compares attacks as the field's papers do: each is trained on most visits and tested on the rest,
// on the same folds. [Run] does so on a dataset as it is, and [Defend] before and after each of some defenses.
// Only aggregates come back.
package benchmark

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/extractor"
	"github.com/telltale-privacy/telltale/trace/internal/attack"
	"github.com/telltale-privacy/telltale/trace/internal/giveaway"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

// An Attacker is an attack that takes part.
type Attacker struct {
	attack.Kind
	// Command is set for another program.
	Command []string
	// Fixed says that it learns the sites but not what to look for. It cannot adapt to a defense, and in an open world it needs a threshold.
	Fixed bool
	// Optional leaves it out where the traces do not suit it, which is otherwise an error.
	Optional bool
}

// Options say how to run a benchmark. It needs an attacker.
type Options struct {
	Attackers []Attacker
	// Config gives the attacks their settings. What depends on the traces is filled in.
	Config attack.Config
	// Embeddings come from the Vectors, which have one row for each trace, or else from the Model.
	Vectors   [][]float32
	Model     *extractor.Model
	Extractor extractor.Options

	// Test, if set, is what to test on, in place of folds.
	Test      []trace.Trace
	Folds     int  // the default is 5
	FirstFold bool // test on that one alone
	Shots     int  // train on so many visits to each site; 0 means all
	// Ratio is the r of r-precision: unmonitored visits for each monitored one. The default is 20.
	Ratio float64
	Seed  uint64

	// SaveFolds, if set, is given the folds before the work starts.
	SaveFolds func([]Placement) error
	// StateDir, if set, holds the scores of finished folds until the run completes. Only the same Version of the program reads them.
	StateDir, Version string
	Progress          func(done, total int) // may be nil
}

// Conditions say what was run, on what.
type Conditions struct {
	Options // with the defaults settled, and the attackers that took part
	World
	Unsuited []Attacker // optional ones that were left out
	Untimed  bool
	Giveaway giveaway.Giveaway // of durations

	TestedFolds int
	// Training is the number of visits that the first fold's attack learned from, and PerSite that for the median site.
	Training, PerSite int
	ClosedTraining    bool // none of them is unmonitored
	Resumed           int  // folds whose scores an interrupted run had left

	// View and Device are the model's, or empty if none ran.
	View   extractor.View
	Device string
}

// An Outcome is the result of a benchmark.
type Outcome struct {
	Conditions
	Scores []Score // of each attacker
	Curves Curves
}

// ErrTooFew refuses traces that no attack can be trained and tested on.
var ErrTooFew = errors.New("an attack needs at least 2 sites, each with a visit to train on and another to test on")

var errTrainedOn = errors.New("the model was trained on the traces to test on, which would flatter the attacker")

// A bench is a benchmark under way.
type bench struct {
	Options
	*world
	conditions Conditions
	main       []split
	knownRows  []bool // the model was trained on the trace, or on a defended copy
	state      *state
	work       work
}

// Run trains and tests each attack on the same folds.
func Run(ctx context.Context, traces []trace.Trace, o Options) (outcome *Outcome, err error) {
	b, err := prepare(o, traces, nil)
	if err == nil {
		err = b.start()
	}
	if err != nil {
		return nil, err
	}
	defer func() { err = b.state.close(ctx, err) }()
	curves := b.planCurves()
	b.work.total += b.effort(len(b.main)) + curves.effort()

	outcome = &Outcome{}
	if outcome.Scores, err = b.attack(ctx, b.undefended(), b.main); err != nil {
		return nil, err
	}
	if outcome.Curves, err = b.measureCurves(ctx, curves); err != nil {
		return nil, err
	}
	outcome.Conditions = b.finalConditions()
	return outcome, nil
}

// prepare settles the options and lays out the folds. It leaves out the rows for which missing is true, unless that is nil.
func prepare(o Options, traces []trace.Trace, missing func(row int) bool) (*bench, error) {
	if o.Folds, o.Ratio = cmp.Or(o.Folds, 5), cmp.Or(o.Ratio, 20); len(o.Attackers) == 0 || o.Folds < 2 || o.Shots < 0 || !(o.Ratio > 0) {
		return nil, errors.New("a benchmark needs an attack and at least 2 folds, and none of its settings may be negative")
	}
	visits := visit.Of(slices.Concat(traces, o.Test), visit.Genuine)
	if o.Vectors != nil {
		if err := (visit.Model{Vectors: o.Vectors}).Check(len(visits)); err != nil {
			return nil, err
		}
	}
	train := slices.DeleteFunc(slices.Clone(visits[:len(traces)]), func(v visit.Visit) bool { return missing != nil && missing(v.Row) })
	b := &bench{Options: o, world: newWorld(train, visits[len(traces):], min(o.Folds, len(visits)), o.Seed), work: work{report: o.Progress}}
	b.knownRows = make([]bool, len(visits))
	switch outside := slices.ContainsFunc(o.Attackers, func(a Attacker) bool { return a.Command != nil }); {
	case b.Private && outside:
		return nil, errors.New("some traces are other people's circuits, and those are never given to another program")
	case b.Private && o.SaveFolds != nil:
		return nil, errors.New("some traces are other people's circuits, and no list of those is saved")
	}
	config, err := visit.Configure(o.Extractor.View == extractor.Direction, traces, o.Test)
	b.conditions.Untimed, b.conditions.Giveaway = config.Untimed, b.giveaway(config.Untimed)
	return b, err
}

// start makes the splits, or says why there are none.
func (b *bench) start() error {
	if b.Monitored+b.Unlearnable == 0 {
		return visit.ErrNoLabels
	}
	if err := b.chooseAttackers(); err != nil {
		return err
	}
	b.markTrainedOn()
	folds := min(b.Folds, b.Filtered.Seen)
	if b.conditions.TestedFolds = folds; b.FirstFold || b.Test != nil {
		b.conditions.TestedFolds = 1
	}
	b.main = b.splits(b.conditions.TestedFolds, folds, b.Shots)
	tested := map[int]bool{}
	for _, s := range b.main {
		for _, i := range b.monitored(s.test) {
			tested[b.visits[i].site] = true
		}
	}
	if len(tested) < 2 {
		return b.whyTooFew()
	}
	b.conditions.Training, b.conditions.PerSite = len(b.main[0].train), b.perSite(b.main[0].train)
	b.conditions.ClosedTraining = len(b.monitored(b.main[0].train)) == b.conditions.Training
	if b.SaveFolds != nil {
		if err := b.SaveFolds(b.placements()); err != nil {
			return err
		}
	}
	b.state = b.newState()
	return nil
}

func (b *bench) whyTooFew() error {
	switch {
	case b.Sites >= 2 && b.Filtered.Trained > 0:
		return hint.Wrap(errTrainedOn, hint.ModelKnowsTraces{})
	case b.Test != nil && b.Unlearnable > 0:
		return fmt.Errorf("%w; check that both sets name their sites alike", ErrTooFew)
	case b.Filtered.Copies > 0:
		return fmt.Errorf("%w, and exact copies do not count", ErrTooFew)
	}
	return ErrTooFew
}

// chooseAttackers finds out before any work whether each attack can run.
func (b *bench) chooseAttackers() error {
	var chosen []Attacker
	for _, a := range b.Attackers {
		if a.Optional && a.NeedsTimes && b.conditions.Untimed {
			b.conditions.Unsuited = append(b.conditions.Unsuited, a)
			continue
		}
		if chosen = append(chosen, a); !a.Embeds {
			config := b.Config
			config.Untimed = b.conditions.Untimed
			if _, err := visit.NewAttacker(a.Kind, config, visit.Model{}); err != nil {
				return err
			}
		}
	}
	b.Attackers = chosen
	return nil
}

// usesModel reports whether an attack reads the embeddings of a model.
func (o Options) usesModel() bool {
	return o.Vectors == nil && o.Model != nil && slices.ContainsFunc(o.Attackers, func(a Attacker) bool { return a.Embeds })
}

// noteTrainedOn notes the rows of those traces that the model was trained on. They may be defended copies.
func (b *bench) noteTrainedOn(traces []trace.Trace, rows []int) {
	if !b.usesModel() {
		return
	}
	known := make([]bool, len(traces))
	_ = parallel.Chunks(context.Background(), len(traces), 64, func(from, to int) { // it fails only with its context
		for i := from; i < to; i++ {
			known[i] = b.Model.TrainedOn(traces[i])
		}
	})
	for i, row := range rows {
		b.knownRows[row] = b.knownRows[row] || known[i]
	}
}

// markTrainedOn keeps the visits that the model knows from being tested on.
func (b *bench) markTrainedOn() {
	var traces []trace.Trace
	var rows []int
	for _, v := range b.visits {
		traces, rows = append(traces, v.Trace), append(rows, v.Row)
	}
	b.noteTrainedOn(traces, rows)
	for i, v := range b.visits {
		b.visits[i].trainedOn = v.fold != noFold && b.knownRows[v.Row]
		b.Filtered.Trained += oneIf(b.visits[i].trainedOn)
		b.Filtered.Crawled += oneIf(v.fold == noFold)
	}
}

// perSite returns the median number of the visits to a site.
func (w *world) perSite(visits []int) int {
	counts := make([]int, len(w.sites))
	for _, i := range w.monitored(visits) {
		counts[w.visits[i].site]++
	}
	slices.Sort(counts)
	return counts[len(counts)/2]
}

func (w *world) giveaway(untimed bool) giveaway.Giveaway {
	var durations [2][]float64
	for _, v := range w.visits {
		kind := oneIf(v.site == attack.Unmonitored)
		durations[kind] = append(durations[kind], v.Duration().Seconds())
	}
	if untimed {
		return giveaway.Giveaway{}
	}
	return giveaway.Duration.Find(durations[0], durations[1], w.Private)
}

func (b *bench) finalConditions() Conditions {
	c := b.conditions
	if c.Options, c.World = b.Options, b.World; b.state != nil {
		c.Resumed = b.state.resumed
	}
	return c
}
