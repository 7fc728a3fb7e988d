package audit

import (
	"errors"
	"fmt"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/prose"
)

// ErrNoGroundTruth is wrapped by the error for a log whose users cannot tell right links from wrong ones.
// It does not mean that the log is safe.
var ErrNoGroundTruth = errors.New("cannot measure this log")

const (
	// FewReturns is the number of returns below which a rate says little.
	FewReturns = 30
	// Where less than a share of users is back, their names do not follow people, and the few that come back are
	// likely accidents. The bar is higher if the returns are also few.
	leastReturning, leastReturningOfFew = 0.01, 0.05
)

// A Coverage notes whether a log has what it takes to score links.
type Coverage struct {
	periods, pairs int
	crowded        bool // whether some pair of periods began with more than one user
	severalUsers   bool
	firstUser      uint32
	latest         *hostlog.Period
}

// Add takes in the next period.
func (c *Coverage) Add(p *hostlog.Period) {
	isCrowded := func(p *hostlog.Period) bool { return p.Sessions[0].User != p.Sessions[len(p.Sessions)-1].User }
	if c.latest == nil {
		c.firstUser = p.Sessions[0].User
	} else if c.latest.Index+1 == p.Index {
		c.pairs, c.crowded = c.pairs+1, c.crowded || isCrowded(c.latest) || isCrowded(p)
	}
	c.severalUsers = c.severalUsers || isCrowded(p) || p.Sessions[0].User != c.firstUser
	c.periods, c.latest = c.periods+1, p
}

// CheckSize says what is missing from a log that is too small for any experiment.
func (c *Coverage) CheckSize(cut hostlog.Cut) error {
	switch period := PeriodName(cut); {
	case c.periods == 0:
		return Refusef("it holds no requests; it takes at least two users on two %ss in a row", period)
	case !c.severalUsers:
		return Refusef("it has only one user, and it takes at least two to tell apart; " +
			"if a router hides the devices behind it, log on the router")
	case c.periods == 1 && cut.Gap > 0:
		return hint.Wrap(Refusef("all its sessions begin in one %s, and it takes two in a row; add a longer log", period), hint.ShorterGap{})
	case c.periods == 1:
		return hint.Wrap(Refusef("it covers only one %s, and it takes two in a row; name the folder that also holds the older, rotated logs",
			period), hint.ShorterSession{})
	}
	return nil
}

// check says why the outcomes on a log mean nothing, if so.
func (c *Coverage) check(cut hostlog.Cut, total record) error {
	if err := c.CheckSize(cut); err != nil {
		return err
	}
	if c.pairs == 0 {
		return hint.Wrap(Refusef("it has no two %ss in a row; add the ones in between", PeriodName(cut)), hint.LongerSession{})
	}
	err := CheckReturns(cut, total.returned, total.attempts)
	if err == nil && !c.crowded {
		return hint.Wrap(Refusef("no %s that can be compared has more than one user, so there is nobody to tell apart; add more users",
			PeriodName(cut)), hint.LongerSession{})
	}
	return err
}

// CheckReturns refuses a log in which too few of the attempts to follow a user had anybody to find.
func CheckReturns(cut hostlog.Cut, returned, attempts int) error {
	switch share := float64(returned) / float64(attempts); {
	case share >= leastReturningOfFew || share >= leastReturning && returned >= FewReturns:
		return nil
	case cut.Gap > 0:
		return hint.Wrap(Refusef("too few users begin a session on the next %s too (%d of %d), as when they are seldom idle that long or "+
			"do not keep their names; that does not make it safe, so audit another log", PeriodName(cut), returned, attempts), hint.ShorterGap{})
	}
	return Refusef("too few users return the next %s under the same name (%d of %d), as when addresses change daily or "+
		"a log is already sanitized; that does not make it safe, so audit a log in which users keep their names",
		PeriodName(cut), returned, attempts)
}

// Refusef returns an error that wraps [ErrNoGroundTruth].
func Refusef(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrNoGroundTruth, fmt.Sprintf(format, args...))
}

// PeriodName returns what a report calls one period of a cut.
func PeriodName(cut hostlog.Cut) string {
	switch length := cut.WithDefaults().Length; length {
	case time.Hour:
		return "hour"
	case 24 * time.Hour:
		return "day"
	case 7 * 24 * time.Hour:
		return "week"
	default:
		return prose.Duration(length) + " period"
	}
}
