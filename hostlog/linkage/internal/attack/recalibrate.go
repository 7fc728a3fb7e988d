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
	// mostEarned bounds the log ratio that a lead earns. Without room above it, a raise would push leaders and
	// runners-up alike to maxLogRatio, where they tie.
	mostEarned = maxLogRatio / 2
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

// logChance extends the tail of the runners-up, to find how likely one stranger of a crowd is to reach the leader.
// A field has few gaps, so they are mixed with the spread of all fields.
func (f *field) logChance(spreadOfAll float64, crowd int) float64 {
	sum, count := f.gaps()
	spread := (sum + runnersUp*spreadOfAll) / (count + runnersUp)
	return math.Log(float64(f.size)/float64(crowd)) - (f.top[0]-f.top[f.size-1])/spread
}

// recalibrate makes up for a model that ranks well but doubts every link, as it does on a log unlike any that it was
// fitted on. It relies on the ranking alone, and leaves the ratios of a familiar log much as they are.
//
// A prospect that leads on both sides earns at least the ratio that its lead justifies. If most such leaders need
// raising, all prospects are raised with them.
func (m *matching) recalibrate() {
	fields := make([]field, m.profiles+m.samples)
	byProfile, bySample := fields[:m.profiles], fields[m.profiles:]
	for i := range m.prospects {
		p := &m.prospects[i]
		byProfile[p.profile].add(p.logRatio)
		bySample[p.sample].add(p.logRatio)
	}
	var gaps, count float64
	for i := range fields {
		sum, n := fields[i].gaps()
		gaps, count = gaps+sum, count+n
	}
	if count == 0 {
		return
	}
	spread := max(gaps/count, leastSpread)
	var leaders []*prospect
	var earned, shortfalls []float64
	for i := range m.prospects {
		p := &m.prospects[i]
		if a, b := &byProfile[p.profile], &bySample[p.sample]; a.isLedBy(p.logRatio) && b.isLedBy(p.logRatio) {
			logChance := (a.logChance(spread, m.samples) + b.logChance(spread, m.profiles)) / 2
			least := min(math.Log(caution)+(caution-1)*logChance, mostEarned)
			leaders, earned, shortfalls = append(leaders, p), append(earned, least), append(shortfalls, least-p.logRatio)
		}
	}
	if len(leaders) == 0 {
		return
	}
	slices.Sort(shortfalls)
	raise := max(shortfalls[len(shortfalls)/2], 0)
	for i := range m.prospects {
		m.prospects[i].logRatio = atMost(m.prospects[i].logRatio+raise, maxLogRatio)
	}
	for i, p := range leaders {
		p.logRatio = max(p.logRatio, earned[i])
	}
}
