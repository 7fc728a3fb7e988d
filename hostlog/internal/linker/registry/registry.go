// Package registry lists the linkers, and is the one place that chooses among them.
package registry

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/internal/linker"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/bayes"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/cosine"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/learned"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/volume"
)

// Linkers lists every linker. The first is the one that is usually strongest, and that knows how sure it is.
var Linkers = slices.Concat(
	[]linker.Kind{learned.Kind(learned.Builtin)},
	bayes.Kinds(),
	cosine.Kinds,
	volume.Kinds,
)

// The names that stand for several linkers.
const (
	Best        = "best" // whichever is the strongest on the log at hand
	AllVariants = "all"
)

// A Lineup is the linkers that a user's choice stands for.
type Lineup struct {
	Name, Variant string // the choice, with its defaults filled in
	Kinds         []linker.Kind
	Lead          int // the kind whose figures are reported, unless a rival beats it
	// Rivals is set if the other kinds are there to beat the lead. Otherwise they are there to be listed beside it.
	Rivals bool
	// Reference is the kind that results are compared with: among rivals the published baseline, and otherwise the lead.
	Reference int
	// Referee checks whether a log's names follow people, which takes a linker that knows how sure it is.
	Referee linker.Kind
}

// Names lists what can be chosen. The first linker goes by Best, since it never runs without its rivals.
func Names() []string {
	names := []string{Best}
	for _, k := range Linkers[1:] {
		names = append(names, k.Name)
	}
	return slices.Compact(names)
}

// Transforms lists the variants of the paper's linker.
func Transforms() (transforms []string) {
	for _, k := range bayes.Kinds() {
		transforms = append(transforms, k.Variant)
	}
	return transforms
}

// Strongest returns all linkers, as rivals of the first.
func Strongest() Lineup {
	reference := slices.IndexFunc(Linkers, func(k linker.Kind) bool { return k.Name == bayes.Name && k.Default })
	return Lineup{Name: Best, Kinds: slices.Clone(Linkers), Rivals: true, Reference: reference, Referee: Linkers[0]}
}

// Choose returns the lineup for a linker's name and a transform. Either may be empty.
func Choose(name, transform string) (Lineup, error) {
	if name == "" && transform != "" {
		name = bayes.Name
	}
	switch {
	case name != "" && !slices.Contains(Names(), name):
		return Lineup{}, fmt.Errorf("there is no linker %q; choose one of %s", name, strings.Join(Names(), ", "))
	case transform != "" && name != bayes.Name:
		return Lineup{}, errors.New("only the paper's linker takes a transform; choose that linker, or leave the transform out")
	case name == "" || name == Best:
		return Strongest(), nil
	}
	isDefault := func(k linker.Kind) bool { return k.Default || k.Variant == "" }
	l := Lineup{Name: name, Variant: transform, Referee: Linkers[0]}
	for _, k := range Linkers {
		if k.Name == name && (transform == AllVariants || transform == k.Variant || transform == "" && isDefault(k)) {
			l.Kinds = append(l.Kinds, k)
		}
	}
	if len(l.Kinds) == 0 {
		return Lineup{}, fmt.Errorf("there is no transform %q", transform)
	}
	if l.Lead = max(slices.IndexFunc(l.Kinds, isDefault), 0); transform == "" && name == bayes.Name {
		l.Variant = l.Kinds[l.Lead].Variant
	}
	l.Reference = l.Lead
	return l, nil
}
