// Package audit plays linkers against a log, and scores their links against the log's own users.
package audit

import (
	"context"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/linkage"
	"github.com/telltale-privacy/telltale/result"
)

// ErrNoGroundTruth is wrapped by the error for a log whose users cannot tell right links from wrong ones.
var ErrNoGroundTruth = linkage.ErrNoGroundTruth

// FewReturns is the number of returns below which a rate says little.
const FewReturns = 30

// A Doubt is a reason to suspect that a log's names do not follow people.
type Doubt int

// The doubts.
const (
	NoDoubt      Doubt = iota
	NamesRefuted       // sessions that look like one person's often bear different names
	NoSignal           // no linker is clearly better than guessing
)

// An Exposure says how many returning users are found when a linker must guess for every user.
type Exposure struct {
	Found  result.Estimate // the forced link rate: the highest of any linker, with the highest of each of their bounds
	Paper  result.Estimate // the same for the paper's linker alone, which may have been tried on fewer returns
	Chance result.Estimate // what guessing finds
	ByUser []UserTally     // of the linker that found the most
	Pairs  int             // of periods in a row
	Doubt  Doubt           // it matters for an original; a good copy gives NoSignal
}

// A UserTally counts the attempts to follow a user, those on which they returned, and those that found them.
type UserTally struct{ Attempts, Returns, Found int }

// ExposeOptions adjust Expose.
type ExposeOptions struct {
	// Scored, if set, picks the users to score. All users are in the crowd.
	Scored func(user uint32) bool
	// Within, if set, scores only pairs of periods whose Index both pass it. The linkers see the others too.
	Within func(index int64) bool
	// Thorough keeps the rival linkers to the end, even those that fall far behind.
	Thorough bool
	Seed     uint64
}

// Expose measures the exposure of a log's users.
//
// A log that cannot be measured gives an error that wraps [ErrNoGroundTruth], and rates that are not defined.
func Expose(ctx context.Context, sessions *hostlog.Sessions, o ExposeOptions) (Exposure, error) {
	old, err := linkage.Expose(ctx, sessions, linkage.ExposeOptions{Within: o.Within, Thorough: o.Thorough, Seed: o.Seed, Scored: o.Scored})
	e := Exposure{Found: old.Best, Paper: old.Paper, Chance: old.Chance, Pairs: old.Pairs}
	for _, u := range old.ByUser {
		e.ByUser = append(e.ByUser, UserTally{u[0], u[1], u[2]})
	}
	if strings.HasPrefix(old.Doubt, "sessions") {
		e.Doubt = NamesRefuted
	} else if old.Doubt != "" {
		e.Doubt = NoSignal
	}
	return e, err
}
