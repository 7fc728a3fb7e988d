package linkage

import (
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
// time, those that have fallen far behind leave, other than the paper's own choice, which reports compare with.
type contest struct {
	coverage
	players  []*player // the fitted model first, if it plays
	thorough bool      // whether all stay to the end
}

type player struct {
	Attacker
	follower attack.Follower
	tally    attack.Tally
}

func newContest(a Attacker, cut hostlog.Cut, learning bool, seed uint64) *contest {
	c, attackers := &contest{thorough: a.lead().Linker == Paper}, []Attacker{a.lead()}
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
		p.tally.Add(outcomes)
		return err
	})
	if !c.thorough && len(c.players) > 2 {
		c.dismissStragglers()
	}
	return err
}

func (c *contest) dismissStragglers() {
	model := c.players[0].tally.Total()
	if model.Returned < fairTrial {
		return
	}
	c.players = slices.DeleteFunc(c.players, func(p *player) bool {
		own := p.tally.Total()
		return p.Transform != TFN && trails(own.Exposed, model.Exposed) && trails(own.Cases[attack.Linked], model.Cases[attack.Linked])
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
		return a.tally.Total().Cases[attack.Linked] - b.tally.Total().Cases[attack.Linked]
	})
}

// exposure sums up what the players found when they had to guess.
func (c *contest) exposure(seed uint64) Exposure {
	tallies := make([]attack.Tally, len(c.players))
	for i, p := range c.players {
		tallies[i] = p.tally
	}
	found, chance := attack.Exposures(tallies, seed)
	e := Exposure{Chance: chance, Warning: coverageDoubt(tallies[0].Users())}
	for i, p := range c.players {
		if p.Linker == Best {
			e.Best = found[i]
		} else {
			e.Paper = higher(found[i], e.Paper)
		}
	}
	e.Best = higher(e.Paper, e.Best)
	e.Doubt = doubtNames(e.Best, chance.Value, tallies[0].Total())
	return e
}
