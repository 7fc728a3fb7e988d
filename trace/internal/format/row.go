package format

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/internal/npy"
	"github.com/telltale-privacy/telltale/internal/seconds"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/column"
	"github.com/telltale-privacy/telltale/trace/internal/record"
)

const (
	cellsAtZero record.Problem = "zeros among times were read as cells at time 0, with the sign of the zero as direction"
	innerFiller record.Problem = "zeros before the end of a row were passed over as filler"
)

// maxCellsAtZero is the longest run of zeros among times that is taken for cells, and not for filler.
const maxCellsAtZero = 16

// maxTicks bounds a time that is a whole number.
const maxTicks = 1 << 62

// decodeRow keeps the trace in a row of raw values.
func (b *batch) decodeRow(t npy.Type, shape column.Shape, raw []byte, row int) error {
	if shape.Columns == 1 || shape.Interleaved {
		raw = withoutFiller(raw, npy.Type{Size: t.Size * shape.Columns})
	}
	if t.Size == 1 && shape.Columns == 1 {
		if directions, _ := b.room(len(raw)); plainDirections(directions, raw) {
			b.keep(record.Record{Trace: trace.Trace{Directions: directions}, Row: row})
			return nil
		}
	}
	b.values = t.Numbers(b.values, raw)
	return b.keepRow(b.values, shape, row)
}

func withoutFiller(raw []byte, t npy.Type) []byte {
	return raw[:(lengthWithoutZeros(raw)+t.Size-1)/t.Size*t.Size]
}

// lengthWithoutZeros is quick, since most of an array is filler.
func lengthWithoutZeros(raw []byte) int {
	var zeros [256]byte
	n := len(raw)
	for n >= len(zeros) && bytes.Equal(raw[n-len(zeros):n], zeros[:]) {
		n -= len(zeros)
	}
	for n >= 8 && binary.LittleEndian.Uint64(raw[n-8:]) == 0 {
		n -= 8
	}
	return len(bytes.TrimRight(raw[:n], "\x00"))
}

// plainDirections copies raw, and reports whether every byte is 1 or -1.
func plainDirections(directions []int8, raw []byte) bool {
	var others byte
	for i, v := range raw {
		directions[i], others = int8(v), others|(v+1)&^2
	}
	return others == 0
}

// keepRow keeps a row whose signs are directions. Its magnitudes are times, or else sizes or marks.
func (b *batch) keepRow(values []float64, shape column.Shape, row int) error {
	if len(values)/shape.Columns > maxCells {
		return errTooManyCells
	}
	if shape.IsTable(values) {
		signs, times, sizes, ok := shape.Find(values)
		if !ok {
			return fmt.Errorf("row %d has no column of times beside one of directions; save seconds, and 1 or -1, for each cell", row)
		}
		_, whole := column.AreTimes(times)
		return b.keepColumns(signs, times, sizes, whole, row)
	}
	for len(values) > 0 && !(math.Abs(values[len(values)-1]) > 0) { // zeros or NaN fill the row up
		values = values[:len(values)-1]
	}
	timed, whole := column.AreTimes(values)
	longestRun := 0
	if timed {
		longestRun = maxCellsAtZero
	}
	cells, atZero := withoutZeros(values, longestRun)
	b.notes.Add(cellsAtZero, atZero, b.file.Path, 0)
	b.notes.Add(innerFiller, len(values)-len(cells), b.file.Path, 0)
	if timed {
		return b.keepColumns(cells, cells, nil, whole, row)
	}
	return b.keepColumns(cells, nil, cells, false, row)
}

// withoutZeros removes, in place, the runs of zeros that are longer than the given one. It counts the zeros that stay.
// The last value is not zero.
func withoutZeros(values []float64, longestRun int) (kept []float64, zeros int) {
	for kept = values[:0]; ; {
		i := slices.Index(values, 0)
		if i < 0 && len(kept) == 0 {
			return values, 0
		} else if i < 0 {
			return append(kept, values...), zeros
		}
		run := slices.IndexFunc(values[i:], func(v float64) bool { return v != 0 })
		if kept = append(kept, values[:i]...); run <= longestRun {
			kept, zeros = append(kept, values[i:i+run]...), zeros+run
		}
		values = values[i+run:]
	}
}

// keepColumns keeps a trace from the signs of one column, and the magnitudes of the others, which may be nil.
func (b *batch) keepColumns(signs, times, sizes []float64, wholeTimes bool, row int) error {
	r := record.Record{Row: row}
	r.Directions, r.Times = b.room(len(signs))
	for i, v := range signs {
		r.Directions[i] = directionOf(v)
	}
	for i, v := range times {
		at, ok := time.Duration(math.Abs(v)), math.Abs(v) < maxTicks
		if !wholeTimes {
			at, ok = seconds.FromFloat(math.Abs(v))
		}
		if r.Times[i] = at; !ok {
			return badNumber(row, v)
		}
	}
	if slices.ContainsFunc(sizes, func(v float64) bool { return v != 1 && v != -1 }) {
		r.Sizes = make([]int32, len(sizes))
		for i, v := range sizes {
			if r.Sizes[i] = int32(math.Abs(v)); !(math.Abs(v) <= math.MaxInt32) {
				return badNumber(row, v)
			}
		}
		column.SettleSizes(&r, true)
	}
	if times == nil {
		r.Times = nil
	} else if wholeTimes {
		if err := column.ScaleTimes(&r, b.reader.unit); err != nil {
			return err
		}
	}
	b.keep(r)
	return nil
}

func badNumber(row int, v float64) error {
	what := "a huge number"
	if math.IsNaN(v) {
		what = "NaN"
	}
	return fmt.Errorf("row %d holds %s between its cells, which is neither a time in seconds nor a direction; repair or drop the row",
		row, what)
}
