// Package format reads the files in which traces are kept, into records without sites.
// A format is one file, and one entry in the list below.
package format

import (
	"fmt"
	"slices"
)

// Limits, far above real files.
const (
	maxCells    = 10_000_000 // in one trace
	maxTextSize = 512 << 20  // bytes in the text file of one visit
)

// blockSize is how much of a file with many traces one worker takes at a time. It fits in a core's cache.
const blockSize = 512 << 10

var errTooManyCells = fmt.Errorf("a trace is above the limit of %d cells; check the file, or split it", maxCells)

// A format is one way to store traces.
type format interface {
	name() string
	// recognize judges by the file's name and its first bytes, of which there is at least one.
	recognize(name string, head []byte) bool
	read(r *reading) error
}

// formats is in the order of trial: those with a sure sign come first.
var formats = []format{
	npzFormat{}, pcapFormat{}, dfFormat{}, gwfFormat{}, circpadFormat{}, maybenotFormat{}, wfdefFormat{}, signedTimesFormat{}, wangFormat{},
}

// Names returns the names of the formats.
func Names() []string {
	var names []string
	for _, f := range formats {
		names = append(names, f.name())
	}
	slices.Sort(names)
	return names
}
