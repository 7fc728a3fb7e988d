package pickle

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/internal/npy"
)

// An Array is a NumPy array, a list or a dict. A list of numbers is given as an array of int8 or float64,
// and any other list, or a dict's values, as an array of objects.
type Array struct {
	npy.Header
	// Items holds the values of an array of objects: nil, int64, float64, string or *Array.
	Items []any
	// Keys holds a dict's key for each item. It is nil for anything else.
	Keys []any

	isList bool
	raw    []byte            // the raw values of a list of numbers
	data   *io.SectionReader // those of a NumPy array
	budget *int64
}

// Values returns the raw values of an array that is not one of objects.
func (a *Array) Values() io.Reader {
	if a.data == nil {
		return bytes.NewReader(a.raw)
	}
	return io.NewSectionReader(a.data, 0, a.data.Size())
}

// Rows yields the items of an array of objects, which must be arrays, or else the array's own rows.
func (a *Array) Rows() iter.Seq2[*Array, error] {
	return func(yield func(*Array, error) bool) {
		if a.Len() == 0 {
			return
		}
		if len(a.Shape) == 0 || len(a.Shape) == 1 && a.Type.Kind != npy.Object {
			yield(nil, errNoRows)
			return
		}
		if a.Fortran { // its rows are not stretches of the file
			raw, err := npy.ReadAll(a.Values(), a.Header, math.MaxInt32)
			if err != nil {
				yield(nil, err)
				return
			}
			a.data, a.Fortran = io.NewSectionReader(bytes.NewReader(raw), 0, int64(len(raw))), false
		}
		for i := range a.Shape[0] {
			row, ok := a.row(i)
			if !ok {
				yield(nil, errNoRows)
				return
			}
			if !yield(row, spend(a.budget, 1+int64(row.Len()))) {
				return
			}
		}
	}
}

var errNoRows = errors.New("the pickle holds single values where rows should be; save a row of cells for each trace")

func (a *Array) row(i int) (*Array, bool) {
	if len(a.Shape) == 1 {
		row, ok := a.Items[i].(*Array)
		return row, ok
	}
	row := &Array{Header: npy.Header{Type: a.Type, Shape: a.Shape[1:]}, budget: a.budget}
	if n := row.Len(); a.Type.Kind == npy.Object {
		row.Items = a.Items[i*n:][:n]
	} else {
		row.data = io.NewSectionReader(a.data, int64(i*n*a.Type.Size), int64(n*a.Type.Size))
	}
	return row, true
}

var errNotNumbers = errors.New("it holds other things than signed numbers, or unequal lists; save one signed number for each cell")

// Numbers returns the shape of an array or of nested lists, and up to limit values in C order. It reuses the memory of buffer.
func (a *Array) Numbers(buffer []float64, limit int) (values []float64, shape []int, err error) {
	const deepest = 4
	values = buffer[:0]
	shape, err = a.appendNumbers(&values, limit, deepest)
	return values, shape, err
}

func (a *Array) appendNumbers(values *[]float64, limit, depth int) ([]int, error) {
	switch kind := a.Type.Kind; {
	case len(*values)+a.Len() > limit:
		return nil, fmt.Errorf("it is above the limit of %d values; check the file, or split it", limit)
	case kind == npy.Int || kind == npy.Float:
		raw, err := a.raw, error(nil)
		if a.data != nil {
			raw, err = npy.ReadAll(a.Values(), a.Header, math.MaxInt32)
		}
		*values = slices.Grow(*values, a.Len())
		*values = (*values)[:len(*values)+len(a.Type.Numbers((*values)[len(*values):], raw))]
		return a.Shape, err
	case kind != npy.Object || a.Keys != nil || depth == 0:
		return nil, errNotNumbers
	}
	var inner []int
	for i, item := range a.Items {
		shape, err := appendItem(values, item, limit, depth)
		if err == nil && i > 0 && !slices.Equal(shape, inner) {
			err = errNotNumbers
		}
		if inner = shape; err != nil {
			return nil, err
		}
	}
	return slices.Concat(a.Shape, inner), nil
}

func appendItem(values *[]float64, item any, limit, depth int) (shape []int, err error) {
	switch v := item.(type) {
	case int64:
		*values = append(*values, float64(v))
	case float64:
		*values = append(*values, v)
	case *Array:
		if err = spend(v.budget, 1+int64(v.Len())); err == nil {
			shape, err = v.appendNumbers(values, limit, depth-1)
		}
	default:
		err = errNotNumbers
	}
	return shape, err
}

func spend(budget *int64, n int64) error {
	if *budget -= n; *budget < 0 {
		return errors.New("the pickle repeats its values far beyond its own size; save the arrays with numpy.savez")
	}
	return nil
}

func (m *machine) newList(items []any) *Array {
	list := &Array{Header: npy.Header{Type: npy.Type{Kind: npy.Int, Size: 1}, Shape: []int{0}}, isList: true, budget: m.budget}
	m.appendTo(list, items)
	return list
}

// extend appends items to the list on top of the stack.
func (m *machine) extend(items []any) {
	if list := as[*Array](m, m.top()); m.err == nil && m.require(list.isList) {
		m.appendTo(list, items)
	}
}

var objectType, floatType = npy.Type{Kind: npy.Object, Size: 8}, npy.Type{Kind: npy.Float, Size: 8}

// appendTo keeps a list in the narrowest type that holds all its items.
func (m *machine) appendTo(list *Array, items []any) {
	for _, item := range items {
		list.Shape[0]++
		v, isNumber := asFloat(item)
		switch {
		case !isNumber || list.Type == objectType:
			list.toObjects()
			list.Items = append(list.Items, m.item(item))
		case list.Type.Size == 1 && math.Float64bits(float64(int8(v))) == math.Float64bits(v): // -0 is a cell's direction
			list.raw = append(list.raw, byte(int8(v)))
		default:
			list.toFloats()
			list.raw = binary.LittleEndian.AppendUint64(list.raw, math.Float64bits(v))
		}
	}
}

func (a *Array) toFloats() {
	if a.Type == floatType {
		return
	}
	var raw []byte
	for _, small := range a.raw {
		raw = binary.LittleEndian.AppendUint64(raw, math.Float64bits(float64(int8(small))))
	}
	a.Type, a.raw = floatType, raw
}

func (a *Array) toObjects() {
	for raw := range slices.Chunk(a.raw, a.Type.Size) {
		a.Items = append(a.Items, a.Type.Value(raw))
	}
	a.Type, a.raw = objectType, nil
}

// asFloat returns a number that a float64 holds exactly.
func asFloat(v any) (float64, bool) {
	switch v := v.(type) {
	case int64:
		return float64(v), max(v, -v) < 1<<53
	case float64:
		return v, true
	}
	return 0, false
}

// item returns v in one of the forms that Array.Items allows.
func (m *machine) item(v any) any {
	switch v := v.(type) {
	case nil, int64, float64, string, *Array:
		return v
	case *io.SectionReader:
		return m.text(v)
	case tuple:
		nested := slices.ContainsFunc(v, func(inner any) bool { _, ok := inner.(tuple); return ok })
		if m.fail(spend(m.budget, int64(len(v)))); !nested && m.err == nil {
			return m.newList(v)
		}
	}
	m.fail(errNotArray)
	return nil
}

// The only names that a pickle may use, beside those of dicts.
const (
	ndarray     global = "numpy.ndarray"
	dtype       global = "numpy.dtype"
	reconstruct global = "numpy.core.multiarray._reconstruct"
	scalar      global = "numpy.core.multiarray.scalar"
	fromBuffer  global = "numpy.core.numeric._frombuffer"
	encode      global = "_codecs.encode"    // how Python 3 writes bytes in protocols 0 to 2
	noBytes     global = "__builtin__.bytes" // and empty ones
)

func (m *machine) global(module, name string) global {
	g := global(strings.Replace(module, "numpy._core", "numpy.core", 1) + "." + name)
	known := []global{ndarray, dtype, reconstruct, scalar, fromBuffer, encode, noBytes, orderedDict, defaultDict, list2, list3}
	if !slices.Contains(known, g) {
		m.fail(fmt.Errorf("the pickle calls %.60q, and Telltale runs no code from a file; save the arrays with numpy.savez", module+"."+name))
	}
	return g
}

func (m *machine) call(function global, args tuple) any {
	switch {
	case m.err != nil:
	case function == reconstruct:
		return m.newList(nil) // until it is built
	case function == orderedDict && len(args) == 0, function == defaultDict:
		return m.newDict()
	case function == noBytes && len(args) == 0:
		return ""
	case function == encode && len(args) == 2:
		text := m.text(args[0])
		m.fail(spend(m.budget, int64(len(text))))
		latin1 := make([]byte, 0, len(text))
		for _, char := range text {
			latin1 = append(latin1, byte(char))
		}
		return string(latin1)
	case function == dtype && len(args) > 0:
		t, err := npy.ParseType(m.text(args[0]))
		m.fail(err)
		return &t
	case function == scalar && len(args) == 2:
		if t, raw := as[*npy.Type](m, args[0]), m.text(args[1]); m.err == nil && m.require(len(raw) == t.Size) {
			m.fail(spend(m.budget, int64(len(raw))))
			return t.Value([]byte(raw))
		}
	case function == fromBuffer && len(args) >= 4:
		array := m.newList(nil)
		m.fill(array, args[2], args[1], args[3] == "F", args[0])
		return array
	default:
		m.fail(errDamaged)
	}
	return nil
}

// build sets the state of a dtype, of which only the byte order is new, or that of an array.
func (m *machine) build(target any, state tuple) {
	if !m.require(len(state) >= 4) {
		return
	}
	if t, ok := target.(*npy.Type); ok {
		t.BigEndian = m.text(state[1]) == ">"
		return
	}
	state = state[len(state)-4:] // a version may come first
	if array := as[*Array](m, target); m.err == nil {
		m.fill(array, state[0], state[1], as[int64](m, state[2]) != 0, state[3])
	}
}

func (m *machine) fill(a *Array, shape, valueType any, fortran bool, values any) {
	*a = Array{budget: m.budget}
	t := as[*npy.Type](m, valueType)
	dimensions := as[tuple](m, shape)
	for _, d := range dimensions[:min(len(dimensions), 64)] {
		a.Shape = append(a.Shape, int(as[int64](m, d)))
	}
	if m.err != nil {
		return
	}
	a.Type = *t
	if m.fail(a.Check()); m.err != nil {
		return
	}
	if t.Kind == npy.Object { // its list is in C order, whatever the flag says
		if list := as[*Array](m, values); m.err == nil && m.require(list.isList && list.Len() == a.Len()) {
			list.toObjects()
			a.Items = list.Items
		}
		return
	}
	a.Fortran = fortran
	if a.data, _ = values.(*io.SectionReader); a.data == nil {
		raw := as[string](m, values)
		a.data = io.NewSectionReader(strings.NewReader(raw), 0, int64(len(raw)))
	}
	m.require(a.data.Size() == int64(a.Len()*t.Size))
}
