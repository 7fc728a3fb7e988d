package online

import (
	"context"

	"github.com/telltale-privacy/telltale/trace/internal/attack"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

// A guess is an attack's answer under the threshold. It never leaves this package.
type guess struct {
	attack.Guess
	bin   int  // of the distance
	named bool // false stands for "unmonitored"
}

// An attacker runs the protocol for one monitored set and one way of learning.
type attacker struct {
	learner attack.Learner
	model   int          // which of the stream's models it uses
	watches map[int]bool // a subset of the monitored sites, or nil for all of them
	// unseeded says that it learns from no crawled visit, and frozen that it learns from no other.
	unseeded, frozen bool
	fixedThreshold   int // in bins; 0 leaves it to the tuner

	known       map[int]bool // the sites that it has learned
	tuner       tuner
	exit, entry tally
}

// take is the protocol: each guess is made and scored, and only then does the learner get the label.
func (a *attacker) take(ctx context.Context, visits []visit.Visit, truths []visit.Truth, samples []attack.Sample) error {
	if err := a.learner.Next(ctx, samples); err != nil {
		return err
	}
	for i, t := range truths {
		if t.Monitored() && a.watches != nil && !a.watches[t.Site] {
			t = visit.Truth{Site: attack.Unmonitored, Bucket: t.Site % visit.Buckets}
		}
		role := visits[i].Role
		if role != visit.Crawled {
			answer, err := a.learner.Guess(ctx, i)
			if err != nil {
				return err
			}
			a.score(role, t, answer)
		}
		if role == visit.Genuine && !a.frozen || role == visit.Crawled && !a.unseeded {
			if t.Monitored() {
				a.known[t.Site] = true
			}
			if err := a.learner.Learn(ctx, i, t.Site); err != nil {
				return err
			}
		}
	}
	return a.learner.Next(ctx, nil) // so that it lets go of the samples
}

func (a *attacker) score(role visit.Role, t visit.Truth, answer attack.Guess) {
	g := guess{Guess: answer, bin: noSiteBin}
	if g.Site != attack.Unmonitored {
		g.bin = binOf(g.Distance)
	}
	if g.named = g.bin < a.threshold(); role == visit.AtEntry {
		a.entry.add(t, g, len(a.known))
		return
	}
	a.exit.add(t, g, len(a.known))
	a.tuner.add(g.bin, t.Monitored(), t.Monitored() && g.Site == t.Site)
}

func (a *attacker) threshold() int {
	if a.fixedThreshold > 0 {
		return a.fixedThreshold
	}
	return a.tuner.threshold()
}
