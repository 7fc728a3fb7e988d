package defense

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/telltale-privacy/telltale/internal/hint"
)

// mostSwept bounds the defenses that one sweep stands for.
const mostSwept = 100

// settingWord tells a setting from the end of an argument, so that a misspelled one is not taken for part of a path.
var settingWord = regexp.MustCompile(`^[a-zA-Z-]+=[-+.\d]{0,20}$`)

// Parse returns the defense that a text names: one of [Kinds], then its argument or optionally a preset,
// then optionally settings, all separated by colons. Examples are "front", "regulator:light",
// "tamaraw:fast:multiple=500:in=5ms" and "maybenot:machines.def". Printing the defense spells out all its settings.
//
// If a simulation fails, as with a machine that never stops, Defend returns no cells. [Apply] returns the error.
func Parse(text string) (Defense, error) {
	c, err := parse(text)
	if err != nil {
		return nil, err
	}
	return c, nil
}

func parse(text string) (c configured, err error) {
	words := strings.Split(strings.TrimSpace(text), ":")
	k, err := kindOf(words[0])
	if err != nil {
		return c, err
	}
	c.kind, words = k.name, words[1:]
	if k.argument != "" { // a path can hold colons
		end := len(words)
		for end > 1 && settingWord.MatchString(words[end-1]) {
			end--
		}
		if c.argument, words = strings.Join(words[:end], ":"), words[end:]; c.argument == "" {
			return c, fmt.Errorf("%s needs an argument: write %[1]s:%s", k.name, k.argument)
		}
	}
	for i := range words {
		words[i] = strings.ToLower(words[i])
	}
	if c.simulator, words, err = k.choose(words); err != nil {
		return c, err
	}
	if err := configure(c.simulator, words); err != nil {
		return c, fmt.Errorf("%s: %w", k.name, err)
	}
	if k.needsLink {
		c.link = &Link{Delay: DefaultDelay}
	}
	if l, ok := c.simulator.(loader); ok {
		c.file, err = l.load(c.argument)
	}
	return c, err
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
	// Name is the defense as it was written, with one value for each swept setting, and machine strings cut short.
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
			points, err := sweep(strings.TrimSpace(text))
			if err != nil {
				return nil, err
			}
			for _, n := range points {
				if !slices.ContainsFunc(named, func(other Named) bool { return other.Name == n.Name }) {
					named = append(named, n)
				}
			}
		}
	}
	return named, nil
}

// splitList cuts a list at the commas that begin a defense.
func splitList(list string) (texts []string) {
	for piece := range strings.SplitSeq(list, ",") {
		if n := len(texts); n > 0 && continues(texts[n-1], strings.TrimSpace(piece)) {
			texts[n-1] += "," + piece
		} else {
			texts = append(texts, piece)
		}
	}
	return texts
}

// continues reports whether what follows a comma is more of the defense before it.
func continues(text, piece string) bool {
	first, _, _ := strings.Cut(text, ":")
	if k, _ := kindOf(strings.TrimSpace(first)); k.argument != "" { // a path can hold commas
		next, _, _ := strings.Cut(piece, ":")
		_, err := kindOf(next)
		return err != nil
	}
	return strings.Contains(text, "=") && strings.IndexFunc(piece, unicode.IsLetter) != 0 // no value begins with a letter
}

// sweep returns a defense for each combination of the values in a text.
func sweep(text string) ([]Named, error) {
	words := strings.Split(text, ":")
	k, err := kindOf(words[0])
	if err != nil {
		return nil, err
	}
	names := words[:1]
	for _, word := range words[1:] {
		choices := []string{word}
		if k.hasSetting(word) {
			setting, values, _ := strings.Cut(word, "=")
			choices = strings.Split(values, ",")
			for i, value := range choices {
				choices[i] = setting + "=" + strings.TrimSpace(value)
			}
		}
		if len(names)*len(choices) > mostSwept {
			return nil, fmt.Errorf("%s: a sweep has at most %d combinations", k.name, mostSwept)
		}
		var longer []string
		for _, name := range names {
			for _, choice := range choices {
				longer = append(longer, name+":"+choice)
			}
		}
		names = longer
	}
	if len(names) == 1 {
		text = ""
	}
	points := make([]Named, len(names))
	for i, name := range names {
		c, err := parse(name)
		if err != nil {
			return nil, err
		}
		points[i] = Named{Name: abbreviate(name), Defense: c, Sweep: abbreviate(text), File: c.file}
	}
	return points, nil
}
