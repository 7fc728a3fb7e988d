package linkage

import (
	"cmp"
	"context"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/linkage/internal/attack"
	"github.com/telltale-privacy/telltale/hostlog/remedy"
	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/result"
)

// draws returns those of one repeat. Settings that have the same choices get the same draws, so that they differ by
// their setting alone. A user's picks repeat only once all are used.
func (run *simulator) draws(choices [][]pick, s setting, repeat int) [][]pick {
	random := rand.New(rand.NewPCG(run.Seed, uint64(repeat)))
	draws := make([][]pick, run.Draws)
	for _, user := range random.Perm(len(choices))[:s.users] {
		order := random.Perm(len(choices[user]))
		for d := range draws {
			draws[d] = append(draws[d], choices[user][order[d%len(order)]])
		}
	}
	return draws
}

func (run *simulator) experiment(ctx context.Context, p *pool, s setting) (outcome, error) {
	choices, hidden := p.choices(s), remedy.DroppedByRank(p.requests, s.keepTop, s.skipTop)
	o := outcome{accuracy: result.Undefined(), eligible: len(choices), kept: s.share(p.requests, hidden)}
	if len(choices) < s.users {
		return o, nil
	}
	drawn, found, errs := make([][]pick, run.Repeats), make([][]int, run.Repeats), make([]error, run.Repeats)
	err := parallel.Chunks(ctx, run.Repeats, 1, func(repeat, _ int) {
		random := rand.New(rand.NewPCG(run.Seed, ^uint64(repeat)))
		t := trial{pool: p, setting: s, hidden: hidden, random: random, linker: s.attacker.newLinker(p.sessions.Cut, random.Uint64())}
		for _, draw := range run.draws(choices, s, repeat) {
			users, err := t.run(ctx, draw)
			drawn[repeat], found[repeat], errs[repeat] = append(drawn[repeat], draw...), append(found[repeat], users...), cmp.Or(errs[repeat], err)
		}
	})
	if err := cmp.Or(err, cmp.Or(errs...)); err != nil {
		return o, err
	}
	hitsByUser, trialsByUser := make([]int, len(p.users)), make([]int, len(p.users))
	for _, pick := range slices.Concat(drawn...) {
		trialsByUser[pick.user]++
	}
	for _, user := range slices.Concat(found...) {
		hitsByUser[user]++
	}
	var hits, trials []int
	distinct := 0 // picks that were drawn again are no new evidence
	for _, picks := range choices {
		if user := picks[0].user; trialsByUser[user] > 0 {
			hits, trials = append(hits, hitsByUser[user]), append(trials, trialsByUser[user])
			distinct += min(trialsByUser[user], len(picks))
		}
	}
	share := result.Share(run.Seed, hits, trials)
	o.accuracy = share.AsRate(distinct)
	o.accuracy.N = share.N
	return o, nil
}

// A trial scores the draws of one repeat.
type trial struct {
	setting
	pool   *pool
	hidden []bool // by host
	linker attack.Linker
	random *rand.Rand
}

// run returns the users of a draw whose session was recognized. One of whom the observer sees nothing is not.
func (t *trial) run(ctx context.Context, draw []pick) (found []int, err error) {
	t.linker.Forget()
	salt := t.random.Uint64()
	profiles := make([]attack.Profile, len(draw))
	for back := t.training - 1; back >= 0; back-- {
		samples, places, err := t.observe(ctx, draw, salt, func(p pick) int { return p.train - back })
		if err != nil {
			return nil, err
		}
		for i, place := range places {
			profiles[place] = append(profiles[place], samples[i])
		}
	}
	var owners []int
	for place, profile := range profiles {
		if len(profile) > 0 {
			profiles[len(owners)], owners = profile, append(owners, place)
		}
	}
	samples, places, err := t.observe(ctx, draw, salt, func(p pick) int { return p.test })
	if err != nil || len(owners) == 0 || len(samples) == 0 {
		return nil, err
	}
	guesses, err := t.linker.Link(ctx, profiles[:len(owners)], samples)
	for _, link := range guesses.Forced {
		if place := owners[link.Profile]; place == places[link.Sample] {
			found = append(found, draw[place].user)
		}
	}
	return found, err
}

// observe shows the linker one session for each pick. It returns the samples of those that the observer sees
// anything of, and their places in the draw.
func (t *trial) observe(ctx context.Context, draw []pick, salt uint64, which func(pick) int) ([]*attack.Sample, []int, error) {
	var sessions []hostlog.Session
	var places []int
	for place, p := range draw {
		s := *t.pool.users[p.user].loaded[which(p)]
		if t.ownChoice {
			salt++
		}
		if s.Visits = t.see(s.Visits, t.hidden, salt, t.random); len(s.Visits) > 0 {
			sessions, places = append(sessions, s), append(places, place)
		}
	}
	samples, err := t.linker.Observe(ctx, sessions)
	return samples, places, err
}

// A view is what the observer gets to see after one of the countermeasures of the paper's section 6.
// The zero view is everything.
type view struct {
	proxies          int // the observer runs one of them
	splitBy          remedy.Strategy
	ownChoice        bool // whether each user assigns hosts to proxies in their own way
	keepTop, skipTop float64
}

// share returns the share of all requests that the observer can expect to see.
func (v view) share(requests []int, hidden []bool) float64 {
	var seen, all int
	for host, n := range requests {
		if all += n; !hidden[host] {
			seen += n
		}
	}
	return float64(seen) / float64(all) / float64(max(v.proxies, 1))
}

// see returns what the observer sees of a session. It works on counts, so that it needs no single requests.
// Salt stands for one assignment of hosts to proxies.
func (v view) see(visits []hostlog.Visit, hidden []bool, salt uint64, random *rand.Rand) []hostlog.Visit {
	if v == (view{}) {
		return visits
	}
	var watched uint32 // the 24ths of the session in which the user is on the observer's proxy
	for slot := 0; slot < 24 && v.splitBy == remedy.ByTime; slot++ {
		if random.IntN(v.proxies) == 0 {
			watched |= 1 << slot
		}
	}
	var seen []hostlog.Visit
	for _, visit := range visits {
		switch {
		case hidden[visit.Host]:
			continue
		case v.splitBy == remedy.AtRandom:
			visit.Count = thin(visit.Count, v.proxies, random)
		case v.splitBy == remedy.ByTime:
			had, has := uint64(bits.OnesCount32(visit.Slots)), uint64(bits.OnesCount32(visit.Slots&watched))
			visit.Count, visit.Slots = uint32(uint64(visit.Count)*has/had), visit.Slots&watched
		case v.splitBy == remedy.ByHost && rand.NewPCG(salt, uint64(visit.Host)).Uint64()%uint64(v.proxies) != 0:
			continue
		}
		if visit.Count > 0 {
			seen = append(seen, visit)
		}
	}
	return seen
}

// thin returns how many of some requests go to the first of several proxies, when each picks one at random.
func thin(requests uint32, proxies int, random *rand.Rand) (kept uint32) {
	for range requests {
		if random.IntN(proxies) == 0 {
			kept++
		}
	}
	return kept
}
