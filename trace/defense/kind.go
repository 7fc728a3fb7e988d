package defense

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/trace"
)

// kinds lists the defenses that [Parse] knows. Each is declared in a file of its own.
var kinds = []kind{frontKind, tamarawKind, regulatorKind, wtfPadKind, trafficSliverKind, maybenotKind}

// A kind declares a defense.
type kind struct {
	name, summary string
	// presets returns new copies of the published settings. The first is the default.
	presets func() []preset
	// A kind with an argument has one preset, which is a loader.
	argument string
	// needsLink says that there is no simulation without a link.
	needsLink bool
}

type preset struct {
	name string
	simulator
}

// A simulator is a defense of this package.
type simulator interface {
	settings() []setting
	// simulate returns all cells of a visit under the defense, on a link, or as in its paper if that is nil.
	// It need not set their sizes. With errRunningOn, the trace is whole.
	simulate(t trace.Trace, l *Link, rng *rand.Rand) (trace.Trace, error)
}

// errRunningOn says that a defense had not stopped when its simulation ended, after the last real cell.
var errRunningOn = errors.New("the defense runs on")

// A splitter is a simulator that sends a visit over several paths, of which the observer sees one.
type splitter interface {
	paths(t trace.Trace, rng *rand.Rand) []trace.Trace
}

// A loader is a simulator that takes an argument. It returns the file that it read, if any.
type loader interface {
	load(argument string) (file string, err error)
}

func (k kind) hasSetting(word string) bool {
	name, _, found := strings.Cut(word, "=")
	return found && slices.ContainsFunc(k.presets()[0].settings(), func(s setting) bool { return strings.EqualFold(s.name, name) })
}

// A Kind describes a defense that [Parse] knows, for help and completion.
type Kind struct {
	Name    string
	Summary string
	// Argument is what must follow the name and a colon, such as FILE. Most defenses have none.
	Argument string
	// Presets names the published settings. The first is the default.
	Presets []string
	// Settings holds each setting with its default, as in "client=1700".
	Settings []string
}

// Kinds lists the defenses that [Parse] knows.
func Kinds() []Kind {
	list := make([]Kind, len(kinds))
	for i, k := range kinds {
		list[i] = Kind{Name: k.name, Summary: k.summary, Argument: k.argument}
		for _, p := range k.presets() {
			if p.name != "" {
				list[i].Presets = append(list[i].Presets, p.name)
			}
		}
		for _, s := range k.presets()[0].settings() {
			list[i].Settings = append(list[i].Settings, s.String())
		}
	}
	return list
}

const mostDummies = 100_000

// A setting is a field of a simulator, with the range of its values. Durations count in seconds.
type setting struct {
	name        string
	field       any // *int, *float64 or *time.Duration
	least, most float64
}

func (s setting) set(value string) (err error) {
	switch field := s.field.(type) {
	case *int:
		*field, err = strconv.Atoi(value)
	case *float64:
		*field, err = strconv.ParseFloat(value, 64)
	case *time.Duration:
		*field, err = time.ParseDuration(value)
	}
	if err != nil {
		return fmt.Errorf("cannot read %q; %s", s.name+"="+value, s.rule())
	}
	return nil
}

func (s setting) check() error {
	if value, text := s.value(); !(value >= s.least && value <= s.most) {
		return fmt.Errorf("%s, not %s", s.rule(), text)
	}
	return nil
}

func (s setting) value() (float64, string) {
	switch field := s.field.(type) {
	case *int:
		return float64(*field), strconv.Itoa(*field)
	case *time.Duration:
		return field.Seconds(), field.String()
	}
	value := *s.field.(*float64)
	return value, fmt.Sprint(value)
}

func (s setting) String() string {
	_, text := s.value()
	return s.name + "=" + text
}

func (s setting) rule() string {
	switch s.field.(type) {
	case *int:
		return fmt.Sprintf("%s takes a whole number from %g to %g", s.name, s.least, s.most)
	case *time.Duration:
		return fmt.Sprintf("%s takes a time from %v to %s", s.name, seconds(s.least), prose.Duration(seconds(s.most)))
	}
	return fmt.Sprintf("%s takes a number from %g to %g", s.name, s.least, s.most)
}
