// Package sanitize makes a safer copy of a host log, and measures how well its users can still be followed.
//
// The copy holds time, user and host only. Each session gets a new random name, and each host a keyed pseudonym.
// Pseudonyms alone do not stop anybody from linking sessions: that takes a [remedy.Remedy], which [Sanitize] can also
// search for. What it measures is a floor on the risk, not a proof of safety.
package sanitize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/linkage"
	"github.com/telltale-privacy/telltale/hostlog/remedy"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/internal/pseudonym"
	"github.com/telltale-privacy/telltale/result"
)

// Options adjust Sanitize. The zero value rounds times to the hour and replaces names.
type Options struct {
	// Remedy is what to do beyond replacing names. A zero TimeStep means an hour or, if that does not divide a
	// session, the longest part of an hour that does.
	Remedy remedy.Remedy
	// Cut says where sessions end, and so when a user's pseudonym changes.
	Cut hostlog.Cut
	// MaxLinkRate, if set, makes Sanitize add to Remedy whatever keeps the most of the log under this limit.
	MaxLinkRate float64
	// Secret, if set, decides the hosts' pseudonyms. Without it they come from a key that is thrown away.
	Secret *Secret
	// Seed decides what a remedy leaves to chance, but no pseudonym and no order.
	Seed uint64
	// Progress, if set, is told how many audits are done. The total is 0, since it is not known.
	Progress func(done, total int)
}

func (o Options) withDefaults() Options {
	o.Cut = o.Cut.WithDefaults()
	step, rest := time.Hour, o.Cut.Length
	for rest > 0 { // to their greatest common divisor
		step, rest = rest, step%rest
	}
	o.Remedy.TimeStep = cmp.Or(o.Remedy.TimeStep, step)
	return o
}

// Validate reports whether o can be used.
func (o Options) Validate() error {
	if !(o.MaxLinkRate >= 0 && o.MaxLinkRate <= 1) {
		return errors.New("the limit on the link rate must lie between 0 and 1, such as 0.1 for 10%")
	}
	return cmp.Or(o.Cut.Validate(), o.withDefaults().Remedy.Validate(o.Cut))
}

// A LimitError says that no remedy was found to meet Options.MaxLinkRate.
type LimitError struct {
	// Result shows what was tried.
	Result  *result.Result
	limit   float64
	closest result.Estimate
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("wrote nothing: no remedy is sure to keep the link rate under %s; the closest left %s, which may be up to %s; "+
		"raise the limit, or use a log with more users and days",
		prose.Percent(e.limit), prose.Percent(e.closest.Value), prose.Percent(e.closest.High))
}

// Sanitize returns a safer copy of log, and the audit of that copy.
//
// A log that cannot be audited, such as one user's, is still sanitized, and the result says that nothing is known of
// its risk. With a limit to meet, it gives an error that wraps [linkage.ErrNoGroundTruth]. A limit that no remedy
// meets gives a [*LimitError].
func Sanitize(ctx context.Context, log *hostlog.Log, options Options) (*Copy, *result.Result, error) {
	if err := options.Validate(); err != nil {
		return nil, nil, err
	}
	if len(log.Requests) == 0 {
		return nil, nil, fmt.Errorf("%w: it holds no requests, so there is nothing to sanitize", linkage.ErrNoGroundTruth)
	}
	t := &treatment{Options: options.withDefaults(), log: log, subject: remedy.Study(log)}
	if err := t.run(ctx); err != nil {
		return nil, nil, err
	}
	if len(t.treated.Log.Requests) == 0 {
		return nil, nil, errors.New("wrote nothing: the remedy drops every request; choose a milder one")
	}
	key := pseudonym.NewKey()
	if t.Secret != nil {
		key = t.Secret.key()
	}
	return &Copy{treated: t.treated, key: key}, t.report(), nil
}

// A treatment is one run of Sanitize.
type treatment struct {
	Options
	log     *hostlog.Log
	subject *remedy.Subject
	audits  int

	before, after audit
	applied       remedy.Remedy
	treated       *remedy.Treated
	search        *search // if there is a limit
}

// An audit is an exposure, or the reason why there is none.
type audit struct {
	linkage.Exposure
	obstacle error
}

func (t *treatment) run(ctx context.Context) (err error) {
	original := t.log.Sessions(t.Cut)
	if t.before, err = t.audit(ctx, original, linkage.ExposeOptions{}); err != nil {
		return err
	}
	if t.MaxLinkRate == 0 {
		t.applied, t.treated = t.Remedy, t.subject.Apply(t.Remedy, t.Cut, t.Seed)
		t.after, err = t.audit(ctx, t.treated.Sessions(), linkage.ExposeOptions{})
		return err
	}
	if t.before.obstacle != nil {
		return t.before.obstacle
	}
	if t.before.Doubt != "" {
		return fmt.Errorf("%w: %s; that does not make it safe, so use a longer log in which users keep their names",
			linkage.ErrNoGroundTruth, t.before.Doubt)
	}
	if t.search, err = newSearch(t, original); err != nil {
		return err
	}
	return t.search.run(ctx)
}

func (t *treatment) audit(ctx context.Context, sessions *hostlog.Sessions, options linkage.ExposeOptions) (audit, error) {
	options.Seed = t.Seed
	exposure, err := linkage.Expose(ctx, sessions, options)
	if t.audits++; t.Progress != nil {
		t.Progress(t.audits, 0)
	}
	if errors.Is(err, linkage.ErrNoGroundTruth) {
		return audit{exposure, err}, nil
	}
	return audit{exposure, nil}, err
}
