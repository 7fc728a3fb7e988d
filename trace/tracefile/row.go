package tracefile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/internal/npy"
	"github.com/telltale-privacy/telltale/internal/seconds"
	"github.com/telltale-privacy/telltale/trace"
)

const (
	cellsAtZero problem = "zeros among times were read as cells at time 0, with the sign of the zero as direction"
	innerFiller problem = "zeros before the end of a row were passed over as filler"
)

// maxCellsAtZero is the longest run of zeros among times that is taken for cells, and not for filler.
const maxCellsAtZero = 16

// decodeRow keeps the trace in a row of raw values.
func (b *batch) decodeRow(t npy.Type, raw []byte, row int) error {
	if err := checkSigned(t); err != nil {
		return err
	}
	raw = raw[:(lengthWithoutZeros(raw)+t.Size-1)/t.Size*t.Size]
	if t.Size == 1 {
		if directions, _ := b.room(len(raw)); plainDirections(directions, raw) {
			b.keep(trace.Trace{Directions: directions}, row)
			return nil
		}
	}
	b.values = t.Numbers(b.values, raw)
	return b.keepRow(b.values, t.Kind == npy.Float, row)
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
func (b *batch) keepRow(values []float64, mayBeTimes bool, row int) error {
	for len(values) > 0 && !(math.Abs(values[len(values)-1]) > 0) { // zeros or NaN fill the row up
		values = values[:len(values)-1]
	}
	directions, times := b.room(len(values))
	t := trace.Trace{Directions: directions[:0]}
	timed := mayBeTimes && areTimes(values)
	if timed {
		t.Times = times[:0]
	}
	atZero := 0
	for i := 0; i < len(values); i++ {
		if values[i] == 0 {
			if run := slices.IndexFunc(values[i:], func(v float64) bool { return v != 0 }); !timed || run > maxCellsAtZero {
				i += run - 1
				continue
			}
			atZero++
		}
		at, ok := seconds.FromFloat(math.Abs(values[i]))
		if !ok {
			return fmt.Errorf("row %d holds %s between its cells, which is neither a time in seconds nor a direction; repair or drop the row",
				row, describeNumber(values[i]))
		}
		if t.Directions = append(t.Directions, directionOf(values[i])); timed {
			t.Times = append(t.Times, at)
		}
	}
	if !timed {
		t.Padding = marks(values, len(t.Directions))
	}
	b.notes.add(cellsAtZero, atZero, b.file.path, 0)
	b.notes.add(innerFiller, len(values)-len(t.Directions), b.file.path, 0)
	b.keep(t, row)
	return nil
}

func describeNumber(v float64) string {
	if math.IsNaN(v) {
		return "NaN"
	}
	return "a huge number"
}

// areTimes reports whether some magnitude has a fraction or, failing that, whether they rise.
func areTimes(values []float64) bool {
	first, last, rising := 0.0, 0.0, true
	for _, v := range values {
		if v = math.Abs(v); v != math.Trunc(v) {
			return true
		}
		if v != 0 {
			if first == 0 {
				first = v
			}
			rising, last = rising && v >= last && !isMark(v), v
		}
	}
	return rising && last > first
}

// marks returns which of the n cells are marked as dummies, or nil if none is or the values are sizes.
func marks(values []float64, n int) (padding []bool) {
	i := 0
	for _, v := range values {
		switch size := math.Abs(v); {
		case size == 0:
			continue
		case isMark(size):
			if padding == nil {
				padding = make([]bool, n)
			}
			padding[i] = true
		case size != 1:
			return nil
		}
		i++
	}
	return padding
}
