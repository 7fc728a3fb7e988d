package cosine

import (
	"slices"

	"github.com/telltale-privacy/telltale/internal/vec"
)

// A shortlist holds a session's most similar rows, the highest first. Places that are left over score 0.
type shortlist [24]candidate

type candidate struct {
	row   int32
	score float32
}

func (l *shortlist) fill(scores []float32) {
	const last = len(l) - 1
	for row := vec.NextAbove(scores, 0, 0); row < len(scores); row = vec.NextAbove(scores, row+1, l[last].score) {
		place := last
		for ; place > 0 && l[place-1].score < scores[row]; place-- {
			l[place] = l[place-1]
		}
		l[place] = candidate{int32(row), scores[row]}
	}
}

// assign matches lists with rows one to one, for nearly the highest sum of scores, by auction (Bertsekas, 1988). It returns
// the place of each list's match, or -1. Going without is worth a list's last score, which no row outside it exceeds.
func assign(lists []shortlist, rows int) []int {
	const steps = 200 // a bid rises by at least this part of its list's range, which bounds the rounds
	prices, owners := make([]float64, rows), slices.Repeat([]int{-1}, rows)
	choices := slices.Repeat([]int{-1}, len(lists))
	for next := range lists {
		for bidder := next; bidder >= 0; {
			l := &lists[bidder]
			floor := float64(l[len(l)-1].score)
			choice, best, second := -1, floor, floor
			for place, c := range l {
				if value := float64(c.score) - prices[c.row]; value > best {
					choice, best, second = place, value, best
				} else if value > second {
					second = value
				}
			}
			if choices[bidder] = choice; choice < 0 {
				break
			}
			row := l[choice].row
			prices[row] += best - second + (float64(l[0].score)-floor)/steps
			bidder, owners[row] = owners[row], bidder
		}
	}
	return choices
}
