package linkage

import (
	"context"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/result"
)

// An Exposure is the share of returning users whom a linker finds when it must guess for every user.
// A linker cannot lower it by holding back. A user with several sessions in a period is found if any of them is.
type Exposure struct {
	Best   result.Estimate // the highest rate of any linker, with the highest of each of their bounds
	Paper  result.Estimate // the same for the paper's linker alone, which may have been tried on fewer returns
	Chance result.Estimate // what guessing finds
	// Doubt, if set, says why the names may not follow people. If that is so of an original log, no rate that is
	// measured against them means anything.
	Doubt string
	// Advice says in a sentence or two how to share such a log.
	Advice string
	// Warning, if set, says that the rates rest on few of the log's users.
	Warning string
	// ByUser holds each user's attempts, returns and finds, and Pairs counts the pairs of periods in a row.
	ByUser [][3]int
	Pairs  int
}

func higher(a, b result.Estimate) result.Estimate {
	return result.Estimate{Value: max(a.Value, b.Value), Low: max(a.Low, b.Low), High: max(a.High, b.High), N: a.N}
}

// ExposeOptions adjust Expose.
type ExposeOptions struct {
	// Within, if set, scores only pairs of periods whose Index both pass it. The linkers watch the others too.
	Within func(index int64) bool
	// Thorough plays all transforms of the paper's linker to the end, even those that fall far behind.
	Thorough bool
	Seed     uint64
	// Scored, if set, picks the users to score.
	Scored func(user uint32) bool
}

// Expose measures the exposure of a log's users. The paper's linker answers for every session, and finds a user
// if it gives them one of their own.
//
// A log that cannot be measured gives an error that wraps [ErrNoGroundTruth], and rates that are not defined.
func Expose(ctx context.Context, sessions *hostlog.Sessions, options ExposeOptions) (Exposure, error) {
	unknown := Exposure{Best: result.Undefined(), Paper: result.Undefined(), Chance: result.Undefined()}
	within := func(index int64) bool { return options.Within == nil || options.Within(index) }
	c := newContest(Attacker{}, sessions.Cut, false, options.Seed)
	c.scored = options.Scored
	if options.Thorough {
		c.staying = papers()
	}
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
	if err := c.check(sessions.Cut, c.players[0].tally.Total); err != nil {
		return unknown, err
	}
	e := c.exposure(options.Seed)
	e.Advice = adviseRemedy(e.Chance, c.pairs, sessions.Cut)
	e.Pairs = c.pairs
	most := slices.MaxFunc(c.players, func(a, b *player) int { return a.tally.Total.Exposed - b.tally.Total.Exposed })
	for _, r := range most.tally.ByUser {
		e.ByUser = append(e.ByUser, [3]int{r.Attempts, r.Returned, r.Exposed})
	}
	return e, nil
}
