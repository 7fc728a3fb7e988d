package linkage

import (
	"context"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/audit"
	"github.com/telltale-privacy/telltale/hostlog/internal/narrate"
	"github.com/telltale-privacy/telltale/result"
)

// Options adjust Audit. The zero value plays the best linker.
type Options struct {
	Attacker
	// Learning lets a user's profile grow by the session that was claimed for them whenever exactly one was,
	// rightly or wrongly. After any other outcome the profile starts afresh.
	Learning bool
	// ShowNames lists the most exposed users, and the hosts that give them away, by name.
	ShowNames bool
	Seed      uint64
	// Progress, if set, is told how many periods are done. The total is 0, since it is not known.
	Progress func(done, total int)
}

// Audit plays the attacker's view of the paper's section 5.1: it tries to find each user of each period among the
// sessions of the next. It also reports the linkability of section 5.3. It ranges over the periods once.
// If the users are a sample, it adds the rates among a half, a quarter and an eighth of them.
//
// A log that cannot be measured gives an error that wraps [ErrNoGroundTruth]. One whose names may not follow
// people gives a result that is marked as inconclusive.
func Audit(ctx context.Context, sessions *hostlog.Sessions, options Options) (*result.Result, error) {
	lineup, err := options.lineup()
	if err != nil {
		return nil, err
	}
	outcome, err := audit.Run(ctx, sessions, audit.Options{
		Lineup: lineup, Learning: options.Learning, ShowNames: options.ShowNames, Seed: options.Seed, Progress: options.Progress,
	})
	if err != nil {
		return nil, err
	}
	return narrate.Audit(outcome), nil
}
