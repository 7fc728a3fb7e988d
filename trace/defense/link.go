package defense

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/defense/internal/link"
)

// DefaultDelay is the link's delay for a defense that cannot run without a link, and is given none.
const DefaultDelay = 50 * time.Millisecond

const (
	longestDelay         = 10 * time.Second
	mostPacketsPerSecond = 1_000_000_000
	// leastDefaultRate carries Tamaraw at its fastest, so that a page loads however sparse the traces are.
	leastDefaultRate = 1200
)

// A Link joins the client to the proxy, as in Maybenot's simulator. On it, a cell that is held up
// delays the cells that follow, and padding competes with real cells.
type Link struct {
	// Delay is one way.
	Delay time.Duration
	// PacketsPerSecond is what each direction carries without delay. With 0, it is the rate of each trace's
	// busiest tenth of a second, as in Maybenot, but at least the median of that rate over the traces.
	// For a defense other than Maybenot's, it is then also at least 1,200.
	PacketsPerSecond int

	peak int // the default for the trace at hand, if it is known
}

// Carry returns d as it runs on the link. It takes the defenses of [Parse] and [ParseList].
func (l Link) Carry(d Defense) (Defense, error) {
	switch {
	case l.Delay < 0 || l.Delay > longestDelay:
		return nil, fmt.Errorf("a link's delay is from 0s to %v, not %v", longestDelay, l.Delay)
	case l.PacketsPerSecond < 0 || l.PacketsPerSecond > mostPacketsPerSecond:
		return nil, fmt.Errorf("a link carries from 1 to a billion packets a second, not %d", l.PacketsPerSecond)
	}
	c, ok := d.(configured)
	if !ok {
		return nil, fmt.Errorf("a defense of type %T cannot run on a link", d)
	}
	c.link = &l
	return c, nil
}

func (l Link) String() string {
	if l.PacketsPerSecond == 0 {
		return fmt.Sprintf("a link with a delay of %v and the traces' own peak rates", l.Delay)
	}
	return fmt.Sprintf("a link with a delay of %v and %d packets a second", l.Delay, l.PacketsPerSecond)
}

// peakRates returns each trace's bottleneck on a link that names none. The peak rate of a page of a few cells says
// nothing of the link, and under most defenses the page would never load at that rate. So none is below the median.
func peakRates(ctx context.Context, traces []trace.Trace) ([]int, error) {
	rates := make([]int, len(traces))
	err := parallel.Chunks(ctx, len(traces), 64, func(from, to int) {
		for i := from; i < to; i++ {
			rates[i] = link.PeakRate(traces[i].Unpack())
		}
	})
	sorted := slices.Sorted(slices.Values(rates))
	for i, rate := range rates {
		rates[i] = max(rate, sorted[(len(sorted)-1)/2])
	}
	return rates, err
}

// run replays a visit between two agents, until their timers stop. A nil link is ideal: it has no delay
// and no bottleneck, and holding a cell up delays no other.
func (l *Link) run(t trace.Trace, client, server link.Agent) (trace.Trace, error) {
	t, _, err := link.Run(t, l.config(t, client, server, link.Never))
	return t, err
}

// runUntilLoaded is run for agents that need not stop. It drops the dummies after the last real cell.
func (l *Link) runUntilLoaded(t trace.Trace, client, server link.Agent) (trace.Trace, error) {
	t, _, err := link.Run(t, l.config(t, client, server, 0))
	n := len(t.Padding)
	for n > 0 && t.Padding[n-1] {
		n--
	}
	t.Directions, t.Times, t.Padding = t.Directions[:n], t.Times[:n], t.Padding[:n]
	return t, err
}

func (l *Link) config(t trace.Trace, client, server link.Agent, tail time.Duration) link.Config {
	if l == nil {
		return link.Config{Client: client, Server: server, Tail: tail, Ideal: true}
	}
	return link.Config{Client: client, Server: server, Tail: tail, Delay: l.Delay, PacketsPerSecond: l.rate(t, leastDefaultRate)}
}

// rate returns the bottleneck for a trace. Unless the link names one, it is no lower than least.
func (l *Link) rate(t trace.Trace, least int) int {
	switch {
	case l.PacketsPerSecond > 0:
		return l.PacketsPerSecond
	case l.peak > 0:
		return max(l.peak, least)
	}
	return max(link.PeakRate(t), least)
}

// An agent that holds its side's cells sends with these flags.
var (
	realOrDummy = link.Flags{Bypass: true, Replace: true}
	dummyOnly   = link.Flags{Bypass: true}
)
