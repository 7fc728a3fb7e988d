// Package linker defines what a linker is: something that guesses which sessions have the same user. A linker is never
// told whose session it looks at. Linkers are internal because they make guesses about single sessions, and only
// aggregates may leave Telltale. Package registry lists them.
package linker

import (
	"context"

	"github.com/telltale-privacy/telltale/hostlog"
)

// A Linker guesses which sessions have the same user. It is not safe for concurrent use.
type Linker interface {
	// Observe shows the linker a window of a log, in time order, in place of the last. A period may be empty.
	Observe(ctx context.Context, window []Period) error
	// Link matches sessions of one period of the window with profiles. Each profile ends in an earlier period of it.
	Link(ctx context.Context, profiles []Profile, sessions []*Session) (Guesses, error)
}

// A Kind describes a linker to the experiments, which know nothing else of it.
type Kind struct {
	Name    string
	Variant string // for a linker that has several, such as the paper's transforms
	Default bool   // whether this variant is the one that the name alone stands for
	// Independent is set if each session gets one forced guess, which is no better for Link being given few sessions.
	// Such a linker can be judged on a sample of them.
	Independent bool
	// New returns a linker for sessions that were cut this way. The seed settles ties.
	New func(cut hostlog.Cut, seed uint64) Linker
}

// A Session is a session without its user.
type Session struct {
	Start  int64 // Unix seconds
	Visits []hostlog.Visit
}

// A Period holds the sessions of one period of a log. They come sorted by user, so a linker that broke ties by position
// on both sides would be given the answer.
type Period struct {
	Index    int64
	Sessions []*Session
}

// Anonymize returns a period without its users.
func Anonymize(period *hostlog.Period) Period {
	p, sessions := Period{period.Index, make([]*Session, len(period.Sessions))}, make([]Session, len(period.Sessions))
	for i, s := range period.Sessions {
		sessions[i], p.Sessions[i] = Session{s.Start, s.Visits}, &sessions[i]
	}
	return p
}

// A Profile holds the sessions that the attacker takes for one user's, oldest first.
type Profile []*Session

// A Link says that a session belongs to a profile. Both are positions in the arguments of [Linker.Link].
type Link struct{ Profile, Session int }

// Guesses are a linker's answers.
type Guesses struct {
	Claimed []Link    // the links that it stands by
	Beliefs []float64 // the probability that it gives each of those, or nil if it cannot say
	Forced  []Link    // those that it gives when it may not answer "absent"
}
