package format

import (
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/internal/input"
)

// A Head is the start of a file, by which its format is recognized.
type Head struct {
	OldMac bool // lines end in a carriage return alone

	name       string // of the file
	text       string
	lines      []string // without their ends
	inJSON     bool     // each line is a message that a collector wrapped in JSON
	partitions []partition
}

// NewHead looks at the start of a file.
func NewHead(f *input.File) *Head {
	h := &Head{name: f.Name, text: string(f.Head()), partitions: partitionsOf(f.Path)}
	end := "\n"
	if h.OldMac = !strings.Contains(h.text, "\n") && strings.Contains(h.text, "\r"); h.OldMac {
		end = "\r"
	}
	for line := range strings.SplitSeq(h.text, end) {
		h.lines = append(h.lines, TrimLine(line))
	}
	h.inJSON = lineFromJSON(h.lines[0]) != ""
	return h
}

// Text returns the start of the file.
func (h *Head) Text() string { return h.text }

// InNamedPartition reports whether a folder above the file stands for a column other than a date.
func (h *Head) InNamedPartition() bool {
	return slices.ContainsFunc(h.partitions, func(p partition) bool { return isNoDate(p.key) })
}

// Titles counts the lines with text above a header that ends after skip lines.
func (h *Head) Titles(skip int) int {
	n := 0
	for _, line := range h.lines[:max(skip-1, 0)] {
		if line != "" {
			n++
		}
	}
	return n
}

// parse yields the outcome of each line under a layout, with its fields in e.
func (h *Head) parse(l Layout, e *Entry) func(yield func(Outcome) bool) {
	return func(yield func(Outcome) bool) {
		for _, line := range h.lines[min(l.Skip, len(h.lines)):] {
			if e.Reset(); line != "" && !yield(l.Parser.Parse(line, e)) {
				return
			}
		}
	}
}
