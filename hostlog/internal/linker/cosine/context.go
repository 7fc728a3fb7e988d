package cosine

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog/internal/linker"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/sparse"
	"github.com/telltale-privacy/telltale/internal/vec"
)

const (
	// The context of two periods is about contextPeriods of the nearest others, with up to contextSize sessions. Beyond
	// largestSide sessions in one of the two there is none, which bounds the work.
	contextPeriods, contextSize, largestSide = 12, 1500, 750
	// A cosine that is higher by temperature makes a match e times as likely.
	temperature = 0.1
	// A session's hours count hoursWeight as much as its hosts.
	slots, hoursWeight = 24, 0.1
)

// contextOf returns the periods of a window that lie nearest to those of two sides.
func contextOf(window []linker.Period, sides [2][]*linker.Session) (periods [][]*linker.Session) {
	if max(len(sides[0]), len(sides[1])) > largestSide {
		return nil
	}
	position := func(side int) int {
		return slices.IndexFunc(window, func(p linker.Period) bool { return slices.Contains(p.Sessions, sides[side][0]) })
	}
	earlier, later, room := position(0), position(1), contextSize
	for distance := 1; distance < len(window) && len(periods) < contextPeriods; distance++ {
		for _, i := range []int{earlier - distance, later + distance} {
			if i >= 0 && i < len(window) && len(window[i].Sessions) <= room {
				periods, room = append(periods, window[i].Sessions), room-len(window[i].Sessions)
			}
		}
	}
	return periods
}

// appendHours appends the roots of a session's requests in each slot, as words from first on.
func appendHours(terms []sparse.Term, s *linker.Session, first uint32) []sparse.Term {
	var requests [slots]int
	for _, v := range s.Visits {
		for rest := v.Slots; rest != 0; rest &= rest - 1 {
			requests[bits.TrailingZeros32(rest)] += int(v.Count) / bits.OnesCount32(v.Slots)
		}
	}
	return appendRoots(terms, requests[:], first, hoursWeight)
}

// appendRoots appends the roots of some values as words from first on. Their squared length is part of a whole vector's.
func appendRoots[T int | float32](terms []sparse.Term, values []T, first uint32, part float64) []sparse.Term {
	sum := 0.0
	for _, v := range values {
		sum += float64(v)
	}
	for i, v := range values {
		if v > 0 {
			terms = append(terms, sparse.Term{Word: first + uint32(i), Weight: math.Round(vectorLength * math.Sqrt(part*float64(v)/sum))})
		}
	}
	return terms
}

// matches returns, for each session of two sides, the chance that it and each session of the context pick one another.
// Two sessions that pick the same ones are alike, even if they share no host.
func (m *matcher) matches(ctx context.Context, sides [2][]*linker.Session, periods [][]*linker.Session) ([2][][]float32, error) {
	others, own := slices.Concat(periods...), slices.Concat(sides[0], sides[1])
	odds, sample := make([][]float32, len(own)), make([]float32, 0, 8*len(own))
	err := compare(ctx, len(others), len(own), m.words(),
		func(terms []sparse.Term, i int) []sparse.Term { return m.vector(terms, others[i]) },
		func(terms []sparse.Term, i int) []sparse.Term { return m.vector(terms, own[i]) },
		func(i int, scores []float32) {
			odds[i] = make([]float32, len(scores))
			for j, score := range scores {
				odds[i][j] = vec.Exp(score / (temperature * vectorLength * vectorLength))
			}
		})
	if err != nil {
		return [2][][]float32{}, err
	}
	for i := range cap(sample) {
		sample = append(sample, odds[i%len(own)][m.random.IntN(len(others))])
	}
	slices.Sort(sample)
	nobody := sample[len(sample)*9/10] // the odds of picking no session of a period
	bySide := [2][][]float32{odds[:len(sides[0])], odds[len(sides[0]):]}
	for _, side := range bySide {
		toChances(side, periods, nobody)
	}
	return bySide, nil
}

// toChances turns the odds between a side's sessions and those of some periods into the chances that both pick the other.
func toChances(odds [][]float32, periods [][]*linker.Session, nobody float32) {
	byOther := slices.Repeat([]float32{nobody}, len(odds[0]))
	for _, row := range odds {
		vec.AddScaled(byOther, 1, row)
	}
	for _, row := range odds {
		from := 0
		for _, period := range periods {
			part, total := row[from:][:len(period)], nobody
			for _, x := range part {
				total += x
			}
			for j, x := range part {
				part[j] = x / total * x / byOther[from+j]
			}
			from += len(period)
		}
	}
}
