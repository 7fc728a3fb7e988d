package benchmark

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/defense"
	"github.com/telltale-privacy/telltale/trace/internal/benchmark/pairing"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

// A Candidate is a defense to judge: one to simulate, or else traces that were defended elsewhere.
type Candidate struct {
	Name    string
	Defense defense.Defense
	Traces  []trace.Trace
	Gaps    []int
	Uncut   bool   // Traces may hold real cells that were cut from the originals
	Sweep   string // equal for the settings of one sweep
}

// Defended is how the attacks fared against one candidate, or against none.
type Defended struct {
	Candidate
	Cost   defense.Overhead
	Scores []Score // of each attacker; empty if the traces are too few

	Copies  int  // defended traces that were used
	Orphans int  // those that were not, since their originals are empty
	Untimed bool // they have no times
	// BeatenBy names a candidate that protects better and costs no more, if there is one.
	BeatenBy string
}

// A Comparison is a benchmark before and after each of some defenses.
type Comparison struct {
	Conditions
	Before   Defended
	After    []Defended
	Unpaired int     // visits that were left out for lack of a defended copy
	TooFew   error   // why no attack ran, if none did
	Choice   *Choice // if there was a budget
}

// All returns the outcome with no defense, and then with each.
func (c *Comparison) All() []Defended { return append([]Defended{c.Before}, c.After...) }

// A candidateRun is a candidate under way.
type candidateRun struct {
	Defended
	copies [][]trace.Trace // for each row of the input; a simulated defense has them only while they are needed
	leads  []LeadIn
}

// Defend runs the benchmark on the traces as they are, and under each candidate. Traces too few to attack still get
// their overheads. With a budget, it also chooses a candidate.
func Defend(ctx context.Context, data *trace.Dataset, candidates []Candidate, budget *Budget, o Options) (c *Comparison, err error) {
	runs, missing, err := pairAll(data, candidates, o)
	if err != nil {
		return nil, err
	}
	b, err := prepare(o, data.Traces, func(row int) bool { return missing[row] })
	if err != nil {
		return nil, err
	}
	originals := slices.Concat(data.Traces, o.Test)
	// Every cost comes before any attack, so that a defense that cannot be simulated fails at once.
	for _, t := range runs {
		if err := b.measureCandidate(ctx, t, originals, missing); err != nil {
			return nil, t.named(err)
		}
	}
	free := result.Exact(0)
	c = &Comparison{Before: Defended{Candidate: Candidate{Name: "none"}, Cost: defense.Overhead{Data: free, Time: free, Latency: free}}}
	for _, absent := range missing {
		c.Unpaired += oneIf(absent)
	}
	if err := b.start(); errors.Is(err, ErrTooFew) || errors.Is(err, visit.ErrNoLabels) || errors.Is(err, errTrainedOn) {
		c.TooFew = err
	} else if err != nil {
		return nil, err
	} else if err := b.state.close(ctx, b.compare(ctx, c, runs, originals, budget)); err != nil {
		return nil, err
	}
	for _, t := range runs {
		c.After = append(c.After, t.Defended)
	}
	c.markBeaten()
	c.Conditions = b.finalConditions()
	return c, nil
}

// pairAll finds the copies of the candidates that were defended elsewhere, and the rows that one of them lacks.
func pairAll(data *trace.Dataset, candidates []Candidate, o Options) (runs []*candidateRun, missing []bool, err error) {
	if len(candidates) == 0 || len(data.Traces) == 0 || o.Vectors != nil {
		return nil, nil, errors.New("a comparison needs a defense and traces, and cannot use given vectors")
	}
	missing = make([]bool, len(data.Traces)+len(o.Test))
	for _, c := range candidates {
		t := &candidateRun{Defended: Defended{Candidate: c}}
		if runs = append(runs, t); c.Defense != nil {
			continue
		}
		if o.Test != nil {
			return nil, nil, errors.New("traces that were defended elsewhere are tested in folds, and take no test set")
		}
		if t.copies, t.Orphans, err = pairing.Copies(data, &trace.Dataset{Traces: c.Traces, Gaps: c.Gaps}); err != nil {
			return nil, nil, c.named(err)
		}
		for row, copies := range t.copies {
			missing[row] = missing[row] || len(copies) == 0
			if slices.ContainsFunc(copies, func(t trace.Trace) bool { return t.Private && !data.Traces[row].Private }) {
				return nil, nil, fmt.Errorf("%s: it holds other people's circuits, and the originals do not", c.Name)
			}
		}
	}
	if !slices.Contains(missing, false) {
		return nil, nil, errors.New("the defended datasets have no visit in common; compare them one at a time")
	}
	return runs, missing, nil
}

// overhead returns the overhead on the rows that are not left out, and the traces that it rests on, with the row of each.
func (b *bench) overhead(ctx context.Context, t *candidateRun, originals []trace.Trace, leftOut []bool) (
	cost defense.Overhead, defended []trace.Trace, rows []int, err error,
) {
	for row := range originals {
		switch {
		case leftOut[row]:
		case t.Defense != nil:
			rows = append(rows, row)
		default:
			rows, defended = append(rows, slices.Repeat([]int{row}, len(t.copies[row]))...), append(defended, t.copies[row]...)
		}
	}
	cost = defense.Overhead{Data: result.Undefined(), Time: result.Undefined(), Latency: result.Undefined()}
	switch {
	case rows == nil: // there are more folds than pages
		return cost, nil, nil, nil
	case t.Uncut && !slices.ContainsFunc(defended, func(t trace.Trace) bool { return t.Padding != nil }):
		cost.Warnings = []string{"the overheads are undefined: the originals are cut short, and without marks, " +
			"the real cells after the cut would count as dummies"}
		return cost, defended, rows, nil
	case t.Defense == nil:
		return defense.Measure(visit.Pick(originals, rows), defended, b.Seed), defended, rows, nil
	}
	defended, cost, err = defense.Run(ctx, t.Defense, visit.Pick(originals, rows), b.Seed)
	return cost, defended, rows, err
}

// measureCandidate finds out all about a candidate that takes no attack.
func (b *bench) measureCandidate(ctx context.Context, t *candidateRun, originals []trace.Trace, missing []bool) error {
	cost, defended, rows, err := b.overhead(ctx, t, originals, missing)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(defended, func(t trace.Trace) bool { return t.Len() == 0 || t.Sizes != nil && len(t.Sizes) != t.Len() }) {
		return errors.New("a defended trace is empty, or has sizes for only some of its packets")
	}
	config, err := visit.Configure(b.conditions.Untimed, defended)
	t.Cost, t.Copies, t.Untimed, t.leads = cost, len(defended), config.Untimed, leadIns(visit.Pick(originals, rows), defended)
	t.Untimed = t.Untimed || timeless(defended) || t.Defense != nil && timeless(originals)
	b.noteTrainedOn(defended, rows)
	return err
}

// timeless reports whether no trace takes any time, as when a program fills the column of times with zeros.
func timeless(traces []trace.Trace) bool {
	return !slices.ContainsFunc(traces, func(t trace.Trace) bool { return t.Duration() > 0 })
}

func (b *bench) compare(ctx context.Context, c *Comparison, runs []*candidateRun, originals []trace.Trace, budget *Budget) (err error) {
	b.work.total += b.effort(len(b.main))
	for _, t := range runs {
		b.work.total += (1 + len(t.leads)) * b.effort(len(b.main))
	}
	if budget != nil {
		if c.Choice, err = b.choose(ctx, runs, originals, *budget); err != nil {
			return err
		}
	}
	if c.Before.Scores, err = b.attack(ctx, b.undefended(), b.main); err != nil {
		return err
	}
	for _, t := range runs {
		if t.Scores, err = b.attackDefended(ctx, t, originals, b.main); err != nil {
			return err
		}
	}
	if budget != nil {
		return b.confirm(ctx, c.Choice, runs, originals)
	}
	return nil
}

// attackDefended gives each attacker's better score: on the whole traces, or without a lead-in.
func (b *bench) attackDefended(ctx context.Context, t *candidateRun, originals []trace.Trace, splits []split) ([]Score, error) {
	v := variant{defense: t.Defense, copies: func(v labeledVisit) []trace.Trace { return t.copies[v.Row] }}
	if t.Defense != nil {
		// It is simulated again, since a sweep's traces would not all fit in memory.
		defended, err := defense.Apply(ctx, t.Defense, originals, b.Seed)
		if err != nil {
			return nil, err
		}
		v.copies = func(v labeledVisit) []trace.Trace { return defended[v.Row : v.Row+1] }
	}
	scores, err := b.attack(ctx, v, splits)
	for _, v.skipped = range t.leads {
		if err != nil {
			break
		}
		var others []Score
		others, err = b.attack(ctx, v, splits)
		for i, other := range others {
			scores[i] = Strongest([]Score{scores[i], other})
		}
	}
	if err != nil {
		return nil, t.named(err)
	}
	return scores, nil
}

// named puts the candidate's name before an error that lacks it.
func (c Candidate) named(err error) error {
	if strings.HasPrefix(err.Error(), c.Name+":") {
		return err
	}
	return fmt.Errorf("%s: %w", c.Name, err)
}

// Accuracy returns that of the strongest attack.
func (d Defended) Accuracy() result.Estimate { return Strongest(d.Scores).Accuracy }

// markBeaten names for each candidate the one that protects best among those that cost no more, if that is another.
func (c *Comparison) markBeaten() {
	for i, d := range c.After {
		best := d
		for _, other := range c.All() {
			data, time := other.Cost.Data.Value-d.Cost.Data.Value, other.Cost.Time.Value-d.Cost.Time.Value
			gain := best.Accuracy().Value - other.Accuracy().Value
			if data <= 0 && time <= 0 && (gain > 0 || gain == 0 && data+time < 0 && c.After[i].BeatenBy == "") {
				best, c.After[i].BeatenBy = other, other.Name
			}
		}
	}
}
