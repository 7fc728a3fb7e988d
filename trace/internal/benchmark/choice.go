package benchmark

import (
	"context"
	"errors"
	"slices"

	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/defense"
)

// A Budget is the most that a defense may cost, as shares of a visit's data and time.
type Budget struct{ Data, Time float64 }

// Allows reports whether a cost is known, and within the budget.
func (b Budget) Allows(cost defense.Overhead) bool {
	return cost.Data.Value <= b.Data && cost.Time.Value <= b.Time
}

// A Choice is the candidate that protects best within a budget. The first folds choose, in a cross-validation among themselves.
// The visits of the others are neither trained on, tested on nor measured for that, and confirm it.
type Choice struct {
	Budget
	Choosing   int // folds
	Affordable int // candidates
	// Chosen is the place of a candidate, or -1 if none is within the budget. HeldOut is its outcome on the other folds.
	Chosen  int
	HeldOut Defended
}

func (b *bench) choose(ctx context.Context, runs []*candidateRun, originals []trace.Trace, budget Budget) (*Choice, error) {
	if len(b.main) < 3 {
		return nil, errors.New("choosing a defense and confirming the choice take at least 3 folds")
	}
	c := &Choice{Budget: budget, Choosing: (len(b.main) + 1) / 2, Chosen: -1}
	var affordable []int
	for i, t := range runs {
		cost, _, _, err := b.overhead(ctx, t, originals, b.rowsOutside(0, c.Choosing, len(originals)))
		if err != nil {
			return nil, err
		}
		if budget.Allows(cost) {
			affordable, c.Chosen = append(affordable, i), i
		}
	}
	if c.Affordable = len(affordable); c.Affordable < 2 {
		return c, nil
	}
	for _, i := range affordable {
		b.work.total += (1 + len(runs[i].leads)) * b.effort(c.Choosing)
	}
	c.Chosen = affordable[0]
	lowest := 2.0
	for _, i := range affordable {
		scores, err := b.attackDefended(ctx, runs[i], originals, b.splits(c.Choosing, c.Choosing, b.Shots))
		if err != nil {
			return nil, err
		}
		if accuracy := Strongest(scores).Accuracy.Value; accuracy < lowest {
			c.Chosen, lowest = i, accuracy
		}
	}
	return c, nil
}

// confirm takes the chosen candidate's scores and cost on the folds that did not choose.
func (b *bench) confirm(ctx context.Context, c *Choice, runs []*candidateRun, originals []trace.Trace) (err error) {
	if c.Chosen < 0 {
		return nil
	}
	t := runs[c.Chosen]
	c.HeldOut = t.Defended
	c.HeldOut.Scores = slices.Clone(t.Scores)
	for i, s := range t.Scores {
		c.HeldOut.Scores[i] = b.score(s.Attacker, s.Skipped, s.folds[c.Choosing:])
	}
	c.HeldOut.Cost, _, _, err = b.overhead(ctx, t, originals, b.rowsOutside(c.Choosing, len(b.main), len(originals)))
	return err
}

// rowsOutside marks the rows of the input that are in none of the folds [from, to).
func (w *world) rowsOutside(from, to, rows int) []bool {
	outside := slices.Repeat([]bool{true}, rows)
	for _, v := range w.visits {
		outside[v.Row] = v.fold < from || v.fold >= to
	}
	return outside
}
