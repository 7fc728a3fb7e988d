package audit

import (
	"cmp"
	"context"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/registry"
	"github.com/telltale-privacy/telltale/result"
)

// A Doubt is a reason to suspect that a log's names do not follow people. Where names change hands, right links count as
// wrong, and a log would look the safer the more often they do.
type Doubt int

// The doubts.
const (
	NoDoubt      Doubt = iota
	NamesRefuted       // sessions that look like one person's often bear different names
	NoSignal           // no linker is clearly better than guessing
)

const (
	// luckMargin is how far above guessing a rate must surely be. The best of several linkers is lucky more often than one.
	luckMargin = 1.2
	// Names are doubted only if they refute more than a few links, and enough to move the rates.
	fewRefuted, materialShare = 5, 0.15
	// A referee first links pairs of periods with about spotCheck sessions in all. It goes on to the whole window unless
	// names bear out those links, of which it takes fewLinks.
	spotCheck, fewLinks = 1500, 10
)

// tiers says, for the links that a linker believes at least so much, what share names must not surely fall short of.
// The shares leave room for a linker that is too sure on an unfamiliar log. The later tiers serve where few links are sure.
var tiers = [...]struct{ belief, leastConfirmed float64 }{{0.95, 0.75}, {0.85, 0.7}, {0.5, 0.5}}

// DoubtLuck returns NoSignal unless a rate is surely above that of guessing.
func DoubtLuck(rate result.Estimate, chance float64) Doubt {
	if rate.Low > luckMargin*chance {
		return NoDoubt
	}
	return NoSignal
}

// A nameCheck compares the links that a linker believes with the log's names.
type nameCheck struct {
	links, confirmed [len(tiers)]int
	found            int
	sharing          sharing
}

func (n *nameCheck) add(attempts []attempt) {
	n.found += sum(attempts).found
	for _, a := range attempts {
		for i, tier := range tiers {
			if a.belief < tier.belief {
				continue
			}
			if n.links[i]++; a.outcome == Linked {
				n.confirmed[i]++
			}
		}
	}
}

// bars returns the share that names must confirm in each tier. Once they surely pass in one, they follow at least some
// people, and a shortfall in the next is likelier to be the linker's. Those bars are then halved.
func (n *nameCheck) bars() (bars [len(tiers)]float64) {
	factor := 1.0
	for i, tier := range tiers {
		bars[i] = factor * tier.leastConfirmed
		if n.links[i] > 0 && result.Proportion(n.confirmed[i], n.links[i]).Low >= tiers[0].leastConfirmed {
			factor = 0.5
		}
	}
	return bars
}

func (n *nameCheck) doubt() Doubt {
	for i, bar := range n.bars() {
		if i > 0 && n.sharing.isAccidental() {
			break // only the surest links still speak against the names
		}
		if refuted := n.links[i] - n.confirmed[i]; refuted >= fewRefuted && float64(refuted) >= materialShare*float64(n.found) &&
			result.Proportion(n.confirmed[i], n.links[i]).High < bar {
			return NamesRefuted
		}
	}
	return NoDoubt
}

// bearsOut reports whether names confirm so many links that a longer look would hardly doubt them.
func (n *nameCheck) bearsOut() bool {
	for i, bar := range n.bars() {
		if float64(n.confirmed[i]) < (bar+(1-bar)/3)*float64(n.links[i]) {
			return false
		}
	}
	return n.links[len(tiers)-1] >= fewLinks
}

// A referee checks a log's names with a linker that knows how sure it is, for an experiment whose own linker does not.
type referee struct {
	linker linker.Linker
	nameCheck
}

// examine adds the links of a window. A nil referee does nothing.
func (r *referee) examine(ctx context.Context, w *window) error {
	if r == nil {
		return nil
	}
	steps, sessions := w.steps(), 0
	for _, i := range steps {
		sessions += len(w.periods[i-1].Sessions) + len(w.periods[i].Sessions)
	}
	if spots := max(len(steps)*spotCheck/max(sessions, 1), 1); 2*spots < len(steps) {
		var attempts []attempt
		checked := make([]int, spots)
		for spot := range spots {
			i := steps[(2*spot+1)*len(steps)/(2*spots)]
			checked[spot] = i
			some, err := r.link(ctx, &window{periods: w.periods[i-1 : i+1], anonymous: w.anonymous[i-1 : i+1]})
			if err != nil {
				return err
			}
			attempts = append(attempts, some...)
		}
		var spot nameCheck
		if spot.add(attempts); spot.bearsOut() {
			r.add(attempts)
			r.sharing.addSteps(w, checked...)
			return nil
		}
	}
	attempts, err := r.link(ctx, w)
	r.add(attempts)
	r.sharing.addSteps(w, steps...)
	return err
}

func (r *referee) link(ctx context.Context, w *window) (attempts []attempt, err error) {
	f, steps := follower{linker: r.linker}, w.steps()
	if len(steps) > 0 {
		err = r.linker.Observe(ctx, w.anonymous)
	}
	for i := 0; i < len(steps) && err == nil; i++ {
		var some []attempt
		some, err = f.follow(ctx, w, steps[i])
		attempts = append(attempts, some...)
	}
	return attempts, err
}

// CheckNames says whether a log's names are in doubt, by the referee of a lineup. It ranges over the periods once, and
// passes each to also.
func CheckNames(
	ctx context.Context, sessions *hostlog.Sessions, lineup registry.Lineup, seed uint64, also func(*hostlog.Period) error,
) (Doubt, error) {
	r := &referee{linker: lineup.Referee.New(sessions.Cut, seed)}
	for w, err := range windows(sessions.Periods) {
		if err != nil {
			return NoDoubt, err
		}
		if err := cmp.Or(w.eachNew(also), r.examine(ctx, w)); err != nil {
			return NoDoubt, err
		}
	}
	return r.doubt(), nil
}
