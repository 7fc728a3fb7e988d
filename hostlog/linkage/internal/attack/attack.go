// Package attack links sessions and scores the links. It is internal because it makes guesses about single
// sessions, and only aggregates may leave Telltale.
//
// There are two linkers: [Bayes], the method of Herrmann et al. (2010), and [Learned]. Neither is ever told whose
// session it looks at. A [Follower] plays one against a log and compares its links with the truth.
package attack

import (
	"context"

	"github.com/telltale-privacy/telltale/hostlog"
)

// A Linker guesses which sessions have the same user. It is not safe for concurrent use.
type Linker interface {
	// Observe returns a sample for each session of the next period.
	Observe(ctx context.Context, sessions []hostlog.Session) ([]*Sample, error)
	// Link matches the samples of one period with profiles of earlier ones.
	Link(ctx context.Context, profiles []Profile, samples []*Sample) (Guesses, error)
	// Forget drops whatever the linker has gathered from the periods so far.
	Forget()
}

// A Sample is a session without its user.
type Sample struct {
	visits   []hostlog.Visit
	portrait *portrait // for Learned only
}

// A Profile holds the samples that the attacker takes for one user's, oldest first.
type Profile []*Sample

// A Link says that a sample belongs to a profile. Both are positions in the arguments of [Linker.Link].
type Link struct{ Profile, Sample int }

// Guesses are a linker's answers.
type Guesses struct {
	Claimed []Link // the links that it stands by
	Sure    int    // how many of those, from the first on, leave it in next to no doubt
	Forced  []Link // those that it gives when it may not answer "absent"
}
