package format

import (
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/internal/input"
)

// A Head is the start of a file, by which its format is recognized.
type Head struct {
	Name   string // of the file
	Text   string
	Lines  []string // without their ends
	InJSON bool     // each line is a message that a collector wrapped in JSON
	OldMac bool     // lines end in a carriage return alone

	partitions []partition
}

// NewHead looks at the start of a file.
func NewHead(f *input.File) *Head {
	h := &Head{Name: f.Name, Text: string(f.Head()), partitions: partitionsOf(f.Path)}
	end := "\n"
	if h.OldMac = !strings.Contains(h.Text, "\n") && strings.Contains(h.Text, "\r"); h.OldMac {
		end = "\r"
	}
	for line := range strings.SplitSeq(h.Text, end) {
		h.Lines = append(h.Lines, TrimLine(line))
	}
	h.InJSON = LineFromJSON(h.Lines[0]) != ""
	return h
}

// InNamedPartition reports whether a folder above the file stands for a column other than a date.
func (h *Head) InNamedPartition() bool {
	return slices.ContainsFunc(h.partitions, func(p partition) bool { return isNoDate(p.key) })
}

// Titles counts the lines with text above a header that ends after skip lines.
func (h *Head) Titles(skip int) int {
	n := 0
	for _, line := range h.Lines[:max(skip-1, 0)] {
		if line != "" {
			n++
		}
	}
	return n
}

// Parse yields the outcome of each line under a layout, with its fields in e.
func (h *Head) Parse(l Layout, e *Entry) func(yield func(Outcome) bool) {
	return func(yield func(Outcome) bool) {
		for _, line := range h.Lines[min(l.Skip, len(h.Lines)):] {
			if e.Reset(); line != "" && !yield(l.Parser.Parse(line, e)) {
				return
			}
		}
	}
}
