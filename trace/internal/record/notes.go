package record

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/prose"
)

// A Problem is something that was left out or assumed. Its text reads on with a count.
type Problem string

// The problems that are not those of one format.
const (
	UnreadableLine Problem = "unreadable lines were left out"
	UnreadableFile Problem = "unreadable trace files were left out"
	OtherFile      Problem = "files that hold no traces were passed over"
	EmptyTrace     Problem = "empty traces were left out"
	UnlabeledTrace Problem = "traces without a label were left out"
)

const placesShown = 3

// Notes count problems, and remember where the first few of each kind were. They never hold a line's text.
type Notes struct {
	problems      map[Problem]Tally
	Lines, Traces int // how many were read well
}

// A Tally is how often a problem occurred, and where first.
type Tally struct {
	Count  int
	places []place
}

// A place is a file, and a line of it or 0.
type place struct {
	path string
	line int
}

// Add counts a problem at a line of a file or, if line is 0, in the file as a whole.
func (n *Notes) Add(p Problem, count int, path string, line int) {
	if count == 0 {
		return
	}
	n.addTally(p, Tally{count, []place{{path, line}}})
}

func (n *Notes) addTally(p Problem, more Tally) {
	if n.problems == nil {
		n.problems = map[Problem]Tally{}
	}
	t := n.problems[p]
	t.Count += more.Count
	for _, place := range more.places {
		if len(t.places) < placesShown && !slices.Contains(t.places, place) {
			t.places = append(t.places, place)
		}
	}
	n.problems[p] = t
}

// Of returns the tally of a problem.
func (n *Notes) Of(p Problem) Tally { return n.problems[p] }

// Merge adds later notes.
func (n *Notes) Merge(more Notes) {
	n.Lines, n.Traces = n.Lines+more.Lines, n.Traces+more.Traces
	for p, t := range more.problems {
		n.addTally(p, t)
	}
}

func (t Tally) String() string {
	words := make([]string, len(t.places))
	for i, at := range t.places {
		switch {
		case at.line == 0:
			words[i] = at.path
		case i > 0 && at.path == t.places[i-1].path:
			words[i] = fmt.Sprintf("line %d", at.line)
		default:
			words[i] = fmt.Sprintf("%s line %d", at.path, at.line)
		}
	}
	where := strings.Join(words, ", ")
	if t.Count > len(t.places) && len(t.places) == placesShown {
		where += " and more"
	}
	return fmt.Sprintf("%s (%s)", prose.Number(t.Count), where)
}

// Warnings returns a line for each problem.
func (n *Notes) Warnings() []string {
	var all []string
	for _, p := range slices.Sorted(maps.Keys(n.problems)) {
		all = append(all, fmt.Sprintf("%s: %s", p, n.problems[p]))
	}
	return all
}

// many reports whether the unreadable are more than a few: above 5, and above 1 in 20.
func many(unreadable, readable int) bool {
	return unreadable > 5 && unreadable*20 > unreadable+readable
}

// TooMany returns an error if more than a few lines or files were unreadable.
func (n *Notes) TooMany() error {
	if t := n.Of(UnreadableLine); many(t.Count, n.Lines) {
		return hint.Wrap(fmt.Errorf("too many unreadable lines: %s of %d; repair or remove them", t, t.Count+n.Lines), hint.OtherTraceFormat{})
	}
	if t := n.Of(UnreadableFile); many(t.Count, n.Traces) {
		return hint.Wrap(fmt.Errorf("too many unreadable trace files: %s; repair or remove them", t), hint.OtherTraceFormat{})
	}
	return nil
}
