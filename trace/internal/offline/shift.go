package offline

import (
	"context"
	"slices"

	"github.com/telltale-privacy/telltale/internal/pack"
	"github.com/telltale-privacy/telltale/trace/defense"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

func shifted(exits []visit.Visit) []visit.Visit {
	exits = slices.Clone(exits)
	for i := range exits {
		exits[i].Trace = pack.Trace(defense.ToEntry(exits[i].Trace))
	}
	return exits
}

// shiftHelps reports whether an attacker that learns from shifted exit traces names more visits at the entry.
// It cross-validates in two folds on the training half, which stands for visits of the attacker's own.
func (t *transfer) shiftHelps(ctx context.Context, h halving) (bool, error) {
	var folds [2][][]int
	for _, visits := range h.learn {
		if len(visits) >= 2 {
			folds[0], folds[1] = append(folds[0], visits[:len(visits)/2]), append(folds[1], visits[len(visits)/2:])
		}
	}
	sites := upTo(len(folds[0]))
	if t.samples[shiftedExit] == nil || len(sites) < 2 {
		return false, nil
	}
	var right [3]int
	for _, side := range []int{atExit, shiftedExit} {
		tally := newTally(len(sites), 0)
		for fold := range folds {
			classifier, err := train(ctx, t.attacker.Attack, t.samples[side], folds[fold], h.seed)
			if err != nil {
				return false, err
			}
			if err := tally.test(ctx, classifier, t.samples[atEntry], folds[1-fold], sites, 0); err != nil {
				return false, err
			}
		}
		right[side] = sum(tally.right[0])
	}
	return right[shiftedExit] > right[atExit], nil
}
