package monitor

import (
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/telltale-privacy/telltale/internal/gwf"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/internal/pseudonym"
	"github.com/telltale-privacy/telltale/internal/torctl"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/fingerprint"
)

const eventName = "GWF"

// An intake turns events into queued visits. Its handlers run on the goroutines that read
// the sockets, so no event's text outlives its reading, and none of them ever waits.
type intake struct {
	key        pseudonym.Key
	optInCrawl bool
	cut        time.Duration
	queue      *queue

	malformed, notVisits, dropped, entryRefused, reconnections atomic.Int64
}

func (in *intake) fromExit(e torctl.Event) {
	if in.queue.full() { // before the parsing, which would only add to the load
		in.dropped.Add(1)
		return
	}
	v, err := in.parse(e, gwf.Parser{Key: in.key})
	if in.optInCrawl && !v.Private {
		v.Role = fingerprint.Crawled
	}
	in.accept(v, err)
}

func (in *intake) fromEntry(e torctl.Event) {
	v, err := in.parse(e, gwf.Parser{Key: in.key, OptInOnly: true})
	if errors.Is(err, gwf.ErrNotOptIn) || errors.Is(err, gwf.ErrNoLabel) {
		in.entryRefused.Add(1)
		return
	}
	v.Role = fingerprint.AtEntry
	in.accept(v, err)
}

func (in *intake) parse(e torctl.Event, parser gwf.Parser) (fingerprint.Visit, error) {
	if e.Name != eventName {
		return fingerprint.Visit{}, gwf.ErrMalformed
	}
	t, err := parser.Parse(e.Body)
	if err == nil && !t.Private { // the parser has seen to the others
		t.Site = in.key.Of(t.Site)
	}
	if in.cut > 0 {
		t = t.Cut(in.cut)
	}
	return fingerprint.Visit{Trace: t}, err
}

func (in *intake) accept(v fingerprint.Visit, err error) {
	switch {
	case errors.Is(err, gwf.ErrNoLabel), errors.Is(err, gwf.ErrDirectory), errors.Is(err, gwf.ErrEmpty):
		in.notVisits.Add(1)
	case err != nil:
		in.malformed.Add(1)
	case !in.queue.offer(v):
		in.dropped.Add(1)
	}
}

// disguise gives the sites that the options name the pseudonyms that their circuits will have.
func (in *intake) disguise(options fingerprint.Options) fingerprint.Options {
	options.Pseudonym = nil
	options.Monitored.List, options.Crawl = slices.Clone(options.Monitored.List), slices.Clone(options.Crawl)
	for i, site := range options.Monitored.List {
		options.Monitored.List[i] = in.key.Of(site)
	}
	for i, t := range options.Crawl {
		if t.Site != "" {
			options.Crawl[i].Site = in.key.Of(t.Site)
		}
	}
	return options
}

// annotate adds the monitor's own counts and settings to a result.
func (in *intake) annotate(r *result.Result, config Config) *result.Result {
	dropped, malformed := int(in.dropped.Load()), int(in.malformed.Load())
	r.Metrics = append(r.Metrics,
		metric.MonitorDropped.Exactly(dropped), metric.MonitorMalformed.Exactly(malformed),
		metric.MonitorSkipped.Exactly(int(in.notVisits.Load())), metric.MonitorReconnections.Exactly(int(in.reconnections.Load())))
	r.Set("exit", config.Exit)
	if config.Entry != "" {
		r.Metrics = append(r.Metrics, metric.EntryNotOptIn.Exactly(int(in.entryRefused.Load())))
		r.Set("entry", config.Entry)
	}
	if config.Cut > 0 {
		r.Set("cut", config.Cut.String())
	}
	if config.OptInCrawl {
		r.Set("opt_in_crawl", true)
	}
	if dropped > 0 {
		r.Warnf("the monitor fell behind, and dropped %d of the events so as not to stall the relay", dropped)
	}
	if malformed > 0 {
		r.Warnf("%d of the events were malformed, and were skipped", malformed)
	}
	return r
}
