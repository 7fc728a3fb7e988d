package column

import (
	"fmt"
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/internal/npy"
)

// A Shape says how the values of one trace are laid out: as one signed number for each cell, or as a table
// with columns of time, direction and perhaps size.
type Shape struct {
	Values, Columns int
	Interleaved     bool // the values of a cell lie side by side
}

// ShapeOf takes the shape of one trace, in which dimensions of 1 do not count.
func ShapeOf(shape []int) (Shape, error) {
	s := Shape{Values: npy.Header{Shape: shape}.Len(), Columns: 1}
	isColumns := func(n int) bool { return n == 2 || n == 3 }
	switch long := slices.DeleteFunc(slices.Clone(shape), func(n int) bool { return n == 1 }); {
	case len(shape) == 2 && shape[0] == 1 && shape[1] == 2: // or two cells in a list of their own
		s.Columns, s.Interleaved = 2, true
	case len(shape) > 0 && (len(long) <= 1 || s.Values == 0):
	case len(long) == 2 && isColumns(long[1]) && (long[0] != 2 || long[1] == 2):
		s.Columns, s.Interleaved = long[1], true
	case len(long) == 2 && isColumns(long[0]):
		s.Columns = long[0]
	default:
		return s, fmt.Errorf("a trace of shape %v is not a row of cells; save the traces as (traces, cells) or (traces, cells, 2)", shape)
	}
	return s, nil
}

// IsTable reports whether values of this shape are a table of some cells, and not a row or filler.
func (s Shape) IsTable(values []float64) bool {
	twoCells := len(values) == 2 && (values[1] != 1 || values[0] < 0 || values[0] == 1)
	return s.Columns > 1 && !twoCells && slices.ContainsFunc(values, func(v float64) bool { return math.Abs(v) > 0 })
}

// Find returns a table's columns by what they hold, since writers order them in any way.
func (s Shape) Find(values []float64) (signs, times, sizes []float64, ok bool) {
	columns := s.split(values)
	take := func(fits ...func([]float64) bool) (column []float64) {
		for _, is := range fits {
			if i := slices.IndexFunc(columns, is); i >= 0 && column == nil {
				column = columns[i]
				columns = slices.Delete(columns, i, i+1)
			}
		}
		return column
	}
	signs = take(func(c []float64) bool { return areSigned(c) && slices.Min(c) < 0 }, areUnits)
	times = take(func(c []float64) bool { times, _ := AreTimes(c); return times && rise(c) }, rise)
	if signs == nil {
		signs = take(areSigned)
	}
	if signs == nil || times == nil {
		return nil, nil, nil, false
	}
	sizes = signs
	if len(columns) > 0 && areUnits(signs) && areSigned(columns[0]) && !slices.IsSorted(columns[0]) {
		sizes = columns[0]
	}
	return signs, times, sizes, true
}

// split returns the columns without the filler, in which every value is 0 or NaN.
func (s Shape) split(values []float64) [][]float64 {
	n := len(values) / s.Columns
	cellStep, columnStep := 1, n
	if s.Interleaved {
		cellStep, columnStep = s.Columns, 1
	}
	columns := slices.Collect(slices.Chunk(make([]float64, len(values)+s.Columns), n+1))
	kept := 0
	for i := range n {
		filled := 0
		for c, column := range columns {
			if column[kept] = values[i*cellStep+c*columnStep]; math.Abs(column[kept]) > 0 {
				filled = 1
			}
		}
		kept += filled
	}
	for c := range columns {
		columns[c] = columns[c][:kept]
	}
	return columns
}

// areSigned reports whether a column may hold directions or signed sizes.
func areSigned(column []float64) bool {
	return !slices.ContainsFunc(column, func(v float64) bool { return v == 0 || v != math.Trunc(v) })
}

func areUnits(column []float64) bool {
	return !slices.ContainsFunc(column, func(v float64) bool { return math.Abs(v) != 1 })
}

// rise reports whether magnitudes seldom fall, as a trace's times and not its gaps or counts.
func rise(column []float64) bool {
	falls := 0
	for i := 1; i < len(column); i++ {
		if math.Abs(column[i]) < math.Abs(column[i-1]) {
			falls++
		}
	}
	return 5*falls < len(column)
}
