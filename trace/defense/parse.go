package defense

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/trace"
)

// mostSwept bounds the defenses that one sweep stands for.
const mostSwept = 100

// A configured is a simulator whose settings have been checked.
type configured struct {
	kind      string
	simulator simulator
}

func (c configured) Defend(t trace.Trace, rng *rand.Rand) trace.Trace {
	return c.simulator.Defend(t.Unpack(), rng)
}

// String spells out all settings, as [Parse] reads them.
func (c configured) String() string {
	text := c.kind
	for _, s := range c.simulator.settings() {
		text += ":" + s.String()
	}
	return text
}

// Parse returns the defense that a text names: one of [Kinds], then optionally a preset, then
// optionally settings, all separated by colons. Examples are "front", "regulator:light" and
// "tamaraw:fast:multiple=500:in=5ms". Printing the defense spells out all its settings.
func Parse(text string) (Defense, error) {
	words := strings.Split(strings.ToLower(strings.TrimSpace(text)), ":")
	k, err := kindOf(words[0])
	if err != nil {
		return nil, err
	}
	s, words, err := k.choose(words[1:])
	if err != nil {
		return nil, err
	}
	if err := configure(s, words); err != nil {
		return nil, fmt.Errorf("%s: %w", k.name, err)
	}
	return configured{kind: k.name, simulator: s}, nil
}

func kindOf(name string) (kind, error) {
	var names []string
	for _, k := range kinds {
		if names = append(names, k.name); strings.EqualFold(k.name, name) {
			return k, nil
		}
	}
	if strings.Contains(name, "=") {
		return kind{}, fmt.Errorf("%q is a setting; put it after its defense with a colon, as in front:client=500:proxy=500", name)
	}
	return kind{}, hint.Wrap(fmt.Errorf("unknown defense %q; choose %s", name, either(names)), hint.OwnDefense{})
}

func either(names []string) string {
	if len(names) == 1 {
		return names[0]
	}
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}

// choose returns the preset that the words begin with, or else the default, and the other words.
func (k kind) choose(words []string) (simulator, []string, error) {
	presets := k.presets()
	if len(words) == 0 || strings.Contains(words[0], "=") || presets[0].name == "" {
		return presets[0].simulator, words, nil
	}
	var names []string
	for _, p := range presets {
		if names = append(names, p.name); p.name == words[0] {
			return p.simulator, words[1:], nil
		}
	}
	return nil, nil, fmt.Errorf("%s has no preset %q; choose %s", k.name, words[0], either(names))
}

func configure(s simulator, words []string) error {
	var names []string
	for _, setting := range s.settings() {
		names = append(names, setting.name)
	}
	for _, word := range words {
		name, value, _ := strings.Cut(word, "=")
		i := slices.Index(names, name)
		if i < 0 {
			return fmt.Errorf("unknown setting %q; choose from %s", name, strings.Join(names, ", "))
		}
		if err := s.settings()[i].set(value); err != nil {
			return err
		}
	}
	for _, setting := range s.settings() {
		if err := setting.check(); err != nil {
			return err
		}
	}
	return nil
}

// A Named is one defense of a list.
type Named struct {
	// Name is the defense as it was written, with one value for each swept setting.
	Name    string
	Defense Defense
	// Sweep is the text of the sweep that the defense is part of, or empty.
	Sweep string
	// File is the file that the defense was read from, or empty.
	File string
}

// ParseList reads defenses as [Parse] does, separated by commas. A setting with several values is
// swept: "front:client=500,1000,tamaraw" is three defenses. Several sweeps in one defense give every
// combination. A defense that is written twice counts once.
func ParseList(lists ...string) ([]Named, error) {
	var named []Named
	for _, list := range lists {
		for _, text := range splitList(list) {
			names, err := expand(text)
			if err != nil {
				return nil, err
			}
			for _, name := range names {
				n := Named{Name: name}
				if n.Defense, err = Parse(name); err != nil {
					return nil, err
				}
				if len(names) > 1 {
					n.Sweep = text
				}
				if !slices.ContainsFunc(named, func(other Named) bool { return other.Name == name }) {
					named = append(named, n)
				}
			}
		}
	}
	return named, nil
}

// splitList cuts a list at the commas that begin a defense. A name begins with a letter, and a value does not.
func splitList(list string) (texts []string) {
	for piece := range strings.SplitSeq(list, ",") {
		piece = strings.TrimSpace(piece)
		if n := len(texts); n > 0 && strings.Contains(texts[n-1], "=") && strings.IndexFunc(piece, unicode.IsLetter) != 0 {
			texts[n-1] += "," + piece
		} else {
			texts = append(texts, piece)
		}
	}
	return texts
}

// expand returns a text for each combination of the swept values.
func expand(text string) ([]string, error) {
	words := strings.Split(text, ":")
	texts := words[:1]
	for _, word := range words[1:] {
		choices := []string{word}
		if name, values, ok := strings.Cut(word, "="); ok {
			choices = strings.Split(values, ",")
			for i, value := range choices {
				choices[i] = name + "=" + value
			}
		}
		if len(texts)*len(choices) > mostSwept {
			return nil, fmt.Errorf("%s: a sweep has at most %d combinations", words[0], mostSwept)
		}
		var longer []string
		for _, text := range texts {
			for _, choice := range choices {
				longer = append(longer, text+":"+choice)
			}
		}
		texts = longer
	}
	return texts, nil
}
