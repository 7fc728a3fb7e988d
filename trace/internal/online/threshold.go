package online

import "math"

// The distances of guesses, from 0 to 2, fall in a fixed number of bins, so that a stream of any length takes
// constant memory. The bins are equal in the fourth root of the distance, which keeps them fine for
// attacks whose distances all lie near 0.
const (
	bins      = 4096
	noSiteBin = bins // for a trace that came before any site was known
	blockBins = 64
)

func binOf(distance float64) int {
	if !(distance < 2) {
		return bins - 1
	}
	return min(int(bins*math.Sqrt(math.Sqrt(max(distance, 0)/2))), bins-1)
}

// distanceAt returns the least distance that falls in a bin.
func distanceAt(bin int) float64 { return 2 * math.Pow(float64(bin)/bins, 4) }

// claims counts the traces for which a threshold would name a site.
type claims struct{ all, right float64 }

func (c claims) plus(d claims) claims { return claims{c.all + d.all, c.right + d.right} }

// f1 returns the harmonic mean of generalized precision and recall.
func (c claims) f1(monitored float64) float64 { return 2 * c.right / (c.all + monitored) }

// A tuner finds the threshold that would have had the best generalized F1 on the traces so far.
type tuner struct {
	bins      [bins]claims
	blocks    [bins / blockBins]claims // sums of bins
	monitored float64
}

func (t *tuner) add(bin int, monitored, right bool) {
	if monitored {
		t.monitored++
	}
	if bin == noSiteBin {
		return
	}
	c := claims{all: 1}
	if right {
		c.right = 1
	}
	t.bins[bin] = t.bins[bin].plus(c)
	t.blocks[bin/blockBins] = t.blocks[bin/blockBins].plus(c)
}

// threshold returns how many bins, from the first, count as near enough to name a site.
// Of several that are equally good, it takes the one midway between the traces on either side.
func (t *tuner) threshold() int {
	least := t.leastOfBest()
	for next := least; next < bins; next++ {
		if t.bins[next].all > 0 {
			return (least + next) / 2
		}
	}
	return bins
}

// leastOfBest runs once for each trace, so it opens only the blocks that could hold the best threshold.
func (t *tuner) leastOfBest() int {
	var sum claims
	var attainable float64
	for _, block := range t.blocks {
		if sum = sum.plus(block); block.right > 0 {
			attainable = max(attainable, sum.f1(t.monitored))
		}
	}

	threshold, best, before := 0, 0.0, claims{}
	for b, block := range t.blocks {
		ifRightCameFirst := before.plus(claims{block.right, block.right})
		if block.right > 0 && ifRightCameFirst.f1(t.monitored) >= attainable {
			sum = before
			for bin := b * blockBins; bin < (b+1)*blockBins; bin++ {
				sum = sum.plus(t.bins[bin])
				if f1 := sum.f1(t.monitored); f1 > best {
					threshold, best = bin+1, f1
				}
			}
		}
		before = before.plus(block)
	}
	return threshold
}
