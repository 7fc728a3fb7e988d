// Package defense simulates defenses against website fingerprinting on recorded traces, and
// measures what they cost. Defend in package fingerprint measures what they buy.
//
// As its paper simulates it, a defense that delays a request does not delay the response, and
// padding delays nothing. On a [Link], both do.
package defense

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"github.com/telltale-privacy/telltale/internal/pack"
	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
)

// A Defense adds dummy cells to a visit, and may delay its real ones.
type Defense interface {
	// Defend returns what an observer would see of a trace with times. Padding marks the dummies.
	// Every cell of the trace is there, in its order within its direction, and none is early.
	// [Apply] calls it from several goroutines at once.
	// If the trace has packet sizes and the result has not one for each packet, Apply fills them in.
	Defend(t trace.Trace, rng *rand.Rand) trace.Trace
}

// These bound the memory that a constant rate of dummies takes.
const (
	longestVisit = time.Hour
	// mostFloodCells is for all visits together, beyond floodFactor times their own cells.
	mostFloodCells, floodFactor = 500_000_000, 20
)

var errFlood = fmt.Errorf("the defense met the cap of %s cells in all visits together, beyond %d times their own",
	prose.Number(mostFloodCells), floodFactor)

// Apply returns what an observer sees of each trace under a defense.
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
	if c, ok := d.(configured); ok && c.link != nil {
		o.Link, o.Latency = new(*c.link), result.Undefined()
	}
	return defended, o, nil
}

// apply defends the traces, and fills in costs unless it is nil.
func apply(ctx context.Context, d Defense, traces []trace.Trace, seed uint64, costs []cost) ([]trace.Trace, error) {
	defenseOf, err := prepare(ctx, d, traces)
	if err != nil {
		return nil, err
	}
	const chunk = 16
	defended, failures := make([]trace.Trace, len(traces)), make([]error, len(traces)/chunk+1)
	var flood atomic.Int64
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	err = parallel.Chunks(ctx, len(traces), chunk, func(from, to int) {
		seeds := rand.NewPCG(seed, uint64(from))
		rng := rand.New(rand.NewPCG(seeds.Uint64(), seeds.Uint64()))
		for i := from; i < to; i++ {
			before := traces[i].Unpack()
			after, err := defend(defenseOf(i), before, rng)
			if flood.Add(int64(max(0, after.seen.Len()-floodFactor*before.Len()))) > mostFloodCells {
				err = errFlood
			}
			if failures[from/chunk] = err; err != nil {
				stop()
				return
			}
			if costs != nil {
				costs[i] = costOf(before, after.sent, true)
				costs[i].runningOn = after.runningOn
			}
			if defended[i] = after.seen; pack.Is(traces[i]) {
				defended[i] = pack.Trace(after.seen)
			}
		}
	})
	if err := cmp.Or(cmp.Or(failures...), err); err != nil {
		return nil, err
	}
	return defended, nil
}

// prepare checks the traces, and returns the defense as it applies to each.
func prepare(ctx context.Context, d Defense, traces []trace.Trace) (func(i int) Defense, error) {
	for _, t := range traces {
		if !t.Timed() || t.Len() == 0 {
			return nil, errors.New("a defense needs cell times, and some traces have none; use a dataset that has them")
		}
		if t.Duration() > longestVisit {
			return nil, fmt.Errorf("a trace lasts %v, and at most an hour is simulated; cut the traces", t.Duration().Round(time.Second))
		}
	}
	c, _ := d.(configured)
	if c.link == nil || c.link.PacketsPerSecond > 0 {
		return func(int) Defense { return d }, nil
	}
	rates, err := peakRates(ctx, traces)
	return func(i int) Defense {
		own := c
		own.link = &Link{Delay: c.link.Delay, peak: rates[i]}
		return own
	}, err
}

// An outcome is a visit under a defense.
type outcome struct {
	sent, seen trace.Trace // all cells, and those that the observer sees
	runningOn  bool
}

func defend(d Defense, t trace.Trace, rng *rand.Rand) (outcome, error) {
	c, ours := d.(configured)
	if !ours {
		sent := d.Defend(t, rng)
		if len(sent.Sizes) != sent.Len() {
			sent = withSizes(sent.Unpack(), t, rng)
		}
		return outcome{sent: sent, seen: sent}, nil
	}
	sent, err := c.simulator.simulate(t, c.link, rng)
	if err != nil && !errors.Is(err, errRunningOn) {
		return outcome{}, err
	}
	sent = withSizes(sent, t, rng)
	o := outcome{sent, sent, err != nil}
	if s, ok := c.simulator.(splitter); ok {
		paths := s.paths(sent, rng)
		o.seen = paths[rng.IntN(len(paths))]
	}
	return o, nil
}

// A configured is a simulator whose settings have been checked.
type configured struct {
	kind, argument, file string
	simulator            simulator
	link                 *Link
}

func (c configured) Defend(t trace.Trace, rng *rand.Rand) trace.Trace {
	if t.Len() == 0 || !t.Timed() {
		return trace.Trace{}
	}
	o, _ := defend(c, t.Unpack(), rng)
	return o.seen
}

// String spells out all settings, as [Parse] reads them.
func (c configured) String() string {
	words := []string{c.kind}
	if c.argument != "" {
		words = append(words, c.argument)
	}
	for _, s := range c.simulator.settings() {
		words = append(words, s.String())
	}
	return strings.Join(words, ":")
}
