package tracefile

import (
	"slices"

	"github.com/telltale-privacy/telltale/trace"
)

// The sizes by which FRONT and Glue mark dummy cells.
const (
	frontMark = 888
	glueMark  = 999
)

func isMark[T int32 | float64](size T) bool { return size == frontMark || size == glueMark }

// cellSizes are what writers put down for one Tor cell: a direction alone, its payload, itself, or its TLS record.
var cellSizes = []int32{1, 498, 509, 512, 514, 536, 543, 565, 586}

// settleSizes tells cells from packets. Cells all have one size, but for the marks of dummies, and keep none.
func settleSizes(t *trace.Trace) {
	var size int32
	for _, s := range t.Sizes {
		if s == size || isMark(s) {
			continue
		}
		if size != 0 || !slices.Contains(cellSizes, s) {
			return // among real sizes, 888 is one like any other
		}
		size = s
	}
	if t.Padding == nil && slices.ContainsFunc(t.Sizes, isMark) {
		t.Padding = make([]bool, len(t.Sizes))
		for i, s := range t.Sizes {
			t.Padding[i] = isMark(s)
		}
	}
	t.Sizes = nil
}
