package attack

import (
	"cmp"
	"math"
	"slices"
)

const (
	// Beliefs are passed around until no profile's chance of a partner moves by settled, or for so many rounds.
	beliefRounds, settled = 40, 1e-3
	// Before it has seen evidence, the linker expects this share of the smaller side to return...
	expectedReturn = 0.45
	// ...and that guess keeps this weight, which steadies the estimate where evidence is weak.
	expectationWeight = 0.1
	// leniency lowers the bar for a claim. F1 is flat near its best, and on unfamiliar logs the model errs toward doubt.
	leniency = 0.8
	// sureBelief is the probability from which a link counts as sure.
	sureBelief = 0.95
)

// A prospect is a link with its evidence.
type prospect struct {
	profile, sample int32
	logRatio        float64 // see logRatioOf
	ratio           float64
	// odds is ratio, lowered as far as other profiles bid for the sample.
	odds float64
	// belief is the probability that the link is right. While it is worked out, it holds the profile's bid.
	belief float64
}

func (p *prospect) link() Link { return Link{int(p.profile), int(p.sample)} }

// A matching turns the evidence for single links into links that fit together.
type matching struct {
	prospects         []prospect // sorted by sample, then by profile
	profiles, samples int
	mostGain          float64 // see relent
}

// average joins the prospects of the same link, one for each of the profile's samples, into one with their mean ratio.
func (m *matching) average(samplesOf func(profile int) int) {
	joined := m.prospects[:0]
	for _, p := range m.prospects {
		ratio := float64(exp(float32(p.logRatio))) / float64(samplesOf(int(p.profile)))
		if last := len(joined) - 1; last < 0 || joined[last].link() != p.link() {
			joined = append(joined, prospect{profile: p.profile, sample: p.sample})
		}
		joined[len(joined)-1].ratio += ratio
	}
	for i, p := range joined {
		joined[i].logRatio = float64(log(float32(p.ratio)))
	}
	m.prospects = joined
}

// believe sets each prospect's probability, given that a session has at most one partner. It runs belief propagation
// for bipartite matching (Williams and Lau, 2014), and estimates how many users return as it goes.
func (m *matching) believe() (returning float64) {
	most := float64(min(m.profiles, m.samples))
	totals, next, taken := make([]float64, m.profiles), make([]float64, m.profiles), make([]float64, m.profiles)
	var bySample [][]prospect
	from := 0
	for i := range m.prospects {
		p := &m.prospects[i]
		p.ratio = float64(exp(float32(p.logRatio)))
		p.odds, totals[p.profile] = p.ratio, totals[p.profile]+p.ratio
		if i+1 == len(m.prospects) || m.prospects[i+1].sample != p.sample {
			bySample, from = append(bySample, m.prospects[from:i+1]), i+1
		}
	}
	returning = expectedReturn * most
	for round := 1; ; round++ {
		alone := (float64(m.profiles) - returning + 0.5) * (float64(m.samples) - returning + 0.5) / returning // the odds against a link
		believed, moved := 0.0, false
		for i, total := range totals {
			now := total / (alone + total)
			believed, moved, taken[i] = believed+now, moved || math.Abs(now-taken[i]) > settled, now
		}
		returning = (1-expectationWeight)*min(believed, most) + expectationWeight*expectedReturn*most
		if round == beliefRounds || !moved && round > 1 {
			for i := range m.prospects {
				p := &m.prospects[i]
				p.belief = p.odds / (alone + totals[p.profile])
			}
			return returning
		}
		clear(next)
		for _, rivals := range bySample {
			auction(rivals, alone, totals, next)
		}
		totals, next = next, totals
	}
}

// auction lets the profiles bid for one sample, and adds their new odds to next. Totals holds the sums of their old ones.
func auction(rivals []prospect, alone float64, totals, next []float64) {
	bids := 0.0
	for i := range rivals {
		p := &rivals[i]
		p.belief = p.ratio / (alone + atLeast(totals[p.profile]-p.odds, 0)) // rounding can take a difference below zero
		bids += p.belief
	}
	for i := range rivals {
		p := &rivals[i]
		p.odds = p.ratio / (1 + atLeast(bids-p.belief, 0))
		next[p.profile] += p.odds
	}
}

// relent raises all log ratios by up to mostGain, as far as fewer users seem to return than expected. It returns how
// many then do.
//
// In a crowd larger than the model knows, it doubts nearly every link that rests on weak habits. Where habits are strong
// it finds enough users by itself, and a gain would only pair those who left with newcomers.
func (m *matching) relent(returning float64) float64 {
	gain := m.mostGain * (1 - returning/(expectedReturn*float64(min(m.profiles, m.samples))))
	if gain <= 0 {
		return returning
	}
	for i := range m.prospects {
		m.prospects[i].logRatio = atMost(m.prospects[i].logRatio+gain, maxLogRatio)
	}
	return m.believe()
}

// decide turns prospects into guesses. It claims links one to one, the likeliest first, and stops a little after one more
// would lower the F1 that it expects. Forced, it also gives each other profile its likeliest sample.
func (m *matching) decide() (g Guesses) {
	m.recalibrate()
	returning := m.relent(m.believe())
	linked, taken := make([]bool, m.profiles), make([]bool, m.samples)
	right := 0.0
	bar := func() float64 { return leniency * right / (returning + float64(len(g.Claimed))) }
	// Once the likely links have raised the bar, nearly all others are below it and need no sorting.
	for _, floor := range []float64{0.1, 0.01, 0} {
		for _, p := range m.ranked(max(floor, bar())) {
			if !linked[p.profile] && !taken[p.sample] && p.belief > bar() {
				linked[p.profile], taken[p.sample] = true, true
				g.Claimed, right = append(g.Claimed, p.link()), right+p.belief
				g.Sure += int(oneIf(p.belief >= sureBelief))
			}
		}
		if bar() >= floor {
			break
		}
	}
	likeliest := make([]*prospect, m.profiles)
	for i := range m.prospects {
		if p := &m.prospects[i]; likeliest[p.profile] == nil || p.belief > likeliest[p.profile].belief {
			likeliest[p.profile] = p
		}
	}
	g.Forced = slices.Clone(g.Claimed)
	for profile, p := range likeliest {
		if !linked[profile] && p != nil {
			g.Forced = append(g.Forced, p.link())
		}
	}
	return g
}

// ranked returns the prospects that are believed more than floor, the likeliest first.
func (m *matching) ranked(floor float64) (ranked []*prospect) {
	for i := range m.prospects {
		if m.prospects[i].belief > floor {
			ranked = append(ranked, &m.prospects[i])
		}
	}
	slices.SortFunc(ranked, func(a, b *prospect) int {
		return cmp.Or(cmp.Compare(b.belief, a.belief), int(a.profile-b.profile), int(a.sample-b.sample))
	})
	return ranked
}
