package attack

import (
	"cmp"
	"slices"
)

const (
	beliefRounds = 40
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
	Link
	ratio  float64 // of likelihoods, see ratioOf
	belief float64 // the probability that the link is right
}

// believe sets each prospect's probability, given that a session has at most one partner. It runs belief propagation
// for bipartite matching (Williams and Lau, 2014), and estimates how many users return as it goes.
func believe(prospects []prospect, profiles, samples int) (returning float64) {
	expected := expectedReturn * float64(min(profiles, samples))
	returning = expected
	// A prospect's bid is its odds in the eyes of its profile, and free is how free its sample is of other bids.
	bids, free := make([]float64, len(prospects)), slices.Repeat([]float64{1}, len(prospects))
	byProfile, bySample := make([]float64, profiles), make([]float64, samples)
	for range beliefRounds {
		prior := returning / ((float64(profiles) - returning + 0.5) * (float64(samples) - returning + 0.5))
		clear(byProfile)
		clear(bySample)
		for i, p := range prospects {
			byProfile[p.Profile] += prior * p.ratio * free[i]
		}
		believed := 0.0
		for i := range prospects {
			p := &prospects[i]
			odds, all := prior*p.ratio, byProfile[p.Profile]
			p.belief, bids[i] = odds*free[i]/(1+all), odds/(1+atLeastZero(all-odds*free[i]))
			bySample[p.Sample] += bids[i]
			believed += p.belief
		}
		for i, p := range prospects {
			free[i] = 1 / (1 + atLeastZero(bySample[p.Sample]-bids[i]))
		}
		returning = (1-expectationWeight)*min(believed, float64(min(profiles, samples))) + expectationWeight*expected
	}
	return returning
}

// atLeastZero undoes rounding in a difference. It is faster than max, which also cares for NaN and -0.
func atLeastZero(x float64) float64 {
	if x < 0 {
		return 0
	}
	return x
}

// decide turns prospects into guesses. It claims links one to one, the likeliest first, and stops a little after one more
// would lower the F1 that it expects. Forced, it also gives each other profile its likeliest sample.
func decide(prospects []prospect, profiles, samples int) Guesses {
	recalibrate(prospects, profiles, samples)
	returning := believe(prospects, profiles, samples)
	slices.SortFunc(prospects, func(a, b prospect) int {
		if a.belief != b.belief {
			return cmp.Compare(b.belief, a.belief)
		}
		return cmp.Or(a.Profile-b.Profile, a.Sample-b.Sample)
	})
	var claimed []Link
	linked, taken := make([]bool, profiles), make([]bool, samples)
	right, sure := 0.0, 0
	for _, p := range prospects {
		if !linked[p.Profile] && !taken[p.Sample] && p.belief > leniency*right/(returning+float64(len(claimed))) {
			linked[p.Profile], taken[p.Sample] = true, true
			claimed, right = append(claimed, p.Link), right+p.belief
			sure += int(oneIf(p.belief >= sureBelief))
		}
	}
	forced := slices.Clone(claimed)
	for _, p := range prospects {
		if !linked[p.Profile] {
			linked[p.Profile], forced = true, append(forced, p.Link)
		}
	}
	return Guesses{Claimed: claimed, Sure: sure, Forced: forced}
}
