package tracefile

import (
	"slices"

	"github.com/telltale-privacy/telltale/trace"
)

// A record is a trace on its way into a dataset.
type record struct {
	trace.Trace
	file    *file
	row     int // in an array
	gaps    int // visits that were left out just before it
	summary summary
}

// A run is records in the order of their source. It knows where visits were left out among them.
type run struct {
	records []*record
	gaps    int // after the last record
}

func (u *run) add(r *record) {
	r.gaps += u.gaps
	u.records, u.gaps = append(u.records, r), 0
}

func (u *run) join(next run) {
	u.records = slices.Grow(u.records, len(next.records))
	for _, r := range next.records {
		u.add(r)
	}
	u.gaps += next.gaps
}

// places returns the gaps as trace.Dataset has them.
func (u *run) places() (gaps []int) {
	for i, r := range u.records {
		for range r.gaps {
			gaps = append(gaps, i)
		}
	}
	return append(gaps, slices.Repeat([]int{len(u.records)}, u.gaps)...)
}
