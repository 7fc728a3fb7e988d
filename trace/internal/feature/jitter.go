package feature

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/telltale-privacy/telltale/trace"
)

// Jitter returns what another visit to the same page might look like: requests come a few cells sooner or later,
// some cells are missing or doubled, and the network is faster or slower.
func Jitter(t trace.Trace, rng *rand.Rand) trace.Trace {
	t = t.Unpack()
	order := make([]int, t.Len())
	for i := range order {
		order[i] = i
	}
	for i, direction := range t.Directions {
		if direction == trace.Outgoing {
			j := min(max(i+int(4*rng.NormFloat64()), 0), len(order)-1)
			order[i], order[j] = order[j], order[i]
		}
	}
	var varied trace.Trace
	var at time.Duration
	pace := math.Exp(0.3 * rng.NormFloat64())
	for i, cell := range order {
		if t.Times != nil && i > 0 && t.Times[i] > t.Times[i-1] {
			at += time.Duration(float64(t.Times[i]-t.Times[i-1]) * pace * (0.3 + 1.4*rng.Float64()))
		}
		copies, chance := 1, 0.025+0.015*float64(t.Directions[cell])
		if draw := rng.Float64(); i > 0 && draw < 2*chance {
			copies = 2 * int(draw/chance)
		}
		for range copies {
			varied.Directions, varied.Times = append(varied.Directions, t.Directions[cell]), append(varied.Times, at)
			if t.Sizes != nil {
				varied.Sizes = append(varied.Sizes, t.Sizes[cell])
			}
		}
	}
	if t.Times == nil {
		varied.Times = nil
	}
	return varied
}
