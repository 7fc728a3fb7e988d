package fingerprint

import (
	"slices"

	"github.com/telltale-privacy/telltale/trace/defense"
)

// shiftedExit is the exit's side of a visit, as the attacker expects the entry to see it.
const shiftedExit = atEntry + 1

func shifted(exits []Visit) []Visit {
	exits = slices.Clone(exits)
	for i := range exits {
		exits[i].Trace = defense.ToEntry(exits[i].Trace).Pack()
	}
	return exits
}

// shiftHelps reports whether shifting takes exit traces nearer to the entry's side of the same visits.
// It looks at no label, and an attacker can find out as much from visits of its own.
func shiftHelps(visits [2][]Visit) bool {
	const sample = 100 // the visits are in random order
	exits, entries := visits[atExit][:min(sample, len(visits[atExit]))], visits[atEntry]
	saved := 0.0
	for i, moved := range shifted(exits) {
		saved += editsPerCell(exits[i], entries[i]) - editsPerCell(moved, entries[i])
	}
	return saved > 0
}
