package attack

import (
	"math"
	"slices"
)

const (
	// runnersUp is how many of a session's prospects, after its best, show what luck can reach.
	runnersUp = 5
	// leastSpread keeps a field of near ties from making a tiny lead look huge.
	leastSpread = 0.1
	// caution is the exponent that turns a p-value into a likelihood ratio (Vovk and Wang, 2021).
	caution = 0.35
)

// A field holds a session's highest log ratios, the highest first.
type field struct {
	top  [1 + runnersUp]float64
	size int
}

func (f *field) add(logRatio float64) {
	i := min(f.size, len(f.top)-1)
	if f.size == len(f.top) && logRatio <= f.top[i] {
		return
	}
	for ; i > 0 && f.top[i-1] < logRatio; i-- {
		f.top[i] = f.top[i-1]
	}
	f.top[i], f.size = logRatio, min(f.size+1, len(f.top))
}

func (f *field) isLedBy(logRatio float64) bool {
	return logRatio == f.top[0] && (f.size == 1 || logRatio > f.top[1])
}

// gaps adds up the gaps between the runners-up. In an exponential tail, the gap below rank k averages its spread over k.
func (f *field) gaps() (sum, count float64) {
	for rank := 2; rank < f.size; rank++ {
		sum, count = sum+float64(rank)*(f.top[rank-1]-f.top[rank]), count+1
	}
	return sum, count
}

// recalibrate makes up for a model that ranks well but doubts every link, as it does on a log unlike any that it was
// fitted on. A prospect that leads on both sides earns at least the ratio that its lead alone justifies. If most such
// leaders need raising, all prospects are raised with them.
func recalibrate(prospects []prospect, profiles, samples int) {
	leaders := standouts(prospects, profiles, samples)
	if len(leaders) == 0 {
		return
	}
	var raises []float64
	for i, ratio := range leaders {
		raises = append(raises, ratio/prospects[i].ratio)
	}
	slices.Sort(raises)
	raise := max(raises[len(raises)/2], 1)
	for i := range prospects {
		prospects[i].ratio *= raise
	}
	for i, ratio := range leaders {
		prospects[i].ratio = max(prospects[i].ratio, ratio)
	}
}

// standouts returns, by position, a ratio for each prospect that leads on both sides. It needs no more than the
// ranking: it extends the tail of the runners-up to find how likely a stranger is to lead so far.
func standouts(prospects []prospect, profiles, samples int) map[int]float64 {
	fields := [2][]field{make([]field, profiles), make([]field, samples)}
	logRatios := make([]float64, len(prospects))
	for i, p := range prospects {
		logRatios[i] = math.Log(p.ratio)
		fields[earlier][p.Profile].add(logRatios[i])
		fields[later][p.Sample].add(logRatios[i])
	}
	var allGaps, allCount float64
	for _, f := range slices.Concat(fields[:]...) {
		sum, count := f.gaps()
		allGaps, allCount = allGaps+sum, allCount+count
	}
	logChance := func(f *field, crowd int) float64 {
		sum, count := f.gaps()
		spread := max((sum+runnersUp*allGaps/allCount)/(count+runnersUp), leastSpread)
		return math.Log(float64(f.size)/float64(crowd)) - (f.top[0]-f.top[f.size-1])/spread
	}
	leaders := map[int]float64{}
	for i, p := range prospects {
		if a, b := &fields[earlier][p.Profile], &fields[later][p.Sample]; allCount > 0 && a.isLedBy(logRatios[i]) && b.isLedBy(logRatios[i]) {
			leaders[i] = caution * math.Exp(min((caution-1)*(logChance(a, samples)+logChance(b, profiles))/2, 30))
		}
	}
	return leaders
}
