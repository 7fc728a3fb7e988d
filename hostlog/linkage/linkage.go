// Package linkage measures how well the users of a host log can be followed from one session to the next,
// judging by the hosts they visit and when.
//
// It implements Herrmann, Gerber, Banse and Federrath, "Analyzing Characteristic Host Access Patterns for
// Re-Identification of Web User Sessions" (2010), and a stronger linker. [Audit] plays an observer on the log as it
// is. [Simulate] runs balanced experiments on it.
//
// Every link is scored against the log's own users, and only aggregates are returned.
package linkage

import (
	"github.com/telltale-privacy/telltale/hostlog/internal/audit"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/registry"
)

// ErrNoGroundTruth is wrapped by the error for a log whose users cannot tell right links from wrong ones.
// It does not mean that the log is safe.
var ErrNoGroundTruth = audit.ErrNoGroundTruth

// A Linker is a way to guess which sessions have the same user.
type Linker string

// The linkers.
const (
	Best  Linker = "best"  // a fitted model that holds the whole log, or any other linker that beats it there
	Paper Linker = "paper" // multinomial naive Bayes, as in the paper
)

// Linkers lists the linkers.
func Linkers() []Linker { return convert[Linker](registry.Names()) }

// A Transform says how the paper's linker weighs counts: one of [Transforms], or [AllTransforms].
type Transform string

// Two of the values of a Transform.
const (
	TFN           Transform = "tfn" // the paper's best, and the default
	AllTransforms Transform = "all" // each in turn, for a table; the metrics are those of TFN
)

// Transforms lists the eight transforms in the paper's order. In their names, tf stands for the logarithm of counts,
// idf for weights that favor rare hosts, and n for vectors of length 1.
func Transforms() []Transform { return convert[Transform](registry.Transforms()) }

// An Attacker is a linker with its settings. The zero Attacker is the best one.
type Attacker struct {
	Linker    Linker    // by default Best, or Paper if Transform is set
	Transform Transform // for Paper only
}

// Validate reports whether a names an attacker.
func (a Attacker) Validate() error {
	_, err := a.lineup()
	return err
}

func (a Attacker) lineup() (registry.Lineup, error) {
	return registry.Choose(string(a.Linker), string(a.Transform))
}

func convert[To, From ~string](names []From) (converted []To) {
	for _, name := range names {
		converted = append(converted, To(name))
	}
	return converted
}
