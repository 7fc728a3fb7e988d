package fingerprint

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/trace"
)

const (
	countedPerSite = 50
	maxCounted     = 5000
	maxEarlyCrawl  = 20_000 // crawled visits from the stream that can wait for the scoring to start
)

// A stream takes visits through the stages of the protocol: count sites to choose the monitored set,
// train an extractor, and then guess, score and learn. Files and live relays go through the same code.
type stream struct {
	Options
	screen *screen
	crawls bool // some visits seed the means

	// Counting. To keep to half of a short stream, the default stretch waits for twice its length.
	lookahead  []Visit
	ahead      int // the genuine visits in lookahead
	counting   countdown
	census     census
	popularity *popularity // nil unless it chooses the set

	sites   *register // nil while counting
	trainer *trainer  // nil without that stage
	crawl   []Visit   // waiting for the scoring to start

	attackers   []*attacker // nil before the scoring; the first is the one that is reported on
	comparisons []*comparison
	sample      reservoir
	warnings    []string

	private    int // other people's circuits that were scored
	earlyEntry int // entry visits that came before the scoring
	seeds      int // crawled visits to monitored sites
	lostCrawl  int // crawled visits that found no room to wait
}

func newStream(options Options, remember int) *stream {
	s := &stream{
		Options:  options,
		screen:   newScreen(remember, options.Models...).skipping(options.SkipRepeats),
		crawls:   len(options.Crawl) > 0,
		counting: countdown{Stretch: options.CountFor},
		sample:   reservoir{rng: random(options.Seed, forReservoir)},
	}
	s.crawl = s.admit(visitsOf(options.Crawl, Crawled))
	if options.Monitored.byPopularity() {
		s.popularity = newPopularity(options.Monitored)
		return s
	}
	list := make([]string, len(options.Monitored.List))
	for i, site := range options.Monitored.List {
		list[i] = s.label(trace.Trace{Site: site})
	}
	s.sites = newRegister(list, options.Monitored.all())
	return s
}

// label returns the name under which all visits to a site meet.
func (s *stream) label(t trace.Trace) string {
	if s.Pseudonym == nil || t.Private || t.Site == "" {
		return t.Site
	}
	return s.Pseudonym(t.Site)
}

func (s *stream) admit(visits []Visit) []Visit {
	for i, v := range visits {
		visits[i].Site = s.label(v.Trace)
	}
	return s.screen.filter(visits)
}

// add takes the next visits of the stream. It overwrites the slice and does not keep it.
func (s *stream) add(ctx context.Context, visits []Visit) error {
	visits = s.admit(visits)
	if s.sites != nil || s.counting.Stretch != (Stretch{}) {
		return s.advance(ctx, visits)
	}
	for _, v := range visits {
		if v.Role == Genuine {
			s.ahead++
		}
	}
	s.lookahead = append(s.lookahead, visits...)
	if s.ahead < 2*s.defaultCount() && len(s.lookahead) < 2*maxCounted+maxEarlyCrawl {
		return nil
	}
	return s.release(ctx, s.defaultCount())
}

func (s *stream) defaultCount() int {
	return min(countedPerSite*(s.Monitored.Top+s.Monitored.Sampled), maxCounted)
}

// finish deals with the visits that are still held.
func (s *stream) finish(ctx context.Context) error {
	if len(s.lookahead) == 0 {
		return nil
	}
	return s.release(ctx, max(1, s.ahead/2))
}

// release ends the lookahead, now that it is known how many traces to count.
func (s *stream) release(ctx context.Context, counted int) error {
	s.counting.Traces = counted
	visits := s.lookahead
	s.lookahead, s.ahead = nil, 0
	return s.advance(ctx, visits)
}

func (s *stream) advance(ctx context.Context, visits []Visit) error {
	for _, v := range visits {
		if v.Role == Genuine && s.popularity != nil {
			s.popularity.add(v)
		}
	}
	for len(visits) > 0 && s.attackers == nil && s.prepare(visits[0]) {
		visits = visits[1:]
	}
	if len(visits) == 0 {
		return nil
	}
	if s.attackers == nil {
		if err := s.start(); err != nil {
			return err
		}
		if err := s.score(ctx, s.crawl); err != nil {
			return err
		}
		s.crawl = nil
	}
	return s.score(ctx, visits)
}

// prepare gives a visit to the stages before the scoring. It reports false if those are over.
func (s *stream) prepare(v Visit) bool {
	switch {
	case s.sites != nil && s.trainer == nil:
		return false
	case v.Role == AtEntry:
		s.earlyEntry++
	case v.Role == Crawled && len(s.crawl) >= len(s.Crawl)+maxEarlyCrawl:
		s.lostCrawl++
	case v.Role == Crawled:
		s.crawl = append(s.crawl, v)
	case s.sites == nil && s.counting.takes(v.Collected):
		s.census.add(v.Site)
	default:
		if s.sites == nil {
			s.sites = newRegister(s.Monitored.choose(s.census.ranking(), s.Seed), false)
			s.census = census{}
		}
		return s.trainer != nil && s.trainer.takes(v, s.sites)
	}
	return true
}

func (s *stream) start() error {
	if s.trainer != nil {
		trained, err := s.trainer.models()
		if err != nil {
			return err
		}
		s.Models = append(trained, s.Models...)
	}
	s.recruit()
	return nil
}

// score embeds the visits once for each model, however many attackers use it.
func (s *stream) score(ctx context.Context, visits []Visit) error {
	vectors := make([][][]float32, len(s.Models))
	for i, m := range s.Models {
		var err error
		if vectors[i], err = m.embed(ctx, visits, nil); err != nil {
			return err
		}
	}
	truths := make([]truth, len(visits))
	for i, v := range visits {
		truths[i] = s.sites.truth(v)
		switch {
		case v.Role == Genuine && v.Private:
			s.private++ // and its vector is not kept
		case v.Role == Genuine:
			s.sample.add(truths[i], "", vectors[0][i])
		case v.Role == Crawled && truths[i].site != nobody:
			s.seeds++
		}
	}
	var wg sync.WaitGroup
	for _, a := range s.attackers {
		a.exit.private = s.private > 0
		wg.Go(func() { a.observeAll(visits, truths, vectors[a.model]) })
	}
	wg.Wait()
	return nil
}

// checkScored returns an error if a whole dataset gave nothing to score.
func (s *stream) checkScored() error {
	switch {
	case s.screen.check() != nil:
		return s.screen.check()
	case s.attackers == nil && s.sites == nil:
		return fmt.Errorf("choosing the monitored sites took all %s; shorten --count-for", prose.Count(s.counting.seen, "trace"))
	case s.attackers == nil:
		return errors.New("every trace is a copy of a crawled one or known to the model, so nothing is left to score")
	case len(s.Monitored.List) > 0 && !slices.ContainsFunc(s.attackers[0].exit.sites, func(t siteTally) bool { return t.traces > 0 }):
		return errors.New("no trace is of a site on the monitored list; 'traces inspect' shows how the sites are named")
	}
	return nil
}
