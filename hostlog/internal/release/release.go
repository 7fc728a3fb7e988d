// Package release chooses the remedy for a copy of a log, and measures the copy's risks and its use.
package release

import (
	"context"
	"errors"
	"math"

	"github.com/telltale-privacy/telltale/hostlog/internal/audit"
	"github.com/telltale-privacy/telltale/hostlog/internal/disclosure"
	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
	"github.com/telltale-privacy/telltale/hostlog/internal/utility"
	"github.com/telltale-privacy/telltale/hostlog/remedy"
	"github.com/telltale-privacy/telltale/result"
)

// Margin is how far above guessing the default limit lies.
const Margin = 0.1

// ErrEmpty says that a remedy leaves nothing to write.
var ErrEmpty = errors.New("wrote nothing: the remedy drops every request; choose a milder one")

// Options say what copy is wanted.
type Options struct {
	// Remedy is the least that is done.
	Remedy remedy.Remedy
	// Limit is on the forced link rate. Zero means guessing plus Margin.
	Limit     float64
	NoLimit   bool
	NameHosts bool
	Seed      uint64
	// Audited is called after each audit.
	Audited func()
}

// An Audit is the exposure of a log's users, or the reason why it has none.
type Audit struct {
	audit.Exposure
	Obstacle error // it wraps audit.ErrNoGroundTruth
}

// NewAudit takes what audit.Expose returns, and passes on only the errors that are not about the log's users.
func NewAudit(exposure audit.Exposure, err error) (Audit, error) {
	if errors.Is(err, audit.ErrNoGroundTruth) {
		return Audit{exposure, err}, nil
	}
	return Audit{Exposure: exposure}, err
}

// Conclusive reports whether the users of an original can score a linker.
func (a Audit) Conclusive() bool { return a.Obstacle == nil && a.Doubt == audit.NoDoubt }

// An Outcome is all that is known of a copy, or of the attempt to make one.
type Outcome struct {
	Original *grouped.Log
	Before   Audit
	// Limit is the one that was searched for, or 0 if none was.
	Limit float64
	// Trials are the candidates that the search audited, in that order.
	Trials []*Candidate
	// Chosen is the copy's candidate, or if the limit cannot be met, the harshest that keeps all requests.
	Chosen *Candidate

	// Copy is nil if the limit cannot be met, and the fields after it are then not set.
	Copy *grouped.Log
	// Named marks the hosts that the copy has in clear, and RequestsNamed is their share of its requests.
	Named                        []bool
	RequestsNamed                float64
	SingledOutBefore, SingledOut result.Estimate
	HostsRecovered, HostsGuessed result.Estimate
	utility.Analyses
}

// Prepare makes and measures a copy of original, whose audit is before. If that is not conclusive, no limit can be
// checked, and the copy is masked by a fixed rule.
func Prepare(ctx context.Context, original *grouped.Log, before Audit, options Options) (*Outcome, error) {
	o, s := &Outcome{Original: original, Before: before}, &search{Options: options, original: original}
	switch {
	case !s.NoLimit && !before.Conclusive():
		s.Remedy = atLeast(s.Remedy, "mask", unauditedMask(original))
	case s.NoLimit && s.NameHosts && !before.Conclusive(): // two names at different times may be one person's
		s.Remedy = atLeast(s.Remedy, "mask", 2)
	case s.NoLimit && s.NameHosts:
		s.Remedy = atLeast(s.Remedy, "mask-rare", 2)
	}
	var err error
	switch o.Chosen = s.candidate(s.Remedy); {
	case o.Chosen.Kept.Requests == 0:
		return nil, ErrEmpty
	case s.NoLimit || !before.Conclusive():
		err = s.audit(ctx, o.Chosen)
	default:
		mayDrop := s.Limit > 0
		if !mayDrop {
			s.Limit = min(before.Chance.Value+Margin, 1)
		}
		o.Chosen, err = s.run(ctx, mayDrop)
		if o.Limit, o.Trials = s.Limit, s.trials; err == nil && !o.Chosen.Meets(o.Limit) {
			return o, nil
		}
	}
	if err != nil {
		return nil, err
	}
	o.measure(options)
	return o, ctx.Err()
}

// unauditedMask returns how many users must share a domain in a time step where nothing can be measured.
// It grows with the crowd, since in a large one even a rare domain has five users.
func unauditedMask(log *grouped.Log) float64 {
	most := 0
	for period := range log.Periods() {
		most = max(most, len(period))
	}
	return max(5, math.Ceil(math.Sqrt(float64(most))))
}

func (o *Outcome) measure(options Options) {
	o.Copy = o.Chosen.Remedy.ApplyGrouped(o.Original, options.Seed)
	o.Named = make([]bool, len(o.Copy.Hosts))
	if options.NameHosts {
		o.RequestsNamed = float64(nameDomains(o.Copy, o.Named, o.Before.Conclusive())) / float64(o.Copy.Requests())
	}
	o.SingledOutBefore, o.SingledOut = disclosure.SingledOut(o.Original, options.Seed), disclosure.SingledOut(o.Copy, options.Seed)
	o.HostsRecovered, o.HostsGuessed = disclosure.HostsRecovered(o.Copy, o.Named, options.Seed)
	o.Analyses = utility.Analyze(o.Original, o.Copy)
}
