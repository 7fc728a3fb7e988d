package attack

import (
	"context"
	_ "embed"
	"encoding/json"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/internal/parallel"
)

const (
	// profileDepth is how many of a profile's latest samples Learned looks at.
	profileDepth = 8
	// pairBatch is how many pairs go through the network at once.
	pairBatch = 96
)

// A Model holds the settings of Learned: about two thousand numbers, none of which is about any host or user.
type Model struct {
	Visits network `json:"visits"` // from a visit's clues to the logarithm of its weight in each learned channel
	Pairs  network `json:"pairs"`  // from a pair's clues to its evidence
}

//go:embed model.json
var builtinJSON []byte

// Builtin returns the model that ships with Telltale. The program in ../fit made it.
var Builtin = sync.OnceValue(func() *Model {
	var m Model
	if err := json.Unmarshal(builtinJSON, &m); err != nil {
		panic("attack: the built-in model is damaged: " + err.Error())
	}
	return &m
})

// Learned is the strongest linker. It weighs each host of a session by how much such a visit tends to say about its
// user, shortlists similar sessions, weighs the evidence for each of those pairs, and links them one to one.
type Learned struct {
	model  *Model
	daily  bool
	random *rand.Rand
	memory hostMemory

	comparison comparison // scratch, as is the next
	prospects  []prospect
}

// NewLearned returns a linker for sessions that were cut this way. The seed settles ties.
func NewLearned(model *Model, cut hostlog.Cut, seed uint64) *Learned {
	return &Learned{model: model, daily: isDaily(cut), random: rand.New(rand.NewPCG(seed, 0))}
}

func isDaily(cut hostlog.Cut) bool { return cut.Length%(24*time.Hour) == 0 }

// Forget implements [Linker].
func (l *Learned) Forget() { l.memory.forget() }

// Observe implements [Linker].
func (l *Learned) Observe(ctx context.Context, sessions []hostlog.Session) ([]*Sample, error) {
	return l.memory.portray(ctx, sessions, func(_ int, p *portrait, work *pass) { l.model.weigh(p, work) })
}

// portray takes in a period. It calls finish, concurrently, with each session's portrait and its clues in work.in.
func (m *hostMemory) portray(ctx context.Context, sessions []hostlog.Session, finish func(int, *portrait, *pass)) ([]*Sample, error) {
	moments, err := m.remember(ctx, sessions)
	if err != nil {
		return nil, err
	}
	samples := make([]*Sample, len(sessions))
	return samples, parallel.Chunks(ctx, len(sessions), chunkSize, func(from, to int) {
		work := passes.get()
		defer passes.put(work)
		for i := from; i < to; i++ {
			p := newPortrait(&sessions[i], moments[i], m)
			m.clues(&work.in, sessions[i].Visits, moments[i], &p.outline)
			finish(i, p, work)
			samples[i] = &Sample{visits: sessions[i].Visits, portrait: p}
		}
	})
}

// Link implements [Linker].
//
// Sessions arrive sorted by user, which would give the answer away wherever they tie. So both sides are shuffled.
func (l *Learned) Link(ctx context.Context, profiles []Profile, samples []*Sample) (Guesses, error) {
	profileAt, sampleAt := l.random.Perm(len(profiles)), l.random.Perm(len(samples))
	var sides [2][]*Sample
	var owners []int // by earlier session, its place in profileAt
	for place, i := range profileAt {
		for _, s := range profiles[i][max(len(profiles[i])-profileDepth, 0):] {
			sides[earlier], owners = append(sides[earlier], s), append(owners, place)
		}
	}
	for _, i := range sampleAt {
		sides[later] = append(sides[later], samples[i])
	}
	c := &l.comparison
	if err := c.compare(ctx, sides); err != nil {
		return Guesses{}, err
	}
	l.prospects = resized(l.prospects, len(c.pairs))
	m := matching{prospects: l.prospects, profiles: len(profiles), samples: len(samples), mostGain: crowdGain * c.excess()}
	if err := l.weighPairs(ctx, owners); err != nil {
		return Guesses{}, err
	}
	if len(owners) > len(profiles) {
		m.average(func(place int) int { return min(len(profiles[profileAt[place]]), profileDepth) })
	}
	guesses := m.decide()
	for _, links := range [][]Link{guesses.Claimed, guesses.Forced} {
		for i, link := range links {
			links[i] = Link{Profile: profileAt[link.Profile], Sample: sampleAt[link.Sample]}
		}
	}
	return guesses, nil
}

// weighPairs makes a prospect of each pair, given the profile that each earlier session is of.
func (l *Learned) weighPairs(ctx context.Context, owners []int) error {
	c, prospects := &l.comparison, l.prospects
	_, bias := c.selection()
	return parallel.Chunks(ctx, len(prospects), 32*pairBatch, func(from, to int) {
		work := passes.get()
		defer passes.put(work)
		for ; from < to; from += pairBatch {
			c.clues(&work.in, from, min(from+pairBatch, to), setting{daily: l.daily, lag: 1})
			l.model.Pairs.forward(work)
			for i, output := range work.out.row(0) {
				ends := c.pairs[from+i].ends
				prospects[from+i] = prospect{profile: int32(owners[ends[earlier]]), sample: ends[later], logRatio: logRatioOf(output) - bias}
			}
		}
	})
}
