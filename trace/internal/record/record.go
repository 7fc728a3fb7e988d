// Package record holds traces on their way from files into a dataset. Package format makes the records,
// and package label gives them their sites and their order.
package record

import (
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/trace"
)

// MaxRows limits the rows of one array, far above real files.
const MaxRows = 20_000_000

// A Record is a trace with what is known of its source.
type Record struct {
	trace.Trace
	File    *File
	Row     int // in an array
	Gaps    int // visits that were left out just before it
	Summary Summary
	// CellSize is the one size that its file gave to all cells, or 0.
	CellSize int32
	// Unit is what its times were taken to count, if they were whole numbers. Ticks is then its duration in that unit.
	Unit  time.Duration
	Ticks int64
}

// SetSizes gives a record sizes from outside its file. It reports false if they are not one for each cell.
func (r *Record) SetSizes(sizes []int32) bool {
	if r.Len() > 0 { // else only its summary is kept
		if len(sizes) != r.Len() {
			return false
		}
		r.Sizes = sizes
	}
	r.Summary.Sized = true
	return true
}

// A Run is records in the order of their source. It knows where visits were left out among them.
type Run struct {
	Records []*Record
	Gaps    int // after the last record
}

// Add appends a record.
func (u *Run) Add(r *Record) {
	r.Gaps += u.Gaps
	u.Records, u.Gaps = append(u.Records, r), 0
}

// Join appends another run.
func (u *Run) Join(next Run) {
	u.Records = slices.Grow(u.Records, len(next.Records))
	for _, r := range next.Records {
		u.Add(r)
	}
	u.Gaps += next.Gaps
}

// Places returns the gaps as trace.Dataset has them.
func (u *Run) Places() (gaps []int) {
	for i, r := range u.Records {
		for range r.Gaps {
			gaps = append(gaps, i)
		}
	}
	return append(gaps, slices.Repeat([]int{len(u.Records)}, u.Gaps)...)
}
