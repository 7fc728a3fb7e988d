package defense

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/telltale-privacy/telltale/internal/prose"
)

const mostDummies = 100_000

// A simulator is a defense of this package.
type simulator interface {
	Defense
	settings() []setting
}

// A setting is a field of a simulator, with the range of its values. Durations count in seconds.
type setting struct {
	name        string
	field       any // *int, *float64 or *time.Duration
	least, most float64
}

type preset struct {
	defense, name string
	simulator     simulator
}

// presets returns the published settings. The first of each defense is its default.
func presets() []preset {
	const ms = time.Millisecond
	return []preset{
		{"front", "ft-1", &Front{1700, 1700, time.Second, 14 * time.Second}},
		{"front", "ft-2", &Front{2500, 2500, time.Second, 14 * time.Second}},
		{"tamaraw", "usual", &Tamaraw{40 * ms, 12 * ms, 100}},
		{"tamaraw", "fast", &Tamaraw{14 * ms, 4 * ms, 100}},
		{"regulator", "heavy", &Regulator{277, 0.94, 3.55, 3550, 3.95, 1770 * ms}},
		{"regulator", "light", &Regulator{260, 0.86, 3.75, 2080, 4.02, 2080 * ms}},
	}
}

// Parse returns the defense that a text names: front, tamaraw or regulator, then optionally a
// preset, then optionally settings, all separated by colons. Examples are "front",
// "regulator:light" and "tamaraw:fast:multiple=500:in=5ms".
func Parse(text string) (Defense, error) {
	words := strings.Split(strings.ToLower(strings.TrimSpace(text)), ":")
	name, words := words[0], words[1:]
	choices := slices.DeleteFunc(presets(), func(p preset) bool { return p.defense != name })
	if strings.Contains(name, "=") {
		return nil, fmt.Errorf("%q is a setting; put it after its defense with a colon, as in front:client=500:proxy=500", name)
	}
	if len(choices) == 0 {
		return nil, fmt.Errorf("unknown defense %q; choose front, tamaraw or regulator, or give your own with --defended", name)
	}
	chosen := 0
	if len(words) > 0 && !strings.Contains(words[0], "=") {
		if chosen = slices.IndexFunc(choices, func(p preset) bool { return p.name == words[0] }); chosen < 0 {
			return nil, fmt.Errorf("%s has no preset %q; choose %s or %s", name, words[0], choices[0].name, choices[1].name)
		}
		words = words[1:]
	}
	s := choices[chosen].simulator
	for _, word := range words {
		if err := set(s.settings(), word); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	if err := check(s); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return s, nil
}

func set(settings []setting, word string) (err error) {
	name, value, _ := strings.Cut(word, "=")
	var names []string
	for _, s := range settings {
		if names = append(names, s.name); s.name != name {
			continue
		}
		switch field := s.field.(type) {
		case *int:
			*field, err = strconv.Atoi(value)
		case *float64:
			*field, err = strconv.ParseFloat(value, 64)
		case *time.Duration:
			*field, err = time.ParseDuration(value)
		}
		if err != nil {
			return fmt.Errorf("cannot read %q; %s", word, s.rule())
		}
		return nil
	}
	return fmt.Errorf("unknown setting %q; choose from %s", name, strings.Join(names, ", "))
}

func check(simulator simulator) error {
	for _, s := range simulator.settings() {
		if value, text := s.value(); !(value >= s.least && value <= s.most) {
			return fmt.Errorf("%s, not %s", s.rule(), text)
		}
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

func (s setting) rule() string {
	switch s.field.(type) {
	case *int:
		return fmt.Sprintf("%s takes a whole number from %g to %g", s.name, s.least, s.most)
	case *time.Duration:
		return fmt.Sprintf("%s takes a time from %v to %s", s.name, seconds(s.least), prose.Duration(seconds(s.most)))
	}
	return fmt.Sprintf("%s takes a number from %g to %g", s.name, s.least, s.most)
}

// describe spells out all settings, as Parse reads them.
func describe(name string, simulator simulator) string {
	for _, s := range simulator.settings() {
		_, text := s.value()
		name += ":" + s.name + "=" + text
	}
	return name
}

// String returns all settings, as [Parse] reads them.
func (f *Front) String() string { return describe("front", f) }

// String returns all settings, as [Parse] reads them.
func (d *Tamaraw) String() string { return describe("tamaraw", d) }

// String returns all settings, as [Parse] reads them.
func (r *Regulator) String() string { return describe("regulator", r) }
