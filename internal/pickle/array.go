package pickle

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/internal/npy"
)

// An Array is a NumPy array, or a list. A list of small whole numbers is given as an array of int8,
// and any other list as an array of objects.
type Array struct {
	npy.Header
	// Items holds the values of an array of objects: nil, int64, float64, string or *Array.
	Items []any

	isList bool
	small  []byte            // the values of a list of small numbers
	data   *io.SectionReader // those of a NumPy array
	budget *int64
}

// Values returns the raw values of an array that is not one of objects.
func (a *Array) Values() io.Reader {
	if a.data == nil {
		return bytes.NewReader(a.small)
	}
	return io.NewSectionReader(a.data, 0, a.data.Size())
}

// Rows yields the rows of an array of objects: its items, if those are arrays, or else its own rows.
func (a *Array) Rows() iter.Seq2[*Array, error] {
	return func(yield func(*Array, error) bool) {
		if len(a.Shape) > 1 && a.Len() > 0 {
			header := npy.Header{Type: a.Type, Shape: a.Shape[1:]}
			for items := range slices.Chunk(a.Items, header.Len()) {
				if !yield(&Array{Header: header, Items: items}, nil) {
					return
				}
			}
			return
		}
		for _, item := range a.Items {
			row, ok := item.(*Array)
			if !ok {
				yield(nil, errors.New("the pickle holds single values where rows should be; save a row of cells for each trace"))
				return
			}
			if !yield(row, spend(a.budget, int64(row.Len()))) {
				return
			}
		}
	}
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

func (m *machine) appendTo(list *Array, items []any) {
	for _, item := range items {
		list.Shape[0]++
		if small, ok := asSmall(item); ok && list.Type.Kind == npy.Int {
			list.small = append(list.small, byte(small))
			continue
		}
		list.toObjects()
		list.Items = append(list.Items, m.item(item))
	}
}

func (a *Array) toObjects() {
	for _, small := range a.small {
		a.Items = append(a.Items, int64(int8(small)))
	}
	a.Type, a.small = npy.Type{Kind: npy.Object, Size: 8}, nil
}

func asSmall(v any) (int8, bool) {
	switch v := v.(type) {
	case int64:
		return int8(v), int64(int8(v)) == v
	case float64:
		return int8(v), math.Float64bits(float64(int8(v))) == math.Float64bits(v) // -0 is a cell's direction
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

// The only names that a pickle may use.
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
	if !slices.Contains([]global{ndarray, dtype, reconstruct, scalar, fromBuffer, encode, noBytes}, g) {
		m.fail(fmt.Errorf("the pickle calls %.60q, and Telltale runs no code from a file; save the arrays with numpy.savez", module+"."+name))
	}
	return g
}

func (m *machine) call(function global, args tuple) any {
	switch {
	case m.err != nil:
	case function == reconstruct:
		return m.newList(nil) // until it is built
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
