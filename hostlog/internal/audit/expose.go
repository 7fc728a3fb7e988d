package audit

import (
	"cmp"
	"context"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/registry"
	"github.com/telltale-privacy/telltale/result"
)

// An Exposure says how many returning users are found when a linker must guess for every user. A linker cannot lower
// that by holding back. A user with several sessions in a period is found if any of them is.
type Exposure struct {
	Found  result.Estimate // the forced link rate: the highest of any linker, with the highest of each of their bounds
	Paper  result.Estimate // the highest of the paper's linker alone, which may have been tried on fewer returns
	Chance result.Estimate // what guessing finds
	ByUser []UserTally     // of the linker that found the most, among those that were tried on all
	Pairs  int             // of periods in a row
	Doubt  Doubt           // it matters for an original; a good copy gives NoSignal
}

// A UserTally counts the attempts to follow a user, those on which they returned, and those that found them.
type UserTally struct{ Attempts, Returns, Found int }

// Users returns how many users ever returned, and how many there were to follow.
func (e Exposure) Users() (returning, all int) {
	for _, u := range e.ByUser {
		returning, all = returning+min(u.Returns, 1), all+min(u.Attempts, 1)
	}
	return returning, all
}

// ExposeOptions adjust Expose.
type ExposeOptions struct {
	Seed uint64
}

// Expose measures the exposure of a log's users to the strongest linker: the one figure that a remedy is judged by.
//
// A log that cannot be measured gives an error that wraps [ErrNoGroundTruth], and rates that are not defined.
func Expose(ctx context.Context, sessions *hostlog.Sessions, options ExposeOptions) (Exposure, error) {
	c := newContest(registry.Strongest(), sessions.Cut, false, options.Seed)
	if err := c.play(ctx, sessions, nil); err != nil {
		return Exposure{Found: result.Undefined(), Paper: result.Undefined(), Chance: result.Undefined()}, err
	}
	return c.exposure(), nil
}

func (c *contest) exposure() Exposure {
	// Of the paper's transforms, the one that did best against the lead speaks for them all.
	reference := c.lineup.Kinds[c.lineup.Reference].Name
	paper := slices.MaxFunc(slices.DeleteFunc(slices.Clone(c.players), func(p *player) bool { return p.Name != reference }),
		func(a, b *player) int { return cmp.Compare(a.standing(), b.standing()) })
	players := c.contenders()
	var tallies []*tally
	for _, p := range append(players, paper) {
		tallies = append(tallies, &p.tally)
	}
	found, chance := forcedRates(tallies, c.seed)
	e := Exposure{Found: found[0], Paper: found[len(players)], Chance: chance, Pairs: c.pairs}
	most := c.lead
	for i, p := range players {
		if found[i].Value > e.Found.Value {
			e.Found.Value, e.Found.N = found[i].Value, found[i].N
		}
		e.Found.Low, e.Found.High = max(e.Found.Low, found[i].Low), max(e.Found.High, found[i].High)
		if !p.sampled && p.total.found > most.total.found {
			most = p
		}
	}
	for _, r := range most.byUser {
		e.ByUser = append(e.ByUser, UserTally{r.attempts, r.returned, r.found})
	}
	names := c.names
	if c.referee != nil {
		names = c.referee.nameCheck
	}
	e.Doubt = cmp.Or(names.doubt(), DoubtLuck(e.Found, chance.Value))
	return e
}

// standing returns by how much a player's forced link rate was above the lead's, on the same returns.
func (p *player) standing() float64 {
	return float64(p.total.found-p.lead.found) / float64(p.total.returned)
}
