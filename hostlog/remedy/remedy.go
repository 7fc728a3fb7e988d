// Package remedy makes a log tell less: it masks or drops hosts, coarsens hosts and times, and splits sessions.
// Several remedies follow section 6 of Herrmann et al. (2010). Package sanitize measures what they buy.
//
// A [Remedy] gives a strength to some of the [Steps].
package remedy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/internal/splitmix"
)

// A Remedy is a set of changes to a log. The zero Remedy changes nothing.
// The steps that have no field here, such as "mask", are set by [Remedy.With].
type Remedy struct {
	// TimeStep rounds times down. It must divide the length of a session.
	TimeStep time.Duration
	// Domains replaces each host by its registrable domain. The next four fields then speak of domains.
	Domains bool
	// KeepTop keeps only the most popular share of the hosts, and SkipTop drops it. Hosts that tie with its last belong to it.
	KeepTop, SkipTop float64
	// MinUsers drops the hosts that fewer users than this ask for in the whole log.
	MinUsers int
	// MaxHosts keeps, of what is left, only this many hosts of each session, with all their requests. They are
	// drawn at random, and busier ones more often. Unlike the fields above, it leaves rare hosts in the log.
	MaxHosts int
	// Sample keeps only this share of the requests, at random.
	Sample float64
	// Split deals each session's requests into this many fragments, in the way that SplitBy names.
	Split   int
	SplitBy Strategy

	others map[string]float64 // by the name of a step
}

// With returns r with a strength for the step of that name. A length is in seconds, a switch is 1, and 0 is off.
func (r Remedy) With(name string, strength float64) Remedy {
	switch field := r.field(name).(type) {
	case *time.Duration:
		*field = time.Duration(strength * float64(time.Second))
	case *bool:
		*field = strength != 0
	case *int:
		*field = int(strength)
	case *float64:
		*field = strength
	default:
		others := map[string]float64{}
		maps.Copy(others, r.others)
		others[name], r.others = strength, others
	}
	return r
}

// Strength returns the strength of the step of that name, as [Remedy.With] takes it.
func (r Remedy) Strength(name string) float64 {
	switch field := r.field(name).(type) {
	case *time.Duration:
		return field.Seconds()
	case *bool:
		if *field {
			return 1
		}
	case *int:
		return float64(*field)
	case *float64:
		return *field
	}
	return r.others[name]
}

func (r *Remedy) field(name string) any {
	if step := stepNamed(name); step != nil && step.field != nil {
		return step.field(r)
	}
	return nil
}

// Validate reports whether r can be applied to sessions that are cut this way.
func (r Remedy) Validate(cut hostlog.Cut) error {
	if err := cut.Validate(); err != nil {
		return err
	}
	for name := range r.others {
		if stepNamed(name) == nil {
			return fmt.Errorf("there is no remedy %q", name)
		}
	}
	for _, step := range Steps {
		err := step.Unit.check(r.Strength(step.Name))
		if step.check != nil {
			err = cmp.Or(step.check(r, cut.WithDefaults()), err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Describe says what each step of r does to a copy, in the order in which they are applied.
func (r Remedy) Describe() (effects []string) {
	for _, step := range Steps {
		if strength := r.Strength(step.Name); strength != 0 {
			effects = append(effects, step.Describe(strength))
		}
	}
	return effects
}

// Settings spells each step of r as its name and strength, such as "time-step 1h" or "domains".
func (r Remedy) Settings() (settings []string) {
	for _, step := range Steps {
		switch strength := r.Strength(step.Name); {
		case strength == 0:
		case step.Unit == Switch:
			settings = append(settings, step.Name)
		case step.Unit == Length:
			settings = append(settings, step.Name+" "+prose.Duration(time.Duration(strength)*time.Second))
		default:
			settings = append(settings, step.Name+" "+strconv.FormatFloat(strength, 'f', -1, 64))
		}
	}
	if r.Split > 0 {
		settings = append(settings, "split-by "+string(cmp.Or(r.SplitBy, AtRandom)))
	}
	return settings
}

// Apply returns the sessions of log as the reader of a copy would see them after r, with their true users. Hosts have
// no names there, and one that is masked has another number in each session. The fragments of a split are sessions.
func (r Remedy) Apply(log *hostlog.Log, cut hostlog.Cut, seed uint64) (*hostlog.Sessions, error) {
	if err := r.Validate(cut); err != nil {
		return nil, err
	}
	builder := grouped.NewBuilder(cut, r.TimeStep)
	builder.Add(log.Requests, nil)
	return r.ApplyGrouped(builder.Log(log.Users, log.Hosts), seed).Observed(false), nil
}

// ApplyGrouped is Apply for package sanitize. It leaves log as it is, and r must be valid.
func (r Remedy) ApplyGrouped(log *grouped.Log, seed uint64) *grouped.Log {
	log = log.Clone()
	for _, step := range Steps {
		if strength := r.Strength(step.Name); strength != 0 {
			own := splitmix.Hash(xxhash.Sum64String(step.Name)).Mix(seed)
			step.Apply(log, Setting{Strength: strength, seed: own, splitBy: r.SplitBy})
		}
	}
	return log
}

func stepNamed(name string) *Step {
	if i := slices.IndexFunc(Steps, func(s *Step) bool { return s.Name == name }); i >= 0 {
		return Steps[i]
	}
	return nil
}
