package sanitize

import (
	"fmt"
	"math"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/linkage"
)

const (
	// blockPeriods is the usual run of periods that goes to one side, choosing or confirming. Alternating weeks
	// gives both sides their share of holidays and busy times.
	blockPeriods = 7
	// enoughReturns is where choosing takes no more periods, since more would only cost time.
	enoughReturns = 1000
)

// A division sets the periods that remedies are chosen on apart from those that confirm the choice.
type division struct {
	choosing map[int64]bool // by index
	// narrowing is the width to expect of an interval on the periods for confirming, against one on those for choosing.
	narrowing float64
}

// divide deals blocks of periods to two sides in turn. The smaller side chooses, since the other's interval decides.
func divide(log *hostlog.Sessions) (division, error) {
	var periods []*hostlog.Period
	for period, err := range log.Periods {
		if err != nil {
			return division{}, err
		}
		periods = append(periods, period)
	}
	all := blocks(periods)
	var returns [2]int
	for i, block := range all {
		for j := range block[1:] {
			returns[i%2] += returnsBetween(block[j], block[j+1])
		}
	}
	if min(returns[0], returns[1]) == 0 {
		return division{}, fmt.Errorf("%w: a search takes two sessions in a row to choose a remedy, and two others to confirm it; "+
			"use a log of four days or more", linkage.ErrNoGroundTruth)
	}
	d, side, taken := division{choosing: map[int64]bool{}}, 0, 0
	if returns[1] < returns[0] {
		side = 1
	}
	for i := side; i < len(all); i += 2 {
		for j, p := range all[i] {
			if d.choosing[p.Index] = taken < enoughReturns; j > 0 && d.choosing[p.Index] {
				taken += returnsBetween(all[i][j-1], p)
			}
		}
	}
	d.narrowing = math.Sqrt(float64(taken) / float64(returns[1-side]))
	return d, nil
}

// returnsBetween counts the users of one period who are back in another, if that is the next.
func returnsBetween(before, after *hostlog.Period) (returns int) {
	if before.Index+1 != after.Index {
		return 0
	}
	waiting := map[uint32]int{}
	for _, s := range before.Sessions {
		waiting[s.User] = 1
	}
	for _, s := range after.Sessions {
		returns, waiting[s.User] = returns+waiting[s.User], 0
	}
	return returns
}

// blocks cuts periods into runs of about a week, or into halves if they are fewer than two weeks. The returns across
// a cut are lost to both sides, so each cut goes where they are fewest, such as on a weekend.
func blocks(periods []*hostlog.Period) (blocks [][]*hostlog.Period) {
	loss := func(cut int) int { return returnsBetween(periods[cut-1], periods[cut]) }
	for size := min(blockPeriods, max(len(periods)/2, 1)); len(periods) >= 2*size; {
		cut := size
		for other := size - size/2; other <= size+size/2 && size == blockPeriods; other++ {
			if loss(other) < loss(cut) {
				cut = other
			}
		}
		blocks, periods = append(blocks, periods[:cut]), periods[cut:]
	}
	return append(blocks, periods)
}
