package linkage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/narrate"
	"github.com/telltale-privacy/telltale/hostlog/internal/simulation"
	"github.com/telltale-privacy/telltale/result"
)

// A Factor is something that a simulation can vary, while the rest stays at the default setting.
type Factor string

// The factors, with the paper's figure for each.
const (
	Duration = Factor(simulation.Duration) // of a session; 3a, and 4
	Users    = Factor(simulation.Users)    // in a draw; 3b
	Offset   = Factor(simulation.Offset)   // between training and test; 3c
	Training = Factor(simulation.Training) // sessions for each user; 3d
	Proxies  = Factor(simulation.Proxies)  // that requests are split over; 5a
	KeepTop  = Factor(simulation.KeepTop)  // share of hosts that stays in the log; 5b and 5c
	SkipTop  = Factor(simulation.SkipTop)  // share of hosts that is removed; 5d
)

// Factors lists all factors.
func Factors() []Factor { return convert[Factor](simulation.Factors()) }

// A Simulation says which experiments Simulate runs. The zero value runs the paper's default setting alone.
type Simulation struct {
	Attacker
	Cut  hostlog.Cut // its length is the default setting's
	Vary []Factor
	// Users is how many users each draw has. Zero means 28, or with a warning all that a smaller log has.
	Users int
	// Each of Repeats picks the users anew, and draws sessions of theirs Draws times. Zero means 25 and 10.
	Repeats, Draws int
	Seed           uint64
	// Progress, if set, is told how many settings are done.
	Progress func(done, total int)
}

// Validate reports whether s can be run.
func (s Simulation) Validate() error {
	for _, f := range s.Vary {
		if !slices.Contains(Factors(), f) {
			return fmt.Errorf("cannot vary %q; choose among %s", f, strings.Join(convert[string](Factors()), ", "))
		}
	}
	switch {
	case s.Users < 0 || s.Users == 1:
		return errors.New("a draw needs at least two users")
	case s.Repeats < 0 || s.Draws < 0 || s.Repeats > 1000 || s.Draws > 1000:
		return errors.New("repeats and draws must each be from 1 to 1000")
	}
	return cmp.Or(s.Attacker.Validate(), s.Cut.Validate())
}

// Simulate runs the balanced experiments of the paper's sections 5.2 and 6. Each draw takes a number of users, and
// for each a session to train on and a later one to recognize. It cuts the source once for each session length that
// it needs, and keeps only the sessions that it draws.
//
// A setting that the log is too small for gets no value, and a warning. If that is so for the default setting,
// the error wraps [ErrNoGroundTruth]. A log whose names may not follow people gives a result that is marked as inconclusive.
func Simulate(ctx context.Context, source hostlog.Source, s Simulation) (*result.Result, error) {
	lineup, err := s.lineup()
	if err := cmp.Or(s.Validate(), err); err != nil {
		return nil, err
	}
	outcome, err := simulation.Run(ctx, source, simulation.Options{
		Lineup: lineup, Cut: s.Cut, Vary: convert[simulation.Factor](s.Vary),
		Users: s.Users, Repeats: s.Repeats, Draws: s.Draws, Seed: s.Seed, Progress: s.Progress,
	})
	if err != nil {
		return nil, err
	}
	return narrate.Simulation(outcome), nil
}
