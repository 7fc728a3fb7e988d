package remedy

import (
	"errors"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
	"github.com/telltale-privacy/telltale/hostlog/internal/split"
	"github.com/telltale-privacy/telltale/internal/prose"
)

// A Strategy is a way to deal requests into fragments.
type Strategy = split.Strategy

// The strategies. None depends on the user, or the fragments' pattern would be a name of its own.
const (
	AtRandom = split.AtRandom // also the default
	ByTime   = split.ByTime   // a fragment is one of the equal parts of a period
	ByHost   = split.ByHost   // a fragment holds all requests for some of the hosts
)

const maxFragments = 100

// splitSessions has no strengths to search: a copy is also audited with its fragments put together again.
var splitSessions = &Step{
	Name:  "split",
	Usage: "split each session into `N` fragments, each with its own name",
	Describe: func(n float64) string {
		return "Each session is split into " + prose.Count(int(n), "fragment") + ", each under a name of its own"
	},
	Apply: splitEach,
	field: func(r *Remedy) any { return &r.Split },
	check: func(r Remedy, cut hostlog.Cut) error {
		switch {
		case r.Split < 0 || r.Split > maxFragments:
			return errors.New("a session can be split into 1 to 100 fragments")
		case !slices.Contains([]Strategy{"", AtRandom, ByTime, ByHost}, r.SplitBy):
			return errors.New("sessions are split by random, time or host")
		case r.SplitBy == ByTime && time.Duration(r.Split)*r.TimeStep > cut.Length:
			return errors.New("a session has fewer time steps than fragments; split into fewer, or take a finer time step")
		}
		return nil
	},
}

func splitEach(log *grouped.Log, s Setting) {
	log.Tidy()
	clock, length := log.Cut.Clock(), int64(log.Cut.Length/time.Second)
	whole, counts := log.Sessions, make([]uint32, int(s.Strength))
	log.Sessions = nil
	for i := range whole {
		session := &whole[i]
		fragments := slices.Repeat([]grouped.Session{{User: session.User, Origin: session.Origin}}, len(counts))
		for _, r := range session.Rows {
			at := session.Time(r)
			part := (clock.Local(at) - clock.Period(at)*length) * int64(len(counts)) / length
			clear(counts)
			s.splitBy.Deal(split.Batch{Count: r.Count, Part: int(part), Host: log.Random(s.seed, r.Host), Own: s.ofRow(log, session, r)}, counts)
			for j, count := range counts {
				if r.Count = count; count > 0 {
					fragments[j].Rows = append(fragments[j].Rows, r)
				}
			}
		}
		log.Sessions, session.Rows = append(log.Sessions, fragments...), nil
	}
	log.Tidy()
}
