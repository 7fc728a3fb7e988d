package forest

import "math"

//go:generate go run -C ../../../internal/asm ./forest -out ../../trace/internal/forest/avx2_amd64.s -stubs ../../trace/internal/forest/avx2_amd64.go -pkg forest

// lanes is how many features are tried at once.
const lanes = 16

// The assembly knows the layout of these types.
type (
	// ranks has one for each lane.
	ranks = [lanes]uint16
	// An item is a row of the table in a tree's sample.
	item = struct{ row, class, weight int32 }
	// A run is the consecutive items of one class.
	run = struct {
		items  int32
		weight float32
	}
	// splits has the best split of each lane so far. It sends the ranks up to its limit to the left. Purity is the sum of the
	// squared class weights over the weight, for both sides: the highest has the lowest Gini impurity, and 0 is no split.
	splits = struct {
		purities [lanes]float32
		limits   [lanes]int32
	}
)

// boundsGo finds the lowest and the highest ranks of the items.
func boundsGo(low, high *ranks, rows []ranks, items []item) {
	for lane := range lanes {
		least, most := uint16(math.MaxUint16), uint16(0)
		for _, it := range items {
			least, most = min(least, rows[it.row][lane]), max(most, rows[it.row][lane])
		}
		low[lane], high[lane] = least, most
	}
}

// purestGo tries each of the limits in each lane, and keeps the splits that are purer than the best.
func purestGo(best *splits, rows []ranks, items []item, runs []run, limits []ranks) {
	for l := range limits {
		var weight float32
		var weightRight, squaresLeft, squaresRight [lanes]float32
		rest := items
		for _, r := range runs {
			for lane, right := range weighRight(rows, rest[:r.items], &limits[l]) {
				left := r.weight - float32(right)
				weightRight[lane] += float32(right)
				squaresLeft[lane] += float32(left * left) // a conversion keeps the compiler from fusing, which rounds otherwise
				squaresRight[lane] += float32(float32(right) * float32(right))
			}
			rest, weight = rest[r.items:], weight+r.weight
		}
		for lane, right := range weightRight { // an empty side gives NaN, which is never greater
			if purity := squaresLeft[lane]/(weight-right) + squaresRight[lane]/right; purity > best.purities[lane] {
				best.purities[lane], best.limits[lane] = purity, int32(limits[l][lane])
			}
		}
	}
}

// weighRight returns the weight of the items that are above the limit.
func weighRight(rows []ranks, items []item, limit *ranks) (weights [lanes]int32) {
	for _, it := range items {
		for lane, rank := range &rows[it.row] {
			weights[lane] += (int32(limit[lane]) - int32(rank)) >> 31 & it.weight
		}
	}
	return weights
}
