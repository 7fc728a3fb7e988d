// Package fingerprint measures how well sites can be told apart by their Tor traces, with the
// methods of Cherubin, Jansen and Troncoso, "Online Website Fingerprinting" (USENIX Security 2022).
//
// [Audit] runs the paper's online protocol on a dataset, and [Follow] runs it on a live stream.
// [FewShot] and [Transfer] are closed-world experiments. Each takes a [Model], which turns traces
// into vectors. [Defend] runs such experiments with and without a defense.
//
// Every guess is scored against a label that the caller already has, and only aggregates come back.
// Nothing here names the site behind a trace.
package fingerprint

import (
	"errors"

	"github.com/telltale-privacy/telltale/internal/pseudonym"
	"github.com/telltale-privacy/telltale/trace"
)

// A Visit is a trace, with the part that it plays in the online protocol.
type Visit struct {
	trace.Trace
	Role Role

	row int // its place in the input
}

// A Role says what the online protocol does with a visit.
type Role int

// The roles.
const (
	Genuine Role = iota // guessed, scored and then learned
	Crawled             // learned and never scored: the attacker's own visit
	AtEntry             // guessed and scored apart, and never learned; dropped unless it opted in and has a label
)

func visitsOf(traces []trace.Trace, role Role) []Visit {
	visits := make([]Visit, len(traces))
	for i, t := range traces {
		visits[i] = Visit{Trace: t, Role: role, row: i}
	}
	return visits
}

func tracesOf(visits []Visit) []trace.Trace {
	traces := make([]trace.Trace, len(visits))
	for i, v := range visits {
		traces[i] = v.Trace
	}
	return traces
}

const minAggregate = pseudonym.MinAggregate

var errNoLabels = errors.New("no trace has a site's label, and guesses are only made to be scored against labels; check --unmonitored")
