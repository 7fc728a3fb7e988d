package linkage

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/linkage/internal/attack"
	"github.com/telltale-privacy/telltale/result"
)

// Options adjust Audit. The zero value plays the best linker.
type Options struct {
	Attacker
	// Learning lets a user's profile grow by the session that was claimed for them whenever exactly one was,
	// rightly or wrongly. After any other outcome the profile starts afresh.
	Learning bool
	// ShowNames lists the most exposed users, and the hosts that give them away, by name.
	ShowNames bool
	Seed      uint64
	// Progress, if set, is told how many periods are done. The total is 0, since it is not known.
	Progress func(done, total int)
}

// Audit plays the attacker's view of the paper's section 5.1: it tries to find each user of each period among the
// sessions of the next. It also reports the linkability of section 5.3. It ranges over the periods once.
//
// A log that cannot be measured gives an error that wraps [ErrNoGroundTruth].
func Audit(ctx context.Context, sessions *hostlog.Sessions, options Options) (*result.Result, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	attackers, lead := options.lineup()
	if attackers[lead].Linker == Best {
		attackers = append(attackers, Attacker{Paper, TFN}) // for comparison
	}
	c := newContest(attackers, sessions.Cut, options.Learning, options.Seed)
	links := newLinkability(sessions.Cut)
	for period, err := range sessions.Periods {
		if err != nil {
			return nil, err
		}
		c.add(period)
		var group errgroup.Group
		group.Go(func() error { return c.follow(ctx, period) })
		group.Go(func() error { return links.add(ctx, period) })
		if err := group.Wait(); err != nil {
			return nil, err
		}
		if options.Progress != nil {
			options.Progress(c.periods, 0)
		}
	}
	if err := c.check(sessions.Cut, c.players[lead].tally.Total()); err != nil {
		return nil, err
	}
	return auditReport(c, lead, links, sessions, options), nil
}

// A contest plays several attackers on the same periods.
type contest struct {
	coverage
	players []*player
}

type player struct {
	Attacker
	follower attack.Follower
	tally    attack.Tally
}

func newContest(attackers []Attacker, cut hostlog.Cut, learning bool, seed uint64) *contest {
	c := &contest{}
	for _, a := range attackers {
		c.players = append(c.players, &player{Attacker: a, follower: attack.Follower{Linker: a.newLinker(cut, seed), Learning: learning}})
	}
	return c
}

func (c *contest) follow(ctx context.Context, period *hostlog.Period) error {
	return c.each(func(p *player) error {
		outcomes, err := p.follower.Follow(ctx, period)
		p.tally.Add(outcomes)
		return err
	})
}

// each runs two players at a time, so that one's serial steps overlap with the other's parallel ones.
func (c *contest) each(do func(*player) error) error {
	var group errgroup.Group
	group.SetLimit(2)
	for _, p := range c.players {
		group.Go(func() error { return do(p) })
	}
	return group.Wait()
}
