package fingerprint

import (
	"cmp"
	"context"
	"iter"

	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/attack"
	"github.com/telltale-privacy/telltale/trace/internal/narrate"
	"github.com/telltale-privacy/telltale/trace/internal/online"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

// A Visit is a trace, with the part that it plays in the online protocol.
type Visit struct {
	trace.Trace
	Role Role
}

// A Role says what the online protocol does with a visit.
type Role int

// The roles.
const (
	Genuine = Role(visit.Genuine) // guessed, scored and then learned
	Crawled = Role(visit.Crawled) // learned and never scored: the attacker's own visit
	AtEntry = Role(visit.AtEntry) // guessed and scored apart, and never learned; dropped unless it opted in and has a label
)

// DefaultBatch is the number of traces by which live figures move.
const DefaultBatch = 500

// Live holds the options that only a live stream has.
type Live struct {
	// Batch is how many traces are scored at a time, at least 100. The default is DefaultBatch.
	Batch int
	// OnBatch, if set, is called after a batch. Until it returns, it may call report for the figures so far.
	// They say nothing of single sites, since two such reports would show when one was visited.
	OnBatch func(report func() *result.Result)
	// Crawls says that visits with the role Crawled are to come.
	Crawls   bool
	Training Training
}

// Training is a stage between counting and scoring, which trains extractors on the monitored sites.
// Its zero value skips that stage.
type Training struct {
	// PerSite holds how many traces of each site an extractor gets. The attacker uses the extractor
	// of the first number, and is compared with the others and with Options.Models.
	PerSite []int
	// For ends the collection, if some site is still short of traces by then. The default is a day.
	For   Stretch
	Train func(ctx context.Context, traces []trace.Trace) (Model, error)
}

// Follow runs the protocol of [Audit] on visits as they come, in memory that does not grow with their number: the attack
// keeps sums, and no example. Their traces must have times, unless options.IgnoreTimes. It returns when they end.
// The end of ctx stops a training stage, and with it the stream, but otherwise all visits that are yielded are scored.
func Follow(ctx context.Context, visits iter.Seq[Visit], options Options, live Live) (*result.Result, error) {
	config, settings, err := live.internal(options)
	if err != nil {
		return nil, err
	}
	outcome, err := online.Follow(ctx, func(yield func(visit.Visit) bool) {
		visits(func(v Visit) bool { return yield(visit.Visit{Trace: v.Trace, Role: visit.Role(v.Role)}) })
	}, config, settings)
	if err != nil {
		return nil, err
	}
	r := narrate.Audit(outcome)
	r.Set("batch", settings.Batch)
	return r, nil
}

// Check reports the first option that is out of range, or that a live stream cannot serve.
func (l Live) Check(options Options) error {
	config, settings, err := l.internal(options)
	if err != nil {
		return err
	}
	return settings.Check(config)
}

func (l Live) internal(options Options) (online.Config, online.Live, error) {
	settings := online.Live{Batch: cmp.Or(l.Batch, DefaultBatch), Crawls: l.Crawls}
	if l.OnBatch != nil {
		settings.OnBatch = func(soFar func() *online.Outcome) {
			l.OnBatch(func() *result.Result { return narrate.Audit(soFar()) })
		}
	}
	if t := l.Training; len(t.PerSite) > 0 {
		options.Attack = cmp.Or(options.Attack, attack.NearestMean)
		settings.Training = online.Training{PerSite: t.PerSite, For: online.Stretch(t.For)}
		settings.Training.Train = func(ctx context.Context, traces []trace.Trace) (visit.Model, error) {
			m, err := t.Train(ctx, traces)
			return m.internal(), err
		}
	}
	config, err := options.internal(nil)
	return config, settings, err
}
