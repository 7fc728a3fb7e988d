package simulation

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog/internal/audit"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/registry"
	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/internal/splitmix"
	"github.com/telltale-privacy/telltale/result"
)

// pilotRepeats is how many repeats show which rival, if any, may beat the lead in a setting.
const pilotRepeats = 2

// An experiment is a setting with its draws.
type experiment struct {
	setting
	lineup  registry.Lineup
	pool    *pool
	choices [][]pick   // by user who is eligible
	repeats [][][]pick // the draws of each, or nil if too few users are
	seed    uint64
}

// plan makes the draws for a setting. Settings that have the same choices get the same draws, so that they differ by
// their setting alone. A user's picks come up again only once all are used.
func (run *simulator) plan(p *pool, s setting) *experiment {
	e := &experiment{setting: s, lineup: run.Lineup, pool: p, choices: p.choices(s), seed: run.Seed}
	for repeat := 0; repeat < run.Repeats && len(e.choices) >= s.users; repeat++ {
		random := rand.New(rand.NewPCG(run.Seed, uint64(repeat)))
		draws := make([][]pick, run.Draws)
		for _, user := range random.Perm(len(e.choices))[:s.users] {
			order := random.Perm(len(e.choices[user]))
			for d := range draws {
				draws[d] = append(draws[d], e.choices[user][order[d%len(order)]])
			}
		}
		e.repeats = append(e.repeats, draws)
	}
	return e
}

func (e *experiment) run(ctx context.Context) (Point, error) {
	lens := e.pool.lens(e.view)
	o := Point{Accuracy: result.Undefined(), Users: e.users, Eligible: len(e.choices), Kept: lens.share(e.pool.requests)}
	if e.repeats == nil {
		return o, nil
	}
	found, err := e.play(ctx, e.lineup.Kinds[e.kind], lens, len(e.repeats))
	if err == nil && e.lineup.Rivals {
		found, err = e.challenge(ctx, lens, found)
	}
	if err == nil {
		o.Accuracy = e.accuracy(slices.Concat(found...))
	}
	return o, err
}

// play returns, for each of the first repeats, the user of each session that a linker recognizes.
func (e *experiment) play(ctx context.Context, kind linker.Kind, lens *lens, repeats int) ([][]int, error) {
	found, errs := make([][]int, repeats), make([]error, repeats)
	err := parallel.Chunks(ctx, repeats, 1, func(repeat, _ int) {
		own := splitmix.Hash(e.seed).Mix(uint64(repeat))
		t := trial{experiment: e, lens: lens, linker: kind.New(e.pool.sessions.Cut, uint64(own))}
		for d, draw := range e.repeats[repeat] {
			users, err := t.run(ctx, draw, own.Mix(uint64(d)))
			found[repeat], errs[repeat] = append(found[repeat], users...), cmp.Or(errs[repeat], err)
		}
	})
	return found, cmp.Or(err, cmp.Or(errs...))
}

// challenge returns what the lead found, or what its most promising rival finds if that is more.
func (e *experiment) challenge(ctx context.Context, lens *lens, lead [][]int) ([][]int, error) {
	hits := func(found [][]int) int { return len(slices.Concat(found...)) }
	pilot, rivals := min(pilotRepeats, len(e.repeats)), slices.Delete(slices.Clone(e.lineup.Kinds), e.kind, e.kind+1)
	scores, errs := make([]int, len(rivals)), make([]error, len(rivals))
	err := parallel.Chunks(ctx, len(rivals), 1, func(i, _ int) {
		found, err := e.play(ctx, rivals[i], lens, pilot)
		scores[i], errs[i] = hits(found), err
	})
	most := slices.Max(scores)
	if err := cmp.Or(err, cmp.Or(errs...)); err != nil || audit.Trails(most, hits(lead[:pilot])) {
		return lead, err
	}
	found, err := e.play(ctx, rivals[slices.Index(scores, most)], lens, len(e.repeats))
	if hits(found) > hits(lead) {
		return found, err
	}
	return lead, err
}

// accuracy estimates the share of sessions that were recognized, given the user of each.
func (e *experiment) accuracy(found []int) result.Estimate {
	hitsByUser, trialsByUser := make([]int, len(e.pool.users)), make([]int, len(e.pool.users))
	for _, pick := range slices.Concat(slices.Concat(e.repeats...)...) {
		trialsByUser[pick.user]++
	}
	for _, user := range found {
		hitsByUser[user]++
	}
	var hits, trials []int
	distinct := 0 // picks that were drawn again are no new evidence
	for _, picks := range e.choices {
		if user := picks[0].user; trialsByUser[user] > 0 {
			hits, trials = append(hits, hitsByUser[user]), append(trials, trialsByUser[user])
			distinct += min(trialsByUser[user], len(picks))
		}
	}
	share := result.Share(e.seed, hits, trials)
	accuracy := share.AsRate(distinct)
	accuracy.N = share.N
	return accuracy
}

// A trial scores the draws of one repeat.
type trial struct {
	*experiment
	lens   *lens
	linker linker.Linker
}

// run returns the users of a draw whose session was recognized. One of whom the observer sees nothing is not.
func (t *trial) run(ctx context.Context, draw []pick, chance splitmix.Hash) (found []int, err error) {
	var window []linker.Period
	profiles := make([]linker.Profile, len(draw))
	for back := t.training - 1; back >= 0; back-- {
		sessions, places := t.see(draw, chance, func(p pick) int { return p.train - back })
		window = append(window, linker.Period{Index: int64(len(window)), Sessions: sessions})
		for i, place := range places {
			profiles[place] = append(profiles[place], sessions[i])
		}
	}
	var owners []int
	for place, profile := range profiles {
		if len(profile) > 0 {
			profiles[len(owners)], owners = profile, append(owners, place)
		}
	}
	sessions, places := t.see(draw, chance, func(p pick) int { return p.test })
	if len(owners) == 0 || len(sessions) == 0 {
		return nil, nil
	}
	if err := t.linker.Observe(ctx, append(window, linker.Period{Index: int64(len(window)), Sessions: sessions})); err != nil {
		return nil, err
	}
	guesses, err := t.linker.Link(ctx, profiles[:len(owners)], sessions)
	for _, link := range guesses.Forced {
		if place := owners[link.Profile]; place == places[link.Session] {
			found = append(found, draw[place].user)
		}
	}
	return found, err
}

// see takes one session for each pick. It returns those that the observer sees anything of, and their places in the draw.
func (t *trial) see(draw []pick, chance splitmix.Hash, which func(pick) int) (sessions []*linker.Session, places []int) {
	all := make([]linker.Session, len(draw))
	sessions, places = make([]*linker.Session, 0, len(draw)), make([]int, 0, len(draw))
	for place, p := range draw {
		s := t.pool.users[p.user].loaded[which(p)]
		if all[place] = (linker.Session{Start: s.Start, Visits: t.lens.see(s, chance)}); len(all[place].Visits) > 0 {
			sessions, places = append(sessions, &all[place]), append(places, place)
		}
	}
	return sessions, places
}
