// Package lab visits sites over a private Tor network, and records each visit at the exit and at the entry.
//
// [Run] starts four unpatched tor processes on loopback: a client, an entry, a middle relay that is also
// the directory authority, and an exit. They reach each other through taps, which count cells from the
// sizes of TLS records. The only traffic is that of the lab's own crawler, one visit at a time.
//
// The network belongs to a worker: a second copy of the calling program, which this package takes over
// before its main function runs. That lets it have a network namespace of its own on Linux, and lets it
// clean up even if the caller is killed.
package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
)

// MaxVisits is the most visits of one run, to all sites together.
const MaxVisits = 100_000

const maxDelay = time.Second // for Delay, and for Jitter

// A Config describes a run.
type Config struct {
	Sites  []Site
	Visits int    // to each site
	Seed   uint64 // fixes the generated sites and the order of visits, but not the network's timing
	// Delay is how long data takes over each of the path's three links, one way.
	// Each burst of data takes up to Jitter longer, at random.
	Delay, Jitter time.Duration
	// Browser loads pages with Chromium from PATH, in place of the built-in crawler.
	Browser bool
	// ExitSocket and EntrySocket, if set, are the paths of control sockets to make. They serve each visit
	// as a "650 GWF" event. Events wait for a subscriber, so one that comes late misses nothing.
	ExitSocket, EntrySocket string
	// TempDir is where the network keeps its keys and logs while it runs. Empty means the system's temporary folder.
	TempDir string
	// Progress, if set, is called after each visit, and with 0 done once the network is up.
	Progress func(done, total int)
}

// A Recording is the outcome of a run. Its two datasets hold the same visits, in the same order.
type Recording struct {
	Exit, Entry trace.Dataset
	// Warnings say what was left out, and why.
	Warnings []string

	hints   []result.Hint
	config  Config
	network networkReady
	retried []string // why, for each visit that succeeded at last
	failed  []string // why, for each visit that was left out
}

// Run starts a network, makes the visits and stops the network. However it ends, it leaves no process
// and no file. A visit that keeps failing is left out, with a warning.
func Run(ctx context.Context, c Config) (*Recording, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	r := &Recording{config: c}
	order, err := r.plan()
	if err != nil {
		return nil, err
	}
	sockets, err := openSockets(c.ExitSocket, c.EntrySocket)
	if err != nil {
		return nil, err
	}
	defer sockets.close()

	err = supervise(ctx, c.TempDir, order, func(n news) {
		switch {
		case n.Ready != nil:
			r.network = *n.Ready
		case len(n.Failures) == attempts:
			r.failed = append(r.failed, n.why())
		default:
			if len(n.Failures) > 0 {
				r.retried = append(r.retried, n.why())
			}
			r.Exit.Traces = append(r.Exit.Traces, n.Exit)
			r.Entry.Traces = append(r.Entry.Traces, n.Entry)
			sockets.publish(ctx, n.Exit, n.Entry)
		}
		if c.Progress != nil {
			c.Progress(len(r.Exit.Traces)+len(r.failed), len(order.Visits))
		}
	})
	if err != nil {
		return nil, err
	}
	r.warnAbout(r.failed, "left out %s that failed at every attempt")
	r.warnAbout(r.retried, "had to retry %s")
	for _, warning := range sockets.finish(ctx) {
		r.warn(hint.AttachMonitor{}, warning)
	}
	return r, nil
}

// Check returns an error if the Config is out of range. It looks at no file.
func (c Config) Check() error {
	switch {
	case len(c.Sites) == 0 || c.Visits < 1:
		return errors.New("there is nothing to visit; ask for at least one site and one visit")
	case c.Visits > MaxVisits/len(c.Sites):
		return fmt.Errorf("%d visits to each of %d sites are too many; the limit is %d in all", c.Visits, len(c.Sites), MaxVisits)
	case min(c.Delay, c.Jitter) < 0 || max(c.Delay, c.Jitter) > maxDelay:
		return fmt.Errorf("delay and jitter must lie between 0 and %s, not %s and %s", maxDelay, c.Delay, c.Jitter)
	}
	return checkNames(c.Sites)
}

// plan finds the programs and pages that the run needs, so that a mistake shows before the network starts.
func (r *Recording) plan() (order workOrder, err error) {
	c := r.config
	order = workOrder{Seed: c.Seed, Latency: latency{c.Delay, c.Jitter}}
	pages := make([][]string, len(c.Sites))
	for i, site := range c.Sites {
		if pages[i], err = site.pages(); err != nil {
			return order, err
		}
		if site.Dir != "" && len(pages[i]) > c.Visits {
			r.warn(hint.MoreVisits{}, fmt.Sprintf("only %d of the %d pages of %s were visited", c.Visits, len(pages[i]), site.Name))
		}
	}
	order.Visits = schedule(c.Sites, pages, c.Visits, c.Seed)
	r.Warnings = append(r.Warnings, outsideWarnings(order.Visits)...)
	order.Programs, err = findPrograms(c.Browser)
	return order, err
}

func (r *Recording) warn(next any, warning string) {
	r.Warnings, r.hints = append(r.Warnings, warning), append(r.hints, result.Hint{Warning: warning, Value: next})
}

// warnAbout adds one warning for visits that went wrong, with the first few reasons.
func (r *Recording) warnAbout(reasons []string, format string) {
	if len(reasons) == 0 {
		return
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(reasons)))
	examples := strings.Join(distinct[:min(len(distinct), 3)], "; ")
	r.Warnings = append(r.Warnings, fmt.Sprintf(format+" (%s)", prose.Count(len(reasons), "visit"), examples))
}

// Annotate adds the run's settings, counts and warnings to a result that was computed from its traces.
func (r *Recording) Annotate(res *result.Result) {
	res.Metrics = append(res.Metrics,
		metric.LabRecorded.Exactly(len(r.Exit.Traces)), metric.LabRetried.Exactly(len(r.retried)), metric.LabFailed.Exactly(len(r.failed)))

	names := make([]string, len(r.config.Sites))
	for i, site := range r.config.Sites {
		names[i] = site.Name
	}
	res.Set("sites", names)
	res.Set("visits", r.config.Visits)
	res.Set("delay", r.config.Delay.String())
	res.Set("jitter", r.config.Jitter.String())
	res.Set("browser", r.config.Browser)
	res.Set("tor", r.network.TorVersion)
	res.Set("network_namespace", r.network.Isolated)

	res.Warnings, res.Hints = append(res.Warnings, r.Warnings...), append(res.Hints, r.hints...)
	res.Warnf("lab traffic flatters the attacker: it comes from one client, on a quiet network, visiting nothing but these sites")
}
