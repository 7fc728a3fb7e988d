package audit

import (
	"context"
	"slices"
	"sync"

	"github.com/telltale-privacy/telltale/hostlog"
)

// A Trend shows how the rates of a sample of users change with its size.
type Trend struct {
	Population int
	Samples    []Sample // the smallest first, and each within the next; the last is the whole sample
}

// A Sample is the score among so many users.
type Sample struct {
	Users int
	Score *Score // nil if too few of them return to measure
}

// runWithTrend audits a sample and, in the same pass over its periods, a half, a quarter and an eighth of it.
func runWithTrend(ctx context.Context, sessions *hostlog.Sessions, options Options) (*Outcome, error) {
	var parts []*part
	var running sync.WaitGroup
	for _, divisor := range []int{8, 4, 2} {
		if size := len(sessions.Users) / divisor; size >= 2 {
			p := &part{Sample: Sample{Users: size}, periods: make(chan *hostlog.Period)}
			parts = append(parts, p)
			running.Go(func() { p.run(ctx, sessions.Cut, options) })
		}
	}
	whole := *sessions
	whole.Periods = func(yield func(*hostlog.Period, error) bool) {
		for period, err := range sessions.Periods {
			for i := 0; i < len(parts) && err == nil; i++ {
				parts[i].offer(period, sessions.Draws)
			}
			if whole.Hosts = sessions.Hosts; !yield(period, err) {
				return
			}
		}
	}
	o, err := run(ctx, &whole, options)
	for _, p := range parts {
		close(p.periods)
	}
	if running.Wait(); err != nil {
		return nil, err
	}
	o.Trend = &Trend{Population: sessions.Population}
	for _, p := range parts {
		o.Trend.Samples = append(o.Trend.Samples, p.Sample)
	}
	o.Trend.Samples = append(o.Trend.Samples, Sample{len(sessions.Users), &o.Strongest})
	return o, ctx.Err()
}

// A part is the users who were drawn first, and so the sample of that size.
type part struct {
	Sample
	periods chan *hostlog.Period
}

func (p *part) offer(period *hostlog.Period, draws []uint32) {
	kept := slices.DeleteFunc(slices.Clone(period.Sessions), func(s hostlog.Session) bool { return int(draws[s.User]) >= p.Users })
	if len(kept) > 0 {
		p.periods <- &hostlog.Period{Index: period.Index, Sessions: kept}
	}
}

func (p *part) run(ctx context.Context, cut hostlog.Cut, options Options) {
	sessions := &hostlog.Sessions{Cut: cut, Periods: func(yield func(*hostlog.Period, error) bool) {
		for period := range p.periods {
			if !yield(period, nil) {
				return
			}
		}
	}}
	if o, err := run(ctx, sessions, Options{Lineup: options.Lineup, Learning: options.Learning, Seed: options.Seed}); err == nil {
		p.Score = &o.Strongest
	}
	for range p.periods { // an audit that ends early must not block the others
	}
}
