// Package monitor runs the online protocol of package fingerprint on the circuits that a measuring Tor
// relay reports on its control socket, as "650 GWF" events.
//
// It keeps nothing and writes no file. Each domain becomes a pseudonym as soon as it is parsed, under a key
// that lives and ends in memory. At an entry it looks only at circuits that opted in. No option changes that.
package monitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/telltale-privacy/telltale/internal/pseudonym"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/fingerprint"
)

// Config says what to listen to, and how to score it.
type Config struct {
	// Exit and Entry are the paths of UNIX control sockets. Entry may be empty.
	Exit, Entry string
	// Wait is how long to try for each socket's first connection. After that one, it tries for ever.
	Wait time.Duration

	// Cut, if above zero, drops the cells that come later than this after a circuit's first.
	Cut time.Duration

	// Options are those of a file audit, but for Pseudonym, which is not used. The attack must be one that keeps sums.
	Options fingerprint.Options
	// Batch is how many traces the figures move by. The default is fingerprint.DefaultBatch.
	Batch int
	// OptInCrawl takes the circuits that opted in at the exit for the attacker's own crawl:
	// the attacker learns them, and they are not scored.
	OptInCrawl bool
	Training   fingerprint.Training

	// Report, if set, gets the figures so far after each batch, unless the next batch is already waiting.
	Report func(*result.Result)
	// Notice, if set, is told of connections that are made and lost. Calls may be concurrent.
	Notice func(message string)
}

// Check reports the first setting that is missing or out of range.
func (c Config) Check() error {
	if c.Exit == "" {
		return errors.New("name the exit relay's control socket")
	}
	if c.Exit == c.Entry {
		return errors.New("the exit and the entry need different sockets")
	}
	if c.Cut < 0 {
		return errors.New("the cut cannot be negative; give a time such as 60s")
	}
	return c.live().Check(c.Options)
}

func (c Config) live() fingerprint.Live {
	return fingerprint.Live{Batch: c.Batch, Crawls: c.OptInCrawl, Training: c.Training}
}

// Run scores the relays' circuits until ctx ends. It then finishes the traces in hand, and returns the result.
// It turns off core dumps for the whole process, for good.
func Run(ctx context.Context, config Config) (*result.Result, error) {
	return run(ctx, config, newQueue(queueBytes))
}

func run(ctx context.Context, config Config, q *queue) (*result.Result, error) {
	if err := config.Check(); err != nil {
		return nil, err
	}
	if err := forbidCoreDumps(); err != nil {
		return nil, fmt.Errorf("cannot turn off core dumps: %w", err)
	}
	in := &intake{key: pseudonym.NewKey(), optInCrawl: config.OptInCrawl, cut: config.Cut, queue: q}
	live := config.live()
	if config.Report != nil {
		live.OnBatch = func(report func() *result.Result) {
			if q.len() < cmp.Or(config.Batch, fingerprint.DefaultBatch) {
				config.Report(in.annotate(report(), config))
			}
		}
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	readers, ctx := errgroup.WithContext(ctx)
	for _, r := range config.relays(in) {
		readers.Go(func() error { return r.listen(ctx) })
	}
	go func() {
		_ = readers.Wait() // its error is returned below
		q.close()
	}()
	r, err := fingerprint.Follow(ctx, q.all, in.disguise(config.Options), live)
	stop()
	if err := cmp.Or(readers.Wait(), err); err != nil {
		return nil, err
	}
	return in.annotate(r, config), nil
}

func (c Config) relays(in *intake) []*relay {
	notice := c.Notice
	if notice == nil {
		notice = func(string) {}
	}
	relays := []*relay{{position: "exit", path: c.Exit, handle: in.fromExit}}
	if c.Entry != "" {
		relays = append(relays, &relay{position: "entry", path: c.Entry, handle: in.fromEntry})
	}
	for _, r := range relays {
		r.wait, r.notice, r.reconnections = c.Wait, notice, &in.reconnections
	}
	return relays
}
