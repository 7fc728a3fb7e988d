// Package linkage measures how well the users of a host log can be followed from one session to the next,
// judging by the hosts they visit and when.
//
// It implements Herrmann, Gerber, Banse and Federrath, "Analyzing Characteristic Host Access Patterns for
// Re-Identification of Web User Sessions" (2010), and a stronger linker. [Audit] plays an observer on the log as it
// is. [Simulate] runs balanced experiments on it. [Expose] gives the one figure that a remedy is judged by.
//
// Every link is scored against the log's own users, and only aggregates are returned.
package linkage

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/linkage/internal/attack"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

// A Linker is a way to guess which sessions have the same user.
type Linker string

// The linkers.
const (
	Best  Linker = "best"  // a small fitted model, or the paper's linker under any transform that beats it on the log
	Paper Linker = "paper" // multinomial naive Bayes, as in the paper
)

// A Transform says how the paper's linker weighs counts: one of [Transforms], or [AllTransforms].
type Transform string

// Two of the values of a Transform.
const (
	TFN           Transform = "tfn" // the paper's best, and the default
	AllTransforms Transform = "all" // each in turn, for a table; the metrics are those of TFN
)

// Transforms lists the eight transforms in the paper's order. In their names, tf stands for the logarithm of counts,
// idf for weights that favor rare hosts, and n for vectors of length 1.
func Transforms() []Transform {
	return []Transform{"none", "n", "idf", "idfn", "tf", TFN, "tfidf", "tfidfn"}
}

// An Attacker is a linker with its settings. The zero Attacker is the best one.
type Attacker struct {
	Linker    Linker    // by default Best, or Paper if Transform is set
	Transform Transform // for Paper only
}

// Validate reports whether a names an attacker.
func (a Attacker) Validate() error {
	switch {
	case a.Linker != "" && a.Linker != Best && a.Linker != Paper:
		return fmt.Errorf("there is no linker %q; choose best or paper", a.Linker)
	case a.Transform != "" && a.Transform != AllTransforms && !slices.Contains(Transforms(), a.Transform):
		return fmt.Errorf("there is no transform %q", a.Transform)
	case a.Transform != "" && a.Linker == Best:
		return errors.New("only the paper's linker takes a transform; choose that linker, or leave the transform out")
	}
	return nil
}

// lead returns the one attacker whose metrics a asks for, with its defaults filled in.
func (a Attacker) lead() Attacker {
	switch {
	case a.Transform == AllTransforms:
		return Attacker{Paper, TFN}
	case a.Linker == Paper || a.Transform != "":
		return Attacker{Paper, cmp.Or(a.Transform, TFN)}
	}
	return Attacker{Linker: Best}
}

// papers returns the paper's linker under each transform.
func papers() (attackers []Attacker) {
	for _, t := range Transforms() {
		attackers = append(attackers, Attacker{Paper, t})
	}
	return attackers
}

// newLinker returns the linker of a lead, or of one of the papers. For Best, that is the fitted model.
func (a Attacker) newLinker(cut hostlog.Cut, seed uint64) attack.Linker {
	if a.Linker == Best {
		return attack.NewLearned(attack.Builtin(), cut, seed)
	}
	name := string(a.Transform)
	return &attack.Bayes{TF: strings.HasPrefix(name, "tf"), IDF: strings.Contains(name, "idf"), Normalize: strings.HasSuffix(name, "n")}
}

func (a Attacker) record(r *result.Result) {
	r.Set("linker", string(a.lead().Linker))
	if a.lead().Linker == Paper {
		r.Set("transform", string(cmp.Or(a.Transform, TFN)))
	}
}

// RecordCut adds to r the settings that say where sessions end.
func RecordCut(r *result.Result, cut hostlog.Cut) {
	cut = cut.WithDefaults()
	r.Set("session", prose.Duration(cut.Length))
	r.Set("timezone", cut.Zone.String())
	if cut.Gap > 0 {
		r.Set("idle_gap", prose.Duration(cut.Gap))
	}
}
