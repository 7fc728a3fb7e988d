package attack

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/trace/extractor"
)

// A Kind declares an attack. Help, completion and the names of metrics follow from it.
type Kind struct {
	Name    string // as users type it, such as "kfp"
	Title   string // as papers print it, such as "k-FP"
	Summary string // what it is, in a few words
	Year    int    // of its paper, which orders tables; 0 comes first

	Embeds     bool // it reads Sample.Embedding
	NeedsTimes bool
	Network    bool // all it does is train a neural network
	KeepsSums  bool // with Config.SumsOnly, its Learner keeps no example

	New func(Config) (Attack, error)
}

// A Config says how to run an attack. The zero value gives its authors' settings.
type Config struct {
	// Extractor is where Sample.Embedding comes from, or nil if the vectors were given. An attack may fine-tune a copy of its model.
	Extractor *extractor.Extractor
	// Untimed says that the traces have no times, and Sized that they are packets with sizes.
	Untimed, Sized bool
	// SumsOnly forbids keeping any example, as the monitor does.
	SumsOnly bool
	// NoNetworks leaves out the members of an ensemble that train a network.
	NoNetworks bool
	// HalfLife halves a visit's weight with every so many later visits to its site. With 0, all weigh the same.
	HalfLife float64
	// Epochs fixes how long a network trains. With 0, it trains until a validation part of its training set stops improving.
	Epochs int
	// Trees is the size of a forest.
	Trees int
}

// The names of two attacks: the default, and the rule of the 2022 paper.
const (
	Best        = "best"
	NearestMean = "nearest-mean"
)

var kinds []Kind

// Register adds an attack. Its file calls this from init.
func Register(k Kind) {
	kinds = append(kinds, k)
	slices.SortFunc(kinds, func(a, b Kind) int { return cmp.Or(cmp.Compare(a.Year, b.Year), cmp.Compare(a.Name, b.Name)) })
}

// Kinds returns all attacks, the default first.
func Kinds() []Kind { return slices.Clone(kinds) }

// Lookup returns the attack with the given name.
func Lookup(name string) (Kind, error) {
	names := make([]string, len(kinds))
	for i, k := range kinds {
		if names[i] = k.Name; k.Name == name {
			return k, nil
		}
	}
	return Kind{}, fmt.Errorf("there is no attack %q; choose from %s", name, strings.Join(names, ", "))
}
