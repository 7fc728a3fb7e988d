// Package sanitize makes a safer copy of a host log, and measures what it still gives away and what it is good for.
//
// Each session gets a new random name, and each host a pseudonym. That alone does not stop anybody from linking
// sessions, so [Sanitize] also masks as many hosts as it takes to meet a limit. What it measures is a floor on the
// risk, not a proof of safety.
package sanitize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/audit"
	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
	"github.com/telltale-privacy/telltale/hostlog/internal/narrate"
	"github.com/telltale-privacy/telltale/hostlog/internal/release"
	"github.com/telltale-privacy/telltale/hostlog/internal/scanning"
	"github.com/telltale-privacy/telltale/hostlog/remedy"
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/result"
)

// Options adjust Sanitize. The zero value keeps every request, and holds the link rate to guessing plus 0.1.
type Options struct {
	// Remedy is the least that is done. A zero TimeStep means an hour or, if that does not divide a session,
	// the longest part of an hour that does.
	Remedy remedy.Remedy
	// Cut says where sessions end, and so when a user's pseudonym changes.
	Cut hostlog.Cut
	// MaxLinkRate, if set, takes the place of the default limit. Requests may then be dropped, if masking cannot meet it.
	MaxLinkRate float64
	// NoLimit adds nothing to Remedy. The copy is audited, but may be as linkable as the original.
	NoLimit bool
	// NameHosts writes the domains that keep their identity in clear. One that only a single user visits never does.
	NameHosts bool
	// KeepColumns names further columns of the source to copy. The audit sees them too.
	KeepColumns []string
	// Secret, if set, decides the lasting pseudonyms of hosts. Without it they come from a key that is thrown away.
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
	switch {
	case !(o.MaxLinkRate >= 0 && o.MaxLinkRate <= 1):
		return errors.New("the limit on the link rate must lie between 0 and 1, such as 0.1 for 10%")
	case o.NoLimit && o.MaxLinkRate > 0:
		return errors.New("a copy cannot have both a limit on the link rate and none")
	}
	return cmp.Or(o.Cut.Validate(), checkColumnNames(o.KeepColumns), o.withDefaults().Remedy.Validate(o.Cut))
}

// A LimitError says that no remedy was found to meet the limit on the link rate.
type LimitError struct {
	// Result shows what was tried.
	Result *result.Result
	// Lowest is the lowest limit that a copy with all its requests meets, or NaN if none can be measured.
	Lowest float64
	reason string
}

func (e *LimitError) Error() string { return e.reason }

// Sanitize is [FromSource] for a log in memory.
func Sanitize(ctx context.Context, log *hostlog.Log, options Options) (*Copy, *result.Result, error) {
	return FromSource(ctx, log.Source(), options)
}

// FromSource returns a safer copy of a log, and the audit of that copy. It reads the source once, and its memory
// follows the distinct hosts of each session and time step, not the requests.
//
// A log that cannot be audited, such as one user's, is masked by a fixed rule, and the result says that its link rate
// is not known. With MaxLinkRate, it gives an error that wraps linkage.ErrNoGroundTruth. A limit that no remedy meets
// gives a [*LimitError].
func FromSource(ctx context.Context, source hostlog.Source, options Options) (*Copy, *result.Result, error) {
	if err := options.Validate(); err != nil {
		return nil, nil, err
	}
	o, audits := options.withDefaults(), 0
	log, sessions, err := read(ctx, source, o)
	if err != nil {
		return nil, nil, err
	}
	audited := func() {
		if audits++; o.Progress != nil {
			o.Progress(audits, 0)
		}
	}
	before, err := release.NewAudit(audit.Expose(ctx, sessions, audit.ExposeOptions{Seed: o.Seed}))
	if audited(); err != nil {
		return nil, nil, err
	}
	if o.MaxLinkRate > 0 && !before.Conclusive() {
		doubt := fmt.Errorf("%w: %s; that does not make it safe", audit.ErrNoGroundTruth, narrate.Doubt(before.Doubt))
		return nil, nil, cmp.Or(before.Obstacle, hint.Wrap(doubt, hint.UncheckedLimit{}))
	}
	outcome, err := release.Prepare(ctx, log, before, release.Options{
		Remedy: o.Remedy, Limit: o.MaxLinkRate, NoLimit: o.NoLimit, NameHosts: o.NameHosts, Seed: o.Seed, Audited: audited,
	})
	if err != nil {
		return nil, nil, err
	}
	if outcome.Copy == nil {
		r, reason := narrate.LimitNotMet(outcome)
		return nil, nil, &LimitError{Result: r, Lowest: outcome.Chosen.LowestLimit(), reason: reason}
	}
	c := newCopy(outcome, o)
	return c, narrate.Sanitized(outcome, c.written.Key), nil
}

// read returns a log in two shapes: with rounded times for the copy, and with exact ones for the audit of the original.
func read(ctx context.Context, source hostlog.Source, o Options) (*grouped.Log, *hostlog.Sessions, error) {
	builder, counter, columns := grouped.NewBuilder(o.Cut, o.Remedy.TimeStep), hostlog.NewCounter(o.Cut), newKeptColumns(o.KeepColumns)
	names, err := scanning.Scan(ctx, source, o.KeepColumns, func(batch scanning.Batch) error {
		var counting sync.WaitGroup
		counting.Go(func() { counter.Add(batch.Requests) })
		builder.Add(batch.Requests, batch.Extras)
		counting.Wait()
		return columns.add(batch.Values)
	})
	if err != nil {
		return nil, nil, err
	}
	sessions, log := counter.Sessions(names.Users, names.Hosts), builder.Log(names.Users, names.Hosts)
	if len(log.Sessions) == 0 {
		return nil, nil, fmt.Errorf("%w: it holds no requests, so there is nothing to sanitize", audit.ErrNoGroundTruth)
	}
	return log, sessions, columns.attach(log)
}

// SuggestLimit returns a MaxLinkRate with which a source whose audit is conclusive is sure to be sanitized, given the
// same cut and seed and no other option. That is 0 if the default will do, and 1 or more if no limit is of any use.
// It costs about one audit. The source is read again only if its sessions are cut by an idle gap.
func SuggestLimit(ctx context.Context, source hostlog.Source, sessions *hostlog.Sessions, seed uint64) (float64, error) {
	var log *grouped.Log
	var err error
	if sessions.Cut.Gap == 0 {
		log, err = grouped.FromSessions(sessions)
	} else { // the gap applies to rounded times
		log, sessions, err = read(ctx, source, Options{Cut: sessions.Cut}.withDefaults())
	}
	if err != nil {
		return 0, err
	}
	harshest, err := release.Harshest(ctx, log, seed)
	switch {
	case err != nil:
		return 0, err
	case sessions.Cut.Gap == 0 && harshest.Meets(harshest.Chance.Value+release.Margin): // the copy's chance is the original's
		return 0, nil
	case harshest.Meets(1):
		return harshest.LowestLimit(), nil
	}
	return 1, nil
}
