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

func (v visit) label(t *trace.Trace) {
	t.Site, t.Page, t.Name = v.Site.Name, v.Page, fmt.Sprintf("%s-%d", v.Site.Name, v.Round)
}

// A loader loads a page and what it needs, through the SOCKS proxy at an address.
type loader func(ctx context.Context, socks string, page *url.URL) error

// warmUp makes visits until one succeeds. They fail until the relays have heard of each other.
func (n *network) warmUp(ctx context.Context) error {
	site := generatedSite{"index.html": page(nil, 1000)}
	return poll(ctx, slowPoll, func() bool {
		_, _, err := n.record(ctx, site, "index.html", fetch)
		return err == nil
	})
}

// crawl makes the visits of the order, and tells how each went.
func (n *network) crawl(ctx context.Context, tell func(news)) error {
	load := fetch
	if n.Programs.Browser != "" {
		load = browser{n.Programs.Browser, n.Dir}.load
	}
	failures := 0
	for i, v := range n.Visits {
		outcome := n.visit(ctx, v, load)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if failures++; outcome.Failure == "" {
			failures = 0
		}
		if failures == failuresInARow || failures == len(n.Visits) {
			return fmt.Errorf("gave up after %d of %d visits, as the last %d failed: %s", i+1, len(n.Visits), failures, outcome.Failure)
		}
		tell(outcome)
	}
	return nil
}

func (n *network) visit(ctx context.Context, v visit, load loader) (outcome news) {
	site := v.Site.handler(n.Seed, v.Round)
	var err error
	for outcome.Retries = range attempts {
		if outcome.Exit, outcome.Entry, err = n.record(ctx, site, v.Page, load); err == nil || ctx.Err() != nil {
			break
		}
	}
	if err != nil {
		outcome.Failure = err.Error()
	}
	v.label(&outcome.Exit)
	v.label(&outcome.Entry)
	return outcome
}

var errStrayCells = errors.New("the cells at the entry and at the exit do not add up")

// record loads a page on a fresh circuit.
func (n *network) record(ctx context.Context, site http.Handler, page string, load loader) (exit, entry trace.Trace, err error) {
	limit := time.Minute + 200*n.Latency.roundTrip()
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = fmt.Errorf("the page did not load within %s", limit)
		}
	}()

	defer n.client.closeCircuit()
	if err := n.client.openCircuit(ctx); err != nil {
		return exit, entry, err
	}
	if !n.taps.begin() {
		return exit, entry, errStrayCells
	}
	address := &url.URL{Scheme: "http", Host: n.site, Path: "/" + page}
	served := n.server.show(site, address.Path)
	if err := load(ctx, n.socks, address); err != nil {
		return exit, entry, err
	}
	if !served.Load() { // a browser shows its error page, and reports success
		return exit, entry, fmt.Errorf("the page %s was not served", page)
	}
	return n.finishVisit(ctx)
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
