package linkage

import (
	"errors"
	"fmt"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/linkage/internal/attack"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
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

// A coverage notes whether a log has what it takes to score links.
type coverage struct {
	periods, pairs int
	crowded        bool // whether some pair of periods began with more than one user
	severalUsers   bool
	firstUser      uint32
	latest         *hostlog.Period
}

func (c *coverage) add(p *hostlog.Period) {
	isCrowded := func(p *hostlog.Period) bool { return p.Sessions[0].User != p.Sessions[len(p.Sessions)-1].User }
	if c.latest == nil {
		c.firstUser = p.Sessions[0].User
	} else if c.latest.Index+1 == p.Index {
		c.pairs, c.crowded = c.pairs+1, c.crowded || isCrowded(c.latest) || isCrowded(p)
	}
	c.severalUsers = c.severalUsers || isCrowded(p) || p.Sessions[0].User != c.firstUser
	c.periods, c.latest = c.periods+1, p
}

// checkSize says what is missing from a log that is too small for any experiment.
func (c *coverage) checkSize(cut hostlog.Cut) error {
	switch period := periodName(cut); {
	case c.periods == 0:
		return refusef("it holds no requests; it takes at least two users on two %ss in a row", period)
	case !c.severalUsers:
		return refusef("it has only one user, and it takes at least two to tell apart; " +
			"if a router hides the devices behind it, log on the router")
	case c.periods == 1 && cut.Gap > 0:
		return refusef("all its sessions begin in one %s, and it takes two in a row; add a longer log, or choose a shorter --idle-gap", period)
	case c.periods == 1:
		return refusef("it covers only one %s, and it takes two in a row; name the folder that also holds the older, rotated logs, "+
			"or choose a shorter --session", period)
	}
	return nil
}

// check says why the outcomes on a log mean nothing, if so.
func (c *coverage) check(cut hostlog.Cut, total attack.Record) error {
	if err := c.checkSize(cut); err != nil {
		return err
	}
	if c.pairs == 0 {
		return refusef("it has no two %ss in a row; add the ones in between, or choose a longer --session", periodName(cut))
	}
	err := checkReturns(cut, total.Returned, total.Attempts)
	if err == nil && !c.crowded {
		return refusef("no %s that can be compared has more than one user, so there is nobody to tell apart; choose a longer --session",
			periodName(cut))
	}
	return err
}

// checkReturns refuses a log in which too few of the attempts to follow a user had anybody to find.
func checkReturns(cut hostlog.Cut, returned, attempts int) error {
	switch share := float64(returned) / float64(attempts); {
	case share >= leastReturningOfFew || share >= leastReturning && returned >= FewReturns:
		return nil
	case cut.Gap > 0:
		return refusef("too few users begin a session on the next %s too (%d of %d); either they are seldom idle that long, so try a "+
			"shorter --idle-gap, or they do not keep their names, which does not make the log safe", periodName(cut), returned, attempts)
	}
	return refusef("too few users return the next %s under the same name (%d of %d), as when addresses change daily or "+
		"a log is already sanitized; that does not make it safe, so audit a log in which users keep their names",
		periodName(cut), returned, attempts)
}

func refusef(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrNoGroundTruth, fmt.Sprintf(format, args...))
}

// periodName returns what a report calls one period of a cut.
func periodName(cut hostlog.Cut) string {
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

// coverageDoubt returns a warning if the rates rest on few of a log's users, or "".
func coverageDoubt(returning, all int) string {
	if 2*returning >= all {
		return ""
	}
	return fmt.Sprintf("only %d of %s ever return under the same name, and the rates say nothing of the others, "+
		"who may be people whose address changes", returning, prose.Count(all, "user"))
}

const (
	// luckMargin is how far above guessing a rate must surely be. The best of several linkers is lucky more often than one.
	luckMargin = 1.2
	// On a real log, names confirm over 90% of the links that the fitted model is sure of. They are doubted if they
	// surely confirm less than leastConfirmed, in more than a few cases, and in enough to move the rates.
	leastConfirmed, fewRefuted, materialShare = 0.75, 5, 0.15
)

// The reasons to doubt that a log's names follow people.
const (
	namesRefuted = "sessions that look like one person's often bear different names, as when addresses change hands"
	noSignal     = "no linker is clearly better than guessing, as when addresses change hands or the log is very small"
)

// doubtNames returns one of those reasons, or "". Where names change hands, right links count as wrong, and the log
// would look the safer the more often they do.
func doubtNames(found result.Estimate, chance float64, model attack.Record) string {
	refuted := model.Sure - model.Confirmed
	switch {
	case refuted >= fewRefuted && float64(refuted) >= materialShare*float64(model.Exposed) &&
		result.Proportion(model.Confirmed, model.Sure).High < leastConfirmed:
		return namesRefuted
	case found.Low <= luckMargin*chance:
		return noSignal
	}
	return ""
}

// MarkInconclusive says in r that low rates mean nothing, for the reason in an [Exposure]'s Doubt.
func MarkInconclusive(r *result.Result, doubt string) {
	r.Inconclusive = doubt + "; that does not show that the log is safe, so use a longer one in which users keep their names"
	r.Warnf("%s", r.Inconclusive)
}
