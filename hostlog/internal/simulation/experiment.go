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
	lens    *lens
	pilot   [pilotRepeats][]trial // kept, since every rival plays them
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
	e.lens = e.pool.lens(e.view)
	o := Point{Accuracy: result.Undefined(), Users: e.users, Eligible: len(e.choices), Kept: e.lens.share(e.pool.requests)}
	if e.repeats == nil {
		return o, nil
	}
	found, err := e.play(ctx, e.lineup.Kinds[e.kind], len(e.repeats))
	if err == nil && e.lineup.Rivals {
		found, err = e.challenge(ctx, found)
	}
	if err == nil {
		o.Accuracy = e.accuracy(slices.Concat(found...))
	}
	return o, err
}

// play returns, for each of the first repeats, the user of each session that a linker recognizes.
func (e *experiment) play(ctx context.Context, kind linker.Kind, repeats int) ([][]int, error) {
	found, errs := make([][]int, repeats), make([]error, repeats)
	err := parallel.Chunks(ctx, repeats, 1, func(repeat, _ int) {
		own := splitmix.Hash(e.seed).Mix(uint64(repeat))
		l := kind.New(e.pool.sessions.Cut, uint64(own))
		for _, t := range e.trials(repeat, own) {
			users, err := t.run(ctx, l)
			found[repeat], errs[repeat] = append(found[repeat], users...), cmp.Or(errs[repeat], err)
		}
	})
	return found, cmp.Or(err, cmp.Or(errs...))
}

// challenge returns what the lead found, or what its most promising rival finds if that is more.
func (e *experiment) challenge(ctx context.Context, lead [][]int) ([][]int, error) {
	hits := func(found [][]int) int { return len(slices.Concat(found...)) }
	pilot, rivals := min(pilotRepeats, len(e.repeats)), slices.Delete(slices.Clone(e.lineup.Kinds), e.kind, e.kind+1)
	scores, errs := make([]int, len(rivals)), make([]error, len(rivals))
	err := parallel.Chunks(ctx, len(rivals), 1, func(i, _ int) {
		found, err := e.play(ctx, rivals[i], pilot)
		scores[i], errs[i] = hits(found), err
	})
	most := slices.Max(scores)
	if err := cmp.Or(err, cmp.Or(errs...)); err != nil || audit.Trails(most, hits(lead[:pilot])) {
		return lead, err
	}
	found, err := e.play(ctx, rivals[slices.Index(scores, most)], len(e.repeats))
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

// A trial is what the observer sees of one draw. A user of whom it sees nothing is left out, and so is not recognized.
type trial struct {
	window   []linker.Period // those to train on, and then the one to recognize
	profiles []linker.Profile
	// The user of each profile, and of each session of the last period.
	profileUsers, sessionUsers []int
}

// trials returns those of a repeat. The lead asks for each repeat first, and alone.
func (e *experiment) trials(repeat int, chance splitmix.Hash) (trials []trial) {
	if repeat < pilotRepeats && e.pilot[repeat] != nil {
		return e.pilot[repeat]
	}
	for d, draw := range e.repeats[repeat] {
		trials = append(trials, e.newTrial(draw, chance.Mix(uint64(d))))
	}
	if repeat < pilotRepeats {
		e.pilot[repeat] = trials
	}
	return trials
}

func (e *experiment) newTrial(draw []pick, chance splitmix.Hash) trial {
	t := trial{window: make([]linker.Period, e.training+1)}
	for i := range t.window {
		t.window[i] = linker.Period{Index: int64(i), Sessions: make([]*linker.Session, 0, len(draw))}
	}
	sessions := make([]linker.Session, 0, len(draw)*len(t.window))
	see := func(period, user, position int) *linker.Session {
		s := e.pool.users[user].loaded[position]
		visits := e.lens.see(s, chance)
		if len(visits) == 0 {
			return nil
		}
		sessions = append(sessions, linker.Session{Start: s.Start, Visits: visits})
		t.window[period].Sessions = append(t.window[period].Sessions, &sessions[len(sessions)-1])
		return &sessions[len(sessions)-1]
	}
	for _, p := range draw {
		var profile linker.Profile
		for period := range e.training {
			if s := see(period, p.user, p.train+1-e.training+period); s != nil {
				profile = append(profile, s)
			}
		}
		if profile != nil {
			t.profiles, t.profileUsers = append(t.profiles, profile), append(t.profileUsers, p.user)
		}
		if see(e.training, p.user, p.test) != nil {
			t.sessionUsers = append(t.sessionUsers, p.user)
		}
	}
	return t
}

// run returns the users whose session a linker recognizes.
func (t trial) run(ctx context.Context, l linker.Linker) (found []int, err error) {
	if len(t.profiles) == 0 || len(t.sessionUsers) == 0 {
		return nil, nil
	}
	if err := l.Observe(ctx, t.window); err != nil {
		return nil, err
	}
	guesses, err := l.Link(ctx, t.profiles, t.window[len(t.window)-1].Sessions)
	for _, link := range guesses.Forced {
		if user := t.profileUsers[link.Profile]; user == t.sessionUsers[link.Session] {
			found = append(found, user)
		}
	}
	return found, err
}
