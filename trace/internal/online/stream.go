package online

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/attack"
	"github.com/telltale-privacy/telltale/trace/internal/bound"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

const (
	countedPerSite = 50
	maxCounted     = 5000
	// MaxEarlyCrawl is how many crawled visits from the stream can wait for the scoring to start.
	MaxEarlyCrawl = 20_000
)

// A stream takes visits through the stages of the protocol: count sites to choose the monitored set,
// train an extractor, and then guess, score and learn. Files and live relays go through the same code.
type stream struct {
	Config
	filter *visit.Filter
	crawls bool // some visits are the attacker's own, to start from

	lookahead  []visit.Visit // held until a choice can be made: see wantedAhead
	ahead      int           // the genuine visits in lookahead
	counting   countdown
	census     census
	popularity *popularity // nil unless it chooses the set

	sites    *visit.Index  // nil while counting
	observed []int         // the monitored sites that subsets are drawn from; nil until that is known
	trainer  *trainer      // nil without that stage
	crawl    []visit.Visit // waiting for the scoring to start

	views       []visit.Attacker // one for each model
	attackers   []*attacker      // nil before the scoring; the first is the one that is reported on
	comparisons []*comparison
	reservoir   *bound.Reservoir // nil once there is a circuit of somebody else

	// The attackers take one visit at a time, which leaves cores idle. If overlaps is set, they go on in the background
	// while the next batch is represented. Call wait before looking at them.
	overlaps bool
	taking   errgroup.Group

	private    int // other people's circuits that were scored
	earlyEntry int // entry visits that came before the scoring
	seeds      int // crawled visits to monitored sites
	lostCrawl  int // crawled visits that found no room to wait
}

func newStream(c Config, remember int) *stream {
	s := &stream{
		Config:    c,
		filter:    visit.NewFilter(remember, c.SkipRepeats, c.Models...),
		crawls:    len(c.Crawl) > 0,
		counting:  countdown{Stretch: c.CountFor},
		reservoir: bound.NewReservoir(c.Seed),
	}
	s.crawl = s.admit(visit.Of(c.Crawl, visit.Crawled))
	if c.Monitored.byPopularity() {
		s.popularity = newPopularity(c.Monitored)
		return s
	}
	list := make([]string, len(c.Monitored.List))
	for i, site := range c.Monitored.List {
		list[i] = s.label(trace.Trace{Site: site})
	}
	s.sites = visit.NewIndex(list, c.Monitored.all())
	return s
}

// label returns the name under which all visits to a site meet.
func (s *stream) label(t trace.Trace) string {
	if s.Pseudonym == nil || t.Private || t.Site == "" {
		return t.Site
	}
	return s.Pseudonym(t.Site)
}

// admit labels and filters visits, in place.
func (s *stream) admit(visits []visit.Visit) []visit.Visit {
	for i, v := range visits {
		visits[i].Site = s.label(v.Trace)
	}
	return s.filter.Keep(visits)
}

// observe settles which sites subsets are drawn from: those that the visits go to.
func (s *stream) observe(visits []visit.Visit) {
	visited := make([]bool, len(s.sites.Sites))
	for _, v := range visits {
		if site, monitored := s.sites.Number(v.Site); monitored && v.Role == visit.Genuine {
			visited[site] = true
		}
	}
	s.observed = []int{}
	for site := range visited {
		if visited[site] {
			s.observed = append(s.observed, site)
		}
	}
}

// wantedAhead returns how many genuine visits the stream must see before it can go on. To keep the counting
// to half of a short stream, it waits for twice the default stretch. To draw subsets of a list, it waits to see which sites are visited.
func (s *stream) wantedAhead() int {
	switch {
	case s.popularity != nil && s.counting.Stretch == Stretch{}:
		return 2 * min(countedPerSite*(s.Monitored.Top+s.Monitored.Sampled), maxCounted)
	case s.popularity == nil && s.observed == nil && s.hasSubsets():
		return 2 * maxCounted
	default:
		return 0
	}
}

// add takes the next visits that were admitted. It does not keep the slice, unless the stream overlaps.
func (s *stream) add(ctx context.Context, visits []visit.Visit) error {
	wanted := s.wantedAhead()
	if wanted == 0 {
		return s.advance(ctx, visits)
	}
	for _, v := range visits {
		if v.Role == visit.Genuine {
			s.ahead++
		}
	}
	s.lookahead = append(s.lookahead, visits...)
	if s.ahead < wanted && len(s.lookahead) < 2*maxCounted+MaxEarlyCrawl {
		return nil
	}
	return s.release(ctx, wanted)
}

// finish deals with the visits that are still held.
func (s *stream) finish(ctx context.Context) error {
	if len(s.lookahead) == 0 {
		return nil
	}
	return s.release(ctx, s.ahead)
}

// release ends the lookahead, and makes its choice from the first n genuine visits.
func (s *stream) release(ctx context.Context, n int) error {
	visits := s.lookahead
	s.lookahead, s.ahead = nil, 0
	if s.popularity != nil {
		s.counting.Traces = max(1, n/2)
		return s.advance(ctx, visits)
	}
	end := 0 // the rest of the last batch must not count, or the batch size would change the subsets
	for ; end < len(visits) && n > 0; end++ {
		if visits[end].Role == visit.Genuine {
			n--
		}
	}
	s.observe(visits[:end])
	return s.advance(ctx, visits)
}

func (s *stream) advance(ctx context.Context, visits []visit.Visit) error {
	for _, v := range visits {
		if v.Role == visit.Genuine && s.popularity != nil {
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
func (s *stream) prepare(v visit.Visit) bool {
	switch {
	case s.sites != nil && s.trainer == nil:
		return false
	case v.Role == visit.AtEntry:
		s.earlyEntry++
	case v.Role == visit.Crawled && len(s.crawl) >= len(s.Crawl)+MaxEarlyCrawl:
		s.lostCrawl++
	case v.Role == visit.Crawled:
		s.crawl = append(s.crawl, v)
	case s.sites == nil && s.counting.takes(v.Collected):
		s.census.add(v.Site)
	default:
		if s.sites == nil {
			s.sites = visit.NewIndex(s.Monitored.choose(s.census.ranking(), s.Seed), false)
			for site := range s.sites.Sites { // each was visited while counting
				s.observed = append(s.observed, site)
			}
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
	models := s.Models
	if len(models) == 0 {
		models = []visit.Model{{}}
	}
	for _, m := range models {
		view, err := visit.NewAttacker(s.Kind, s.Setup.Config, m)
		if err != nil {
			return err
		}
		s.views = append(s.views, view)
	}
	return s.addAttackers()
}

// score represents the visits once for each model, however many attackers use it.
func (s *stream) score(ctx context.Context, visits []visit.Visit) (err error) {
	if len(visits) == 0 {
		return nil
	}
	samples := make([][]attack.Sample, len(s.views))
	for i, view := range s.views {
		if samples[i], err = view.Samples(ctx, visits, nil); err != nil {
			return err
		}
	}
	if err := s.wait(); err != nil {
		return err
	}
	truths := make([]visit.Truth, len(visits))
	for i, v := range visits {
		truths[i] = s.sites.Truth(v)
		switch {
		case v.Role == visit.Genuine && v.Private:
			s.private, s.reservoir = s.private+1, nil
		case v.Role == visit.Genuine && s.reservoir != nil:
			sample := samples[0][i]
			if s.Setup.Config.SumsOnly {
				sample.Trace = trace.Trace{} // only a network would read it
			}
			s.reservoir.Add(sample, truths[i], "")
		case v.Role == visit.Crawled && truths[i].Monitored():
			s.seeds++
		}
	}
	s.taking.SetLimit(runtime.GOMAXPROCS(0))
	for _, a := range s.attackers {
		a.exit.private = s.private > 0
		s.taking.Go(func() error { return a.take(ctx, visits, truths, samples[a.model]) })
	}
	if s.overlaps {
		return nil
	}
	return s.wait()
}

func (s *stream) wait() error { return s.taking.Wait() }
