// Package audit plays the attacker's view of Herrmann et al. (2010), section 5.1: linkers try to find each user of each
// period among the sessions of the next, and their links are scored against the log's own users.
package audit

import (
	"cmp"
	"context"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/linkability"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/registry"
	"github.com/telltale-privacy/telltale/hostlog/internal/naming"
	"github.com/telltale-privacy/telltale/hostlog/internal/scratch"
)

// namedUsers is how many users an outcome lists when it is asked for names.
const namedUsers = 25

// Options adjust Run.
type Options struct {
	Lineup registry.Lineup
	// Learning lets a user's profile grow by the session that was claimed for them whenever exactly one was.
	Learning  bool
	ShowNames bool
	Seed      uint64
	Progress  func(done, total int) // of periods, whose total is not known; may be nil
}

// An Outcome is what an audit found.
type Outcome struct {
	Options
	Cut hostlog.Cut
	Exposure
	Strongest Score   // of the linker that linked the most
	Others    []Score // the lineup's reference if it has rivals, and otherwise all of it if it has several
	// EverLinked counts the users who were linked at least once.
	EverLinked  int
	Linkability linkability.Summary
	MostExposed []NamedUser // only if names were asked for
	Addresses   bool        // whether any user is a network address
	Trend       *Trend      // only if the users are a sample
}

// A Score is how one linker did.
type Score struct {
	Name, Variant string
	Rates
	Cases [Mistaken + 1]int // by Case
	// Sampled is set if it was judged on a sample of the returns. Only its rates Found and Chance then mean anything.
	Sampled bool
}

// A NamedUser is one of the most exposed users.
type NamedUser struct {
	Name            string
	Linked, Returns int
	Linkability     float64
	Host            string // that with the highest linkability
}

// Run audits a log. It ranges over the periods once. A log that cannot be measured gives an error that wraps
// [ErrNoGroundTruth].
func Run(ctx context.Context, sessions *hostlog.Sessions, options Options) (*Outcome, error) {
	if sessions.Population > 0 {
		return runWithTrend(ctx, sessions, options)
	}
	return run(ctx, sessions, options)
}

func run(ctx context.Context, sessions *hostlog.Sessions, options Options) (*Outcome, error) {
	lineup := options.Lineup
	c, hosts := newContest(lineup, sessions.Cut, options.Learning, options.Seed), linkability.NewTracker(sessions.Cut)
	c.progress, c.players[lineup.Reference].stays = options.Progress, true
	if err := c.play(ctx, sessions, func(p *hostlog.Period) error { return hosts.Add(ctx, p) }); err != nil {
		return nil, err
	}
	strongest := c.strongest()
	o := &Outcome{
		Options: options, Cut: sessions.Cut, Exposure: c.exposure(), Strongest: strongest.score(c.seed),
		Linkability: hosts.Summary(c.seed), Addresses: slices.ContainsFunc(sessions.Users, naming.IsAddress),
	}
	o.Strongest.Found = o.Found
	for i, p := range c.players {
		if lineup.Rivals && i == lineup.Reference || !lineup.Rivals && len(c.players) > 1 {
			o.Others = append(o.Others, p.score(c.seed))
		}
	}
	for _, r := range strongest.byUser {
		o.EverLinked += min(r.cases[Linked], 1)
	}
	if options.ShowNames {
		o.MostExposed = mostExposed(strongest.byUser, hosts, sessions)
	}
	return o, nil
}

func (p *player) score(seed uint64) Score {
	return Score{Name: p.Name, Variant: p.Variant, Rates: p.rates(seed), Cases: p.total.cases, Sampled: p.sampled}
}

func mostExposed(records []record, hosts *linkability.Tracker, sessions *hostlog.Sessions) (users []NamedUser) {
	signatures := hosts.Signatures()
	records = scratch.Extend(records, len(sessions.Users))
	slices.SortStableFunc(signatures, func(a, b linkability.Signature) int {
		return cmp.Or(records[b.User].cases[Linked]-records[a.User].cases[Linked], cmp.Compare(b.Highest(), a.Highest()))
	})
	for _, s := range signatures[:min(len(signatures), namedUsers)] {
		r := records[s.User]
		users = append(users, NamedUser{sessions.Users[s.User], r.cases[Linked], r.returned, s.Highest(), hosts.MostTelling(s, sessions.Hosts)})
	}
	return users
}
