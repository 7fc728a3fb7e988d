package linkage

import (
	"context"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/result"
)

// An Exposure is the share of returning users whom each linker finds when it must answer for every user.
// A linker cannot lower it by holding back. A user with several sessions in a period is found if any of them is.
type Exposure struct {
	Best   result.Estimate
	Paper  result.Estimate // under the strongest of the transforms none, tfn and tfidfn
	Chance result.Estimate // what guessing finds
	// Warning, if set, says that the rates rest on few of the log's users.
	Warning string
}

// BeatsChance reports whether a linker is clearly better than guessing. If none is on an original log, its users'
// names may change hands, and then no rate that is measured against them means anything.
func (e Exposure) BeatsChance() bool {
	const margin = 1.2 // the best of several linkers is lucky more often than one
	return e.Worst().Low > margin*e.Chance.Value
}

// Worst returns the higher of the linkers' rates, with the higher of each of their bounds.
func (e Exposure) Worst() result.Estimate { return higher(e.Best, e.Paper) }

func higher(a, b result.Estimate) result.Estimate {
	return result.Estimate{Value: max(a.Value, b.Value), Low: max(a.Low, b.Low), High: max(a.High, b.High), N: a.N}
}

// Expose measures the exposure of a log's users. If within is set, it scores only pairs of periods whose Index both
// pass it, though the linkers watch the others too. The paper's linker answers for every session, and finds a user
// if it gives them one of their own.
//
// A log that cannot be measured gives an error that wraps [ErrNoGroundTruth], and rates that are not defined.
func Expose(ctx context.Context, sessions *hostlog.Sessions, within func(index int64) bool, seed uint64) (Exposure, error) {
	unknown := Exposure{Best: result.Undefined(), Paper: result.Undefined(), Chance: result.Undefined()}
	if within == nil {
		within = func(int64) bool { return true }
	}
	// Plain counts do best once only popular hosts are left, and tfidfn where rare ones tell.
	c := newContest([]Attacker{{Linker: Best}, {Paper, TFN}, {Paper, "none"}, {Paper, "tfidfn"}}, sessions.Cut, false, seed)
	for period, err := range sessions.Periods {
		if err != nil {
			return unknown, err
		}
		if within(period.Index) {
			c.add(period)
		}
		if within(period.Index-1) && within(period.Index) {
			err = c.follow(ctx, period)
		} else {
			err = c.each(func(p *player) error { return p.follower.Watch(ctx, period) })
		}
		if err != nil {
			return unknown, err
		}
	}
	if err := c.check(sessions.Cut, c.players[0].tally.Total()); err != nil {
		return unknown, err
	}
	best, paper := c.players[0].tally.Rates(seed), result.Estimate{}
	for _, p := range c.players[1:] {
		paper = higher(p.tally.Rates(seed).Exposed, paper)
	}
	return Exposure{Best: best.Exposed, Paper: paper, Chance: best.Chance, Warning: doubt(c.players[0].tally)}, nil
}
