// Package remedy makes a log tell less: it drops requests, coarsens hosts and times, and splits users.
// Most remedies follow section 6 of Herrmann et al. (2010). Package sanitize measures what they buy.
package remedy

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/internal/prose"
)

// maxSplit is the most fragments that a user can be split into.
const maxSplit = 100

// A Remedy is a set of changes to a log. The zero Remedy changes nothing.
type Remedy struct {
	// TimeStep rounds times down. It must divide the length of a session.
	TimeStep time.Duration
	// Domains replaces each host by its registrable domain. The next four fields then speak of domains.
	Domains bool
	// KeepTop keeps only the most popular share of the hosts, and SkipTop drops it. See [DroppedByRank].
	KeepTop, SkipTop float64
	// MinUsers drops the hosts that fewer users than this ask for in the whole log.
	MinUsers int
	// MaxHosts keeps, of what is left, only this many hosts of each user and period, with all their requests. They are
	// drawn at random, and busier ones more often. Unlike the fields above, it leaves rare hosts in the log.
	MaxHosts int
	// Sample keeps only this share of the requests, at random. Those that agree in user, host and second go together.
	Sample float64
	// Split deals each user's requests into this many fragments, in the way that SplitBy names.
	Split   int
	SplitBy Strategy
}

// A Strategy is a way to deal requests into fragments.
type Strategy string

// The strategies. None depends on the user, or the fragments' pattern would be a name of its own.
const (
	AtRandom Strategy = "random" // also the default
	ByTime   Strategy = "time"   // a fragment is one of the equal parts of a period
	ByHost   Strategy = "host"   // a fragment holds all requests for some of the hosts
)

// Validate reports whether r can be applied to sessions that are cut this way.
func (r Remedy) Validate(cut hostlog.Cut) error {
	isShare := func(x float64) bool { return x >= 0 && x <= 1 }
	length := cut.WithDefaults().Length
	switch {
	case r.TimeStep < 0 || r.TimeStep%time.Second != 0 || r.TimeStep > 0 && length%r.TimeStep != 0:
		return fmt.Errorf("the time step must be whole seconds that divide the session length, "+
			"and %s does not divide %s; choose another --time-step",
			prose.Duration(r.TimeStep), prose.Duration(length))
	case !isShare(r.KeepTop) || !isShare(r.SkipTop) || !isShare(r.Sample):
		return errors.New("a share of hosts or requests must lie between 0 and 1, such as 0.05 for 5%")
	case r.MinUsers < 0 || r.MaxHosts < 0:
		return errors.New("a number of users or hosts cannot be negative")
	case r.Split < 0 || r.Split > maxSplit:
		return errors.New("a user can be split into 1 to 100 fragments")
	case !slices.Contains([]Strategy{"", AtRandom, ByTime, ByHost}, r.SplitBy):
		return errors.New("users are split by random, time or host")
	case r.SplitBy == ByTime && time.Duration(r.Split)*r.TimeStep > length:
		return errors.New("a session has fewer time steps than fragments; split into fewer, or take a finer time step")
	}
	return cut.Validate()
}
