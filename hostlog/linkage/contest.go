package linkage

import (
	"cmp"
	"context"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/linkage/internal/attack"
)

// fairTrial is how many returns a transform gets to show that it can keep up with the fitted model.
const fairTrial = 500

// trails reports whether one linker's hits are so far below another's that luck cannot explain it.
func trails(hits, leader int) bool { return float64(leader-hits) > 4*math.Sqrt(float64(leader+hits)) }

// A contest plays several attackers on the same periods.
//
// No model is the strongest on every log, so under Best the paper's linker plays too, with every transform. To save
// time, transforms that have fallen far behind the model leave.
type contest struct {
	coverage
	players []*player  // the fitted model first, if it plays
	left    []*player  // those who fell behind
	staying []Attacker // those who play to the end in any case
	scored  func(user uint32) bool
}

type player struct {
	Attacker
	follower attack.Follower
	tally    attack.Tally
	final    *attack.Rates // once asked for
}

// rates returns those of a player who has finished.
func (p *player) rates(seed uint64) attack.Rates {
	if p.final == nil {
		p.final = new(p.tally.Rates(seed))
	}
	return *p.final
}

func newContest(a Attacker, cut hostlog.Cut, learning bool, seed uint64) *contest {
	c, attackers := &contest{}, []Attacker{a.lead()}
	if a.Transform == AllTransforms {
		attackers = papers()
	} else if a.lead().Linker == Best {
		attackers = append(attackers, papers()...)
	}
	for _, a := range attackers {
		c.players = append(c.players, &player{Attacker: a, follower: attack.Follower{Linker: a.newLinker(cut, seed), Learning: learning}})
	}
	return c
}

func (c *contest) follow(ctx context.Context, period *hostlog.Period) error {
	err := c.each(func(p *player) error {
		outcomes, err := p.follower.Follow(ctx, period)
		p.tally.Add(slices.DeleteFunc(outcomes, func(o attack.Outcome) bool { return c.scored != nil && !c.scored(o.User) }))
		return err
	})
	if c.players[0].Linker == Best {
		c.dismissStragglers()
	}
	return err
}

func (c *contest) dismissStragglers() {
	model := c.players[0].tally.Total
	if model.Returned < fairTrial {
		return
	}
	c.players = slices.DeleteFunc(c.players, func(p *player) bool {
		own := p.tally.Total
		if slices.Contains(c.staying, p.Attacker) || !trails(own.Exposed, model.Exposed) ||
			!trails(own.Cases[attack.Linked], model.Cases[attack.Linked]) {
			return false
		}
		p.follower, c.left = attack.Follower{}, append(c.left, p)
		return true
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

// playing returns the player of an attacker who is sure to stay.
func (c *contest) playing(a Attacker) *player {
	return c.players[slices.IndexFunc(c.players, func(p *player) bool { return p.Attacker == a })]
}

// strongest returns the player who linked the most, or the first of several.
func (c *contest) strongest() *player {
	return slices.MaxFunc(c.players, func(a, b *player) int {
		return a.tally.Total.Cases[attack.Linked] - b.tally.Total.Cases[attack.Linked]
	})
}

// exposure sums up what the fitted model and its rivals found when they had to guess.
func (c *contest) exposure(seed uint64) Exposure {
	var tallies []attack.Tally
	for _, p := range c.players {
		tallies = append(tallies, p.tally)
	}
	found, chance := attack.Exposures(tallies, seed)
	e := Exposure{Chance: chance, Warning: coverageDoubt(tallies[0].Users())}
	for _, rival := range found[1:] {
		e.Paper = higher(rival, e.Paper)
	}
	e.Best = higher(found[0], e.Paper)
	if len(c.players) == 1 { // the last to leave speaks for the paper, with the returns that it saw
		last := slices.MaxFunc(c.left, func(a, b *player) int {
			x, y := a.tally.Total, b.tally.Total
			return cmp.Or(x.Returned-y.Returned, x.Exposed-y.Exposed)
		})
		e.Paper = last.rates(seed).Exposed
	}
	e.Doubt = doubtNames(e.Best, chance.Value, tallies[0].Total)
	return e
}
