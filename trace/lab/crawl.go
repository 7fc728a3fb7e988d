package lab

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"time"

	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/lab/internal/pageload"
)

const (
	attempts       = 3 // at one visit
	failuresInARow = 3 // visits that fail in all their attempts, after which the run is given up
)

// A visit is one page load to be made.
type visit struct {
	Site  Site
	Page  string // a path from the site's root, such as "docs/index.html"
	Round int    // how many visits to the site come before it
}

// schedule visits every site once in each round, in a new order each time, so that no site owns a stretch of time.
// Each site's pages take turns.
func schedule(sites []Site, pages [][]string, rounds int, seed uint64) (visits []visit) {
	random := rand.New(rand.NewPCG(seed, 0))
	turns := make([][]int, len(sites))
	for i := range sites {
		turns[i] = random.Perm(len(pages[i]))
	}
	for round := range rounds {
		for _, i := range random.Perm(len(sites)) {
			visits = append(visits, visit{sites[i], pages[i][turns[i][round%len(turns[i])]], round})
		}
	}
	return visits
}

// warmUp makes visits until one succeeds. They fail until the relays have heard of each other.
func (n *network) warmUp(ctx context.Context) error {
	site := generatedSite{"index.html": pageHTML(nil, 1000)}
	return poll(ctx, slowPoll, func() bool {
		_, _, err := n.record(ctx, site, "index.html", pageload.Crawler{SOCKS: n.socks}.Load)
		return err == nil
	})
}

// crawl makes the visits of the order, and tells how each went.
func (n *network) crawl(ctx context.Context, tell func(news)) error {
	load := pageload.Crawler{SOCKS: n.socks}.Load
	if n.Programs.Browser != "" {
		b, err := pageload.StartBrowser(ctx, n.Programs.Browser, n.Dir, n.socks)
		if err != nil {
			return err
		}
		defer b.Stop()
		load = b.Load
	}
	failures := 0
	for i, v := range n.Visits {
		site := v.Site.handler(n.Seed, v.Round)
		outcome := v.try(ctx, func() (exit, entry trace.Trace, err error) { return n.record(ctx, site, v.Page, load) })
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if failures++; len(outcome.Failures) < attempts {
			failures = 0
		}
		if failures == failuresInARow || failures == len(n.Visits) {
			return fmt.Errorf("gave up at visit %d of %d, after %d failed in a row: %s", i+1, len(n.Visits), failures, outcome.why())
		}
		tell(outcome)
	}
	return nil
}

// try makes up to a few attempts at recording the visit.
func (v visit) try(ctx context.Context, record func() (exit, entry trace.Trace, err error)) (outcome news) {
	for len(outcome.Failures) < attempts && ctx.Err() == nil {
		exit, entry, err := record()
		if err == nil {
			outcome.Exit, outcome.Entry = exit, entry
			break
		}
		outcome.Failures = append(outcome.Failures, err.Error())
	}
	for _, t := range []*trace.Trace{&outcome.Exit, &outcome.Entry} {
		t.Site, t.Page, t.Name = v.Site.Name, v.Page, fmt.Sprintf("%s-%d", v.Site.Name, v.Round)
	}
	return outcome
}

var errStrayCells = errors.New("the cells at the entry and at the exit do not add up")

// record loads a page on a fresh circuit.
func (n *network) record(ctx context.Context, site http.Handler, page string, load pageload.Loader) (exit, entry trace.Trace, err error) {
	limit := time.Minute + 200*n.Latency.roundTrip()
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = fmt.Errorf("it did not load within %s", limit)
		}
	}()

	address := &url.URL{Scheme: "http", Host: n.site, Path: "/" + page}
	served := n.server.show(site, address.Path)
	defer n.client.closeCircuit()
	if err := load(ctx, address, func() error { return n.connect(ctx) }); err != nil {
		return exit, entry, err
	}
	if !served.Load() {
		return exit, entry, errors.New("the site did not serve it")
	}
	return n.finishVisit(ctx)
}

func (n *network) connect(ctx context.Context) error {
	if err := n.client.openCircuit(ctx); err != nil {
		return err
	}
	if !n.taps.begin() {
		return errStrayCells
	}
	return nil
}

// finishVisit opens one more stream, as a marker. A circuit keeps its cells in order, so once the exit has
// answered, every cell of the visit has passed both taps, however busy the machine is.
func (n *network) finishVisit(ctx context.Context) (exit, entry trace.Trace, err error) {
	if err := n.client.awaitStreamsClosed(ctx); err != nil {
		return exit, entry, err
	}
	marker, err := n.client.dialSite(ctx)
	if err != nil {
		return exit, entry, err
	}
	defer marker.Close()
	// The client may still acknowledge a download that the browser has abandoned.
	ctx, cancel := context.WithTimeoutCause(ctx, time.Second+n.Latency.roundTrip(), errStrayCells)
	defer cancel()
	err = poll(ctx, slowPoll, func() (ok bool) {
		exit, entry, ok = n.taps.end()
		return ok
	})
	return exit, entry, err
}
