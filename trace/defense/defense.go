// Package defense simulates defenses against website fingerprinting on recorded traces, and
// measures what they cost. Defend in package fingerprint measures what they buy.
//
// As its paper simulates it, a defense that delays a request does not delay the response, and
// padding delays nothing. On a [Link], both do.
package defense

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/trace"
)

// A Defense adds dummy cells to a visit, and may delay its real ones.
type Defense interface {
	// Defend returns what an observer would see of a trace with times. Padding marks the dummies.
	// Every cell of the trace is there, in its order within its direction, and none is early.
	// [Apply] calls it from several goroutines at once, and never with a packed trace.
	Defend(t trace.Trace, rng *rand.Rand) trace.Trace
}

// longestVisit bounds the memory that a constant rate of dummies takes.
const longestVisit = time.Hour

// Apply returns what an observer sees of each trace under a defense, packed if its original is packed.
// The same traces and seed give the same result.
func Apply(ctx context.Context, d Defense, traces []trace.Trace, seed uint64) ([]trace.Trace, error) {
	return apply(ctx, d, traces, seed, nil)
}

// Run is [Apply], and measures the overhead as well. Unlike [Measure], it counts the cells that
// take another path than the observer's.
func Run(ctx context.Context, d Defense, traces []trace.Trace, seed uint64) ([]trace.Trace, Overhead, error) {
	costs := make([]cost, len(traces))
	defended, err := apply(ctx, d, traces, seed, costs)
	if err != nil {
		return nil, Overhead{}, err
	}
	o := sum(traces, costs, seed)
	o.Link = linkOf(d)
	return defended, o, nil
}

// apply defends the traces, and fills in costs unless it is nil.
func apply(ctx context.Context, d Defense, traces []trace.Trace, seed uint64, costs []cost) ([]trace.Trace, error) {
	for _, t := range traces {
		if !t.Timed() || t.Len() == 0 {
			return nil, errors.New("a defense needs cell times, and some traces have none; use a dataset that has them")
		}
		if t.Duration() > longestVisit {
			return nil, fmt.Errorf("a trace lasts %v, and at most an hour is simulated; cut the traces", t.Duration().Round(time.Second))
		}
	}
	defended := make([]trace.Trace, len(traces))
	err := parallel.Chunks(ctx, len(traces), 16, func(from, to int) {
		seeds := rand.NewPCG(seed, uint64(from))
		rng := rand.New(rand.NewPCG(seeds.Uint64(), seeds.Uint64()))
		for i := from; i < to; i++ {
			before := traces[i].Unpack()
			if defended[i] = d.Defend(before, rng); costs != nil {
				costs[i] = costOf(before, defended[i], true)
			}
			if traces[i].Packed() {
				defended[i] = defended[i].Pack()
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return defended, nil
}

// A cell is one that a defense sends.
type cell struct {
	at        time.Duration
	direction int8
	dummy     bool
}

func cellsOf(t trace.Trace) []cell {
	cells := make([]cell, len(t.Directions))
	for i, direction := range t.Directions {
		cells[i] = cell{at: t.Times[i], direction: direction}
	}
	return cells
}

// timesOf returns the times of the cells that go one way.
func timesOf(t trace.Trace, direction int8) []time.Duration {
	times := make([]time.Duration, 0, len(t.Times))
	for i, d := range t.Directions {
		if d == direction {
			times = append(times, t.Times[i])
		}
	}
	return times
}

// merge interleaves two series of cells by time. Each keeps its order, and the first wins a tie.
func merge(first, second []cell) []cell {
	merged := make([]cell, 0, len(first)+len(second))
	for _, c := range first {
		for len(second) > 0 && second[0].at < c.at {
			merged, second = append(merged, second[0]), second[1:]
		}
		merged = append(merged, c)
	}
	return append(merged, second...)
}

// withCells returns the same visit with other cells.
func withCells(t trace.Trace, cells []cell) trace.Trace {
	t.Directions, t.Times, t.Padding = make([]int8, len(cells)), make([]time.Duration, len(cells)), make([]bool, len(cells))
	for i, c := range cells {
		t.Directions[i], t.Times[i], t.Padding[i] = c.direction, c.at, c.dummy
	}
	return t
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
