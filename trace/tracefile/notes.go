package tracefile

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/internal/prose"
)

// A problem is something that was left out or assumed. Its text reads on with a count.
type problem string

const (
	unreadableLine problem = "unreadable lines were left out"
	unreadableFile problem = "unreadable trace files were left out"
	otherFile      problem = "files that hold no traces were passed over"
	headingLine    problem = "heading lines were passed over"
	emptyTrace     problem = "empty traces were left out"
	unlabeledTrace problem = "traces without a label were left out"
)

const placesShown = 3

// notes count problems, and remember where the first few of each kind were. They never hold a line's text.
type notes struct {
	problems      map[problem]tally
	lines, traces int // how many were read well
}

type tally struct {
	count  int
	places []place
}

// A place is a file, and a line of it or 0.
type place struct {
	path string
	line int
}

// note counts a problem at a line of the batch's file or, if line is 0, in the file as a whole.
func (b *batch) note(p problem, line int) { b.notes.add(p, 1, b.file.path, line) }

func (n *notes) add(p problem, count int, path string, line int) {
	if count == 0 {
		return
	}
	n.addTally(p, tally{count, []place{{path, line}}})
}

func (n *notes) addTally(p problem, more tally) {
	if n.problems == nil {
		n.problems = map[problem]tally{}
	}
	t := n.problems[p]
	t.count += more.count
	for _, place := range more.places {
		if len(t.places) < placesShown && !slices.Contains(t.places, place) {
			t.places = append(t.places, place)
		}
	}
	n.problems[p] = t
}

func (n *notes) merge(more notes) {
	n.lines, n.traces = n.lines+more.lines, n.traces+more.traces
	for p, t := range more.problems {
		n.addTally(p, t)
	}
}

func (t tally) String() string {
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
	if t.count > len(t.places) && len(t.places) == placesShown {
		where += " and more"
	}
	return fmt.Sprintf("%s (%s)", prose.Number(t.count), where)
}

func (n *notes) warnings() []string {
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

func (n *notes) tooMany() error {
	const advice = "repair or remove them, or name their format with --format"
	if t := n.problems[unreadableLine]; many(t.count, n.lines) {
		return fmt.Errorf("too many unreadable lines: %s of %d; %s", t, t.count+n.lines, advice)
	}
	if t := n.problems[unreadableFile]; many(t.count, n.traces) {
		return fmt.Errorf("too many unreadable trace files: %s; %s", t, advice)
	}
	return nil
}

func (n *notes) noTraces(paths []string) error {
	why := strings.Join(append(n.warnings(), "check the path, or name the format with --format"), "; ")
	return fmt.Errorf("no traces in %s: %s", strings.Join(paths[:min(len(paths), placesShown)], ", "), why)
}

// notTraces deals with a file in no known format. A folder may well hold a README, but not under the
// name of a trace.
func (b *batch) notTraces() error {
	switch {
	case b.file.named && b.reader.forced != nil:
		return fmt.Errorf("not in the format %s; check the file, or leave --format out", b.reader.Format)
	case b.file.named:
		return fmt.Errorf("not a trace file in any known format (%s); check the file, or name its format with --format",
			strings.Join(Formats(), ", "))
	case parseName(path.Base(b.file.name)).numbers != nil:
		b.note(unreadableFile, 0)
		b.gaps++
	default:
		b.note(otherFile, 0)
	}
	return nil
}
