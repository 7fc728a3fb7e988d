package grouped

import (
	"math"
	"slices"
)

// DroppedByRank marks the hosts that go if only the most popular share keepTop stays and the share skipTop is removed.
// A share of 0 drops nothing. Shares are of the hosts that have requests, rounded up. Hosts that tie with the last of a
// share belong to it, so that a name never decides.
func DroppedByRank(requestsByHost []int, keepTop, skipTop float64) []bool {
	dropped := make([]bool, len(requestsByHost))
	counts := slices.DeleteFunc(slices.Clone(requestsByHost), func(n int) bool { return n == 0 })
	if len(counts) == 0 || keepTop == 0 && skipTop == 0 {
		return dropped
	}
	slices.Sort(counts)
	fewest := func(share float64) int {
		return counts[len(counts)-max(int(math.Ceil(share*float64(len(counts))-1e-9)), 1)]
	}
	keepFrom, skipFrom := fewest(keepTop), fewest(skipTop)
	for host, n := range requestsByHost {
		dropped[host] = keepTop > 0 && n < keepFrom || skipTop > 0 && n >= skipFrom
	}
	return dropped
}
