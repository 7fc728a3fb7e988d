package remedy

import (
	"errors"
	"math"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
	"github.com/telltale-privacy/telltale/internal/splitmix"
)

// Steps lists the steps in the order in which they are applied. The flags, the search and the reports follow from it.
var Steps = []*Step{
	timeStep,
	domains,
	keepTop,
	skipTop,
	minUsers,
	maxHosts,
	sample,
	maskRare,
	maskLight,
	mask,
	splitSessions,
}

// A Step is one kind of change to a log.
type Step struct {
	Name string
	// Usage says in a line what the step does. A word in back quotes stands for its strength.
	Usage string
	Unit  Unit
	// Drops says that the step removes requests.
	Drops bool
	// Strengths lists those that a search may try on a log of so many users, the mildest first.
	// It is nil for a step that is applied only when asked for.
	Strengths func(users int) []float64
	// Describe says in a sentence, without its period, how a copy differs from the original.
	Describe func(strength float64) string
	// Apply changes a log in place. The strength is not 0.
	Apply func(*grouped.Log, Setting)

	field func(*Remedy) any               // points to the strength, if Remedy has a field for it
	check func(Remedy, hostlog.Cut) error // of more than the unit
}

// A Setting says how a step is applied.
type Setting struct {
	Strength float64
	seed     splitmix.Hash // differs between steps, so that their random choices are independent
	splitBy  Strategy
}

// A Unit says what kind of number a strength is.
type Unit int

// The units.
const (
	Count  Unit = iota // a whole number
	Share              // from 0 to 1
	Length             // of time, in seconds
	Switch             // 0 or 1
)

func (u Unit) check(strength float64) error {
	switch {
	case u == Share && !(strength >= 0 && strength <= 1):
		return errors.New("a share of hosts or requests must lie between 0 and 1, such as 0.05 for 5%")
	case u != Share && !(strength >= 0 && strength == math.Trunc(strength) && strength <= math.MaxInt32):
		return errors.New("a number of users, hosts or requests must be whole, and cannot be negative")
	}
	return nil
}

// growing returns whole numbers from first up to last, each about a third more than the one before.
func growing(first, last int) (numbers []float64) {
	for n := first; n <= last; n += max(n/3, 1) {
		numbers = append(numbers, float64(n))
	}
	return numbers
}

// dropHosts removes all requests for some hosts.
func dropHosts(log *grouped.Log, dropped func(host uint32) bool) {
	log.Update(func(_ *grouped.Session, r *grouped.Row) {
		if dropped(r.Host) {
			r.Count = 0
		}
	})
	log.Tidy()
}
