package online

import (
	"cmp"
	"context"
	"slices"

	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/internal/attack"
	"github.com/telltale-privacy/telltale/trace/internal/bound"
	"github.com/telltale-privacy/telltale/trace/internal/giveaway"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

// A Stage is how far a stream has come.
type Stage int

// The stages.
const (
	Idle       Stage = iota // no trace has arrived
	Counting                // to choose the monitored sites
	Observing               // to see which listed sites are visited
	Collecting              // traces to train on
	Waiting                 // for a genuine trace from the exit
	Scoring
)

// An Outcome is what a stream has shown so far.
type Outcome struct {
	Config   Config
	Order    Order // of a dataset
	Stage    Stage
	Filtered visit.Filtered
	Giveaway giveaway.Giveaway // of durations, in a dataset

	Scored int // genuine traces
	// Exit is blank if the traces are too few, and some of them other people's. Entry is nil without any from there.
	Exit        Scores
	Entry       *Scores
	Members     []attack.Member
	Comparisons []Comparison

	// Only the final outcome has these, since two that had would show when a site was visited.
	Sites      []Site // the most exposed first
	Pool       Site   // the sites of other people's circuits that have too few traces for a row
	Bound      *bound.Bound
	Popularity *Popularity

	Monitored  int  // sites; 0 while counting
	Observed   int  // those that subsets were drawn from
	Overflowed bool // more sites came than can be monitored

	Counted             *Span // nil without that stage
	Collected           *Span
	TrainedOn           []int // traces of each site, for each model of the training stage
	Crawls              bool
	Seeds, LostCrawl    int // crawled visits to monitored sites, and those that found no room to wait
	EntriesBeforeScores int
}

// A Span is a stage before the scoring, with the number of traces that it took.
type Span struct {
	Stretch
	Took int
}

// A Comparison is attackers that saw the same stream and differ in one thing.
type Comparison struct {
	Factor Factor
	Scores []Scores
}

// A Site is the score of one monitored site, or of a pool of them.
type Site struct {
	Name                       string
	Pooled                     int // sites, in a pool
	Traces, Right, FalseAlarms int
	Missed                     result.Estimate // undefined for a pool of too few traces
}

func (s *stream) scored() int {
	if s.attackers == nil {
		return 0
	}
	return int(s.attackers[0].exit.total.traces())
}

// shown reports whether there are rates that may be shown.
func (s *stream) shown() bool { return s.scored() >= minAggregate || s.scored() > 0 && s.private == 0 }

func (s *stream) stage() Stage {
	switch {
	case s.scored() > 0:
		return Scoring
	case s.filter.Seen == 0:
		return Idle
	case s.sites == nil:
		return Counting
	case s.wantedAhead() > 0:
		return Observing
	case s.trainer != nil && s.attackers == nil:
		return Collecting
	default:
		return Waiting
	}
}

func (s *stream) outcome() *Outcome {
	o := &Outcome{
		Config: s.Config, Stage: s.stage(), Filtered: s.filter.Filtered, Scored: s.scored(), Observed: len(s.observed),
		Crawls: s.crawls, Seeds: s.seeds, LostCrawl: s.lostCrawl, EntriesBeforeScores: s.earlyEntry,
	}
	if s.sites != nil {
		o.Monitored, o.Overflowed = len(s.sites.Sites), s.sites.Full
	}
	if s.popularity != nil {
		o.Counted = &Span{s.counting.Stretch, s.counting.seen + s.ahead}
	}
	if s.trainer != nil {
		o.Collected, o.TrainedOn = &Span{s.trainer.stretch.Stretch, s.trainer.stretch.seen}, s.trainer.perSite
	}
	if s.attackers != nil && s.attackers[0].entry.total.traces() > 0 && (s.shown() || s.private == 0) {
		entry := s.attackers[0].entry.scores(s.Seed, nil)
		o.Entry = &entry
	}
	baseRates := append(slices.Clone(BaseRates), s.BaseRate)
	if !s.shown() {
		o.Exit = new(tally).scores(s.Seed, baseRates)
		return o
	}
	o.Exit, o.Members = s.scoresOf(s.attackers[0], baseRates), s.views[0].Members()
	for _, c := range s.comparisons {
		compared := Comparison{Factor: c.factor}
		for _, a := range c.attackers {
			scores := s.scoresOf(a, nil)
			if scores.Monitored == 0 { // always saying "unmonitored" would be right every time
				scores.Accuracy, scores.Baseline, scores.Timeline.Accuracy = result.Undefined(), result.Undefined(), Curve{}
			}
			compared.Scores = append(compared.Scores, scores)
		}
		o.Comparisons = append(o.Comparisons, compared)
	}
	return o
}

func (s *stream) scoresOf(a *attacker, baseRates []float64) Scores {
	scores := a.exit.scores(s.Seed, baseRates)
	scores.Threshold, scores.SetSize = distanceAt(a.threshold()), len(a.watches)
	scores.PrecisionRecall = a.exit.precisionRecall()
	scores.Timeline, scores.Early = a.exit.timelines(s.Window)
	return scores
}

// liveOutcome has no curves along the stream if there are other people's circuits:
// their steps are finer than a batch, and would show when within it a visit came.
func (s *stream) liveOutcome() *Outcome {
	o := s.outcome()
	if s.private > 0 {
		o.Exit.Timeline, o.Exit.Early = Timeline{Width: o.Exit.Timeline.Width}, Timeline{}
		for _, c := range o.Comparisons {
			for i := range c.Scores {
				c.Scores[i].Timeline, c.Scores[i].Early = Timeline{}, Timeline{}
			}
		}
	}
	return o
}

// finalOutcome ends the stream.
func (s *stream) finalOutcome(ctx context.Context) (*Outcome, error) {
	var lowest *bound.Bound
	var err error
	if s.reservoir != nil && s.attackers != nil {
		lowest, err = s.reservoir.Estimate(ctx, s.views[0])
	}
	err = cmp.Or(s.wait(), err)
	o := s.outcome()
	if s.popularity != nil {
		o.Popularity = s.popularity.end()
	}
	if !s.shown() {
		return o, err
	}
	o.Bound = lowest
	o.Sites, o.Pool = siteScores(s.sites.Sites, s.attackers[0].exit.sites)
	return o, err
}

func siteScores(sites []visit.Site, tallies []siteTally) (rows []Site, pool Site) {
	for number, t := range tallies {
		switch {
		case t.traces == 0:
		case sites[number].Private && t.traces < minAggregate:
			pool.Pooled, pool.Traces = pool.Pooled+1, pool.Traces+t.traces
			pool.Right, pool.FalseAlarms = pool.Right+t.right, pool.FalseAlarms+t.mistakenFor
		default:
			rows = append(rows, Site{sites[number].Name, 0, t.traces, t.right, t.mistakenFor, result.Proportion(t.traces-t.right, t.traces)})
		}
	}
	if pool.Missed = result.Proportion(pool.Traces-pool.Right, pool.Traces); pool.Traces < minAggregate {
		pool.Right, pool.Missed = 0, result.Undefined()
	}
	slices.SortStableFunc(rows, func(a, b Site) int {
		return cmp.Or(cmp.Compare(b.Right*a.Traces, a.Right*b.Traces), cmp.Compare(b.Traces, a.Traces))
	})
	return rows, pool
}
