package audit

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/registry"
)

const (
	// fairTrial is how many returns a rival gets to show that it can keep up with the lead.
	fairTrial = 500
	// In a period of more than largeCrowd sessions, a rival links only those of pilotSample returning users, against the
	// whole period before. If it finds more of them than the lead does, it goes on to fullSample.
	largeCrowd, pilotSample, fullSample = 4000, 1000, 10_000
)

// Trails reports whether one linker's hits are so far below another's that luck cannot explain it.
func Trails(hits, leader int) bool { return float64(leader-hits) > 4*math.Sqrt(float64(leader+hits)) }

// A contest plays the linkers of a lineup on the same periods.
//
// No linker is the strongest on every log, which is why the lead has rivals. To save time, those that have fallen far
// behind leave.
type contest struct {
	Coverage
	lineup   registry.Lineup
	seed     uint64
	players  []*player // as in the lineup
	lead     *player
	referee  *referee  // unless that is the lead
	names    nameCheck // by the lead, unless there is a referee
	progress func(done, total int)
}

type player struct {
	linker.Kind
	follower
	tally
	lead    record // the lead's, on the same attempts
	sampled bool   // whether it was ever judged on a sample, which shows only its forced link rate
	stays   bool   // whether it plays to the end in any case
	left    bool
}

func newContest(lineup registry.Lineup, cut hostlog.Cut, learning bool, seed uint64) *contest {
	c := &contest{lineup: lineup, seed: seed}
	for _, k := range lineup.Kinds {
		c.players = append(c.players, &player{Kind: k, follower: follower{linker: k.New(cut, seed), learning: learning}, stays: !lineup.Rivals})
	}
	if c.lead = c.players[lineup.Lead]; c.lead.Name != lineup.Referee.Name {
		c.referee = &referee{linker: lineup.Referee.New(cut, seed)}
	}
	c.lead.stays = true
	return c
}

// play goes through a log, and says if it cannot be measured. Alongside, it passes each period to also.
func (c *contest) play(ctx context.Context, sessions *hostlog.Sessions, also func(*hostlog.Period) error) error {
	for w, err := range windows(sessions.Periods) {
		if err != nil {
			return err
		}
		var group errgroup.Group
		group.Go(func() error { return c.playWindow(ctx, w) })
		group.Go(func() error { return c.referee.examine(ctx, w) })
		group.Go(func() error { return w.eachNew(also) })
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return c.check(sessions.Cut, c.lead.total)
}

func (c *contest) playWindow(ctx context.Context, w *window) error {
	steps := w.steps()
	if len(steps) > 0 {
		if err := c.each(func(_ int, p *player) error { return p.linker.Observe(ctx, w.anonymous) }); err != nil {
			return err
		}
	}
	for i := w.first; i < len(w.periods); i++ {
		if c.Add(w.periods[i]); slices.Contains(steps, i) {
			if err := c.step(ctx, w, i); err != nil {
				return err
			}
		}
		if c.progress != nil {
			c.progress(c.periods, 0)
		}
	}
	return nil
}

// step follows the users of the period before a window's ith into it.
func (c *contest) step(ctx context.Context, w *window, i int) error {
	var returning []uint32 // in random order, if there is to be a sample
	if c.lineup.Rivals && len(w.periods[i].Sessions) > largeCrowd {
		returning = returningUsers(w.periods[i-1], w.periods[i], c.seed)
	}
	sample := func(size int) []uint32 { return slices.Sorted(slices.Values(returning[:min(size, len(returning))])) }
	takesSample := func(p *player) bool { return len(returning) > 0 && p.Independent && p != c.lead }
	attempts := make([][]attempt, len(c.players))
	err := c.each(func(j int, p *player) (err error) {
		if takesSample(p) {
			p.sampled = true
			attempts[j], err = p.followSome(ctx, w, i, sample(pilotSample))
		} else {
			attempts[j], err = p.follow(ctx, w, i)
		}
		return err
	})
	if err != nil {
		return err
	}
	leads := attempts[c.lineup.Lead]
	if c.referee == nil {
		c.names.add(leads)
		c.names.sharing.addSteps(w, i)
	}
	challenger, margin := -1, 0
	for j, p := range c.players {
		if ahead := sum(attempts[j]).found - sum(sameUsers(leads, attempts[j])).found; takesSample(p) && ahead > margin {
			challenger, margin = j, ahead
		}
	}
	if challenger >= 0 && len(returning) > pilotSample {
		if attempts[challenger], err = c.players[challenger].followSome(ctx, w, i, sample(fullSample)); err != nil {
			return err
		}
	}
	for j, p := range c.players {
		p.count(attempts[j], sameUsers(leads, attempts[j]))
	}
	return nil
}

// count adds a player's attempts, and the lead's for the same users. The player leaves if it has fallen far behind.
func (p *player) count(own, leads []attempt) {
	p.add(own)
	p.lead.addAll(leads)
	if !p.stays && p.total.returned >= fairTrial && Trails(p.total.found, p.lead.found) &&
		(p.sampled || Trails(p.total.cases[Linked], p.lead.cases[Linked])) {
		p.follower, p.left = follower{}, true
	}
}

// each runs the players who have not left, two at a time, so that one's serial steps overlap with the other's parallel ones.
func (c *contest) each(do func(int, *player) error) error {
	var group errgroup.Group
	group.SetLimit(2)
	for i, p := range c.players {
		if !p.left {
			group.Go(func() error { return do(i, p) })
		}
	}
	return group.Wait()
}

// returningUsers returns the users who are in both periods, in random order.
func returningUsers(before, after *hostlog.Period, seed uint64) (users []uint32) {
	for _, s := range before.Sessions {
		if from, to := sessionsOf(s.User, after.Sessions); from < to {
			users = append(users, s.User)
		}
	}
	users = slices.Compact(users)
	rand.New(rand.NewPCG(seed, uint64(after.Index))).Shuffle(len(users), func(i, j int) { users[i], users[j] = users[j], users[i] })
	return users
}

// sameUsers returns those of all attempts whose users have one among some. Both are sorted by user.
func sameUsers(all, some []attempt) []attempt {
	if len(some) == len(all) {
		return all
	}
	var same []attempt
	for _, a := range all {
		if len(same) < len(some) && some[len(same)].user == a.user {
			same = append(same, a)
		}
	}
	return same
}

// contenders returns the players whose forced link rate can be reported: the lead first, and those rivals that played to
// the end. Of those that were judged on a sample and beat the lead there, only the one with the largest sample counts,
// since the luck of a small one would decide.
func (c *contest) contenders() []*player {
	players, sampled := []*player{c.lead}, []*player{}
	for _, p := range c.players {
		switch {
		case !c.lineup.Rivals || p == c.lead || p.left:
		case !p.sampled:
			players = append(players, p)
		case p.total.found > p.lead.found:
			sampled = append(sampled, p)
		}
	}
	if len(sampled) == 0 {
		return players
	}
	return append(players, slices.MaxFunc(sampled, func(a, b *player) int {
		return cmp.Or(a.total.returned-b.total.returned, a.total.found-b.total.found)
	}))
}

// strongest returns the contender who linked the most, or the first of several.
func (c *contest) strongest() *player {
	whole := slices.DeleteFunc(c.contenders(), func(p *player) bool { return p.sampled })
	return slices.MaxFunc(whole, func(a, b *player) int { return a.total.cases[Linked] - b.total.cases[Linked] })
}
