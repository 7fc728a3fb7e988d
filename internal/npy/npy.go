// Package npy reads and writes NumPy's array files as streams, so that no array need fit in memory
// and no header is trusted with an allocation.
package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// Magic begins every .npy file.
const Magic = "\x93NUMPY"

// Limits on what a header may claim.
const (
	maxHeaderSize = 1 << 16
	maxDimensions = 8
	maxArraySize  = 1 << 40 // bytes
)

var (
	// ErrCutOff says that a file holds fewer values than its header claims.
	ErrCutOff = errors.New("the array is cut off; copy or download the file again")

	errHeader = errors.New("not a plain NumPy array; save it with numpy.save")
)

// A Header describes the values that follow it. Those of an object array are a pickle.
type Header struct {
	Type    Type
	Shape   []int
	Fortran bool // the first index varies fastest
}

// Len returns the number of values.
func (h Header) Len() int {
	n := 1
	for _, d := range h.Shape {
		n *= d
	}
	return n
}

// Check returns an error if the shape is impossible or past the limits.
func (h Header) Check() error {
	if len(h.Shape) > maxDimensions || slices.ContainsFunc(h.Shape, func(d int) bool { return d < 0 }) {
		return errHeader
	}
	size := h.Type.Size
	for _, d := range h.Shape {
		if d > maxArraySize/size {
			return fmt.Errorf("the header claims an array above the limit of %d TiB; check the file, or split it", maxArraySize>>40)
		}
		size *= max(d, 1)
	}
	return nil
}

// ReadHeader reads a header, and returns it with its length in bytes.
func ReadHeader(r io.Reader) (h Header, length int, err error) {
	lead := make([]byte, len(Magic)+2, len(Magic)+6)
	if err := ReadFull(r, lead); errors.Is(err, ErrCutOff) || err == nil && string(lead[:len(Magic)]) != Magic {
		return h, 0, errHeader
	} else if err != nil {
		return h, 0, err
	}
	var size [4]byte
	width := 4
	if lead[len(Magic)] == 1 {
		width = 2
	}
	if err := ReadFull(r, size[:width]); err != nil {
		return h, 0, err
	}
	n := binary.LittleEndian.Uint32(size[:])
	if n > maxHeaderSize {
		return h, 0, errHeader
	}
	dict := make([]byte, n)
	if err := ReadFull(r, dict); err != nil {
		return h, 0, err
	}
	h, err = parseHeader(string(dict))
	return h, len(lead) + width + len(dict), err
}

// parseHeader reads a Python literal such as {'descr': '<f8', 'fortran_order': False, 'shape': (6, 32), }.
func parseHeader(dict string) (h Header, err error) {
	dict = strings.NewReplacer(" ", "", `"`, "'").Replace(dict)
	field := func(open, end string) (string, bool) {
		_, rest, _ := strings.Cut(dict, open)
		value, _, ok := strings.Cut(rest, end)
		return value, ok
	}
	descr, hasType := field("'descr':'", "'")
	shape, hasShape := field("'shape':(", ")")
	if !hasType || !hasShape {
		return h, errHeader
	}
	if h.Type, err = ParseType(descr); err != nil {
		return h, err
	}
	for text := range strings.FieldsFuncSeq(shape, func(r rune) bool { return r == ',' }) {
		d, err := strconv.Atoi(strings.TrimSuffix(text, "L")) // Python 2 marks long integers
		if err != nil {
			return h, errHeader
		}
		h.Shape = append(h.Shape, d)
	}
	h.Fortran = strings.Contains(dict, "'fortran_order':True")
	return h, h.Check()
}

// AppendHeader appends the header of an array in C order, whose type is written as NumPy does: "<f4".
func AppendHeader(b []byte, descr string, shape ...int) []byte {
	dict := fmt.Appendf(nil, "{'descr': '%s', 'fortran_order': False, 'shape': (", descr)
	for _, d := range shape {
		dict = fmt.Appendf(dict, "%d, ", d)
	}
	dict = append(dict, "), }"...)
	for (len(Magic)+4+len(dict)+1)%64 != 0 {
		dict = append(dict, ' ')
	}
	b = binary.LittleEndian.AppendUint16(append(b, Magic+"\x01\x00"...), uint16(len(dict)+1))
	return append(append(b, dict...), '\n')
}

// ReadFull fills b, or returns ErrCutOff if r ends first.
func ReadFull(r io.Reader, b []byte) error {
	_, err := io.ReadFull(r, b)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrCutOff
	}
	return err
}

// ReadAll returns all values of an array of numbers or strings, in C order. It refuses more than limit
// bytes, and takes memory only as the values arrive.
func ReadAll(r io.Reader, h Header, limit int) ([]byte, error) {
	size := h.Len() * h.Type.Size
	if size > limit {
		return nil, fmt.Errorf("the array is above the limit of %d MiB for one that is read whole; split it, or save it in C order", limit>>20)
	}
	data, err := io.ReadAll(io.LimitReader(r, int64(size)))
	if err == nil && len(data) < size {
		err = ErrCutOff
	}
	if err != nil || !h.Fortran || len(h.Shape) < 2 {
		return data, err
	}
	ordered, width := make([]byte, size), h.Type.Size
	for i := range h.Len() {
		to, rest := 0, i
		for _, d := range h.Shape {
			to, rest = to*d+rest%d, rest/d
		}
		copy(ordered[to*width:], data[i*width:(i+1)*width])
	}
	return ordered, nil
}
