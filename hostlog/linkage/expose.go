package linkage

import (
	"context"
	"math"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/result"
)

// An Exposure is the share of returning users whom each linker finds when it must answer for every user.
// A linker cannot lower it by holding back. A user with several sessions in a period is found if any of them is.
type Exposure struct {
	Best, Paper result.Estimate
	Chance      result.Estimate // what guessing finds
}

// Worst returns the higher of the linkers' rates, with the higher of each of their bounds.
func (e Exposure) Worst() result.Estimate {
	return result.Estimate{
		Value: max(e.Best.Value, e.Paper.Value), Low: max(e.Best.Low, e.Paper.Low), High: max(e.Best.High, e.Paper.High), N: e.Best.N,
	}
}

// A Window is the periods whose Index lies from First to Last.
type Window struct{ First, Last int64 }

// Always returns the window of all periods.
func Always() Window { return Window{math.MinInt64, math.MaxInt64} }

// Expose measures the exposure of a log's users between the periods of a window. The linkers also watch the periods
// before it. The paper's linker answers for every session, and finds a user if it gives them one of their own.
//
// A log that cannot be measured gives an error that wraps [ErrNoGroundTruth], and rates that are not defined.
func Expose(ctx context.Context, sessions *hostlog.Sessions, window Window, seed uint64) (Exposure, error) {
	unknown := Exposure{result.Undefined(), result.Undefined(), result.Undefined()}
	c := newContest([]Attacker{{Linker: Best}, {Paper, TFN}}, sessions.Cut, false, seed)
	for period, err := range sessions.Periods {
		switch {
		case err != nil || period.Index > window.Last:
		case period.Index <= window.First:
			if period.Index == window.First {
				c.add(period)
			}
			err = c.each(func(p *player) error { return p.follower.Watch(ctx, period) })
		default:
			err = c.follow(ctx, period)
		}
		if err != nil {
			return unknown, err
		}
	}
	if err := c.check(sessions.Cut, c.players[0].tally.Total()); err != nil {
		return unknown, err
	}
	best, paper := c.players[0].tally.Rates(seed), c.players[1].tally.Rates(seed)
	return Exposure{Best: best.Exposed, Paper: paper.Exposed, Chance: best.Chance}, nil
}
