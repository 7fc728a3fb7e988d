package npy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/x448/float16"
)

// The kinds of values, by NumPy's letters.
const (
	Bool    = 'b'
	Int     = 'i'
	Uint    = 'u'
	Float   = 'f'
	Bytes   = 'S'
	Unicode = 'U'
	Object  = 'O'
)

const maxStringLength = 1 << 16

// A Type is a NumPy dtype.
type Type struct {
	Kind      byte
	Size      int // bytes in one value, at least 1
	BigEndian bool
}

// ParseType reads a description such as "<f8", "|i1" or "<U12".
func ParseType(descr string) (Type, error) {
	t := Type{BigEndian: strings.HasPrefix(descr, ">")}
	if name := strings.TrimLeft(descr, "<>|="); name != "" {
		t.Kind = name[0]
		t.Size, _ = strconv.Atoi(name[1:]) // a missing size is 0
	}
	valid := false
	switch t.Kind {
	case Object:
		t.Size, valid = 8, true
	case Bool, Int, Uint:
		valid = slices.Contains([]int{1, 2, 4, 8}, t.Size)
	case Float:
		valid = slices.Contains([]int{2, 4, 8}, t.Size)
	case Bytes, Unicode:
		if valid = t.Size > 0 && t.Size <= maxStringLength; t.Kind == Unicode {
			t.Size *= 4
		}
	}
	if !valid {
		return t, fmt.Errorf("arrays of type %.20q are not read; save integers, floats or strings", descr)
	}
	return t, nil
}

// IsNumber reports whether Numbers can decode values of this type.
func (t Type) IsNumber() bool {
	return t.Kind == Bool || t.Kind == Int || t.Kind == Uint || t.Kind == Float
}

// Numbers decodes the values in raw, reusing the memory of buffer.
func (t Type) Numbers(buffer []float64, raw []byte) []float64 {
	values := slices.Grow(buffer[:0], len(raw)/t.Size)[:len(raw)/t.Size]
	switch t { // the usual types get loops without branches
	case Type{Kind: Int, Size: 1}:
		for i := range values {
			values[i] = float64(int8(raw[i]))
		}
	case Type{Kind: Float, Size: 4}:
		for i := range values {
			values[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i:])))
		}
	case Type{Kind: Float, Size: 8}:
		for i := range values {
			values[i] = math.Float64frombits(binary.LittleEndian.Uint64(raw[8*i:]))
		}
	default:
		for i := range values {
			values[i] = t.number(raw[i*t.Size:])
		}
	}
	return values
}

func (t Type) bits(raw []byte, size int) (bits uint64) {
	for i, b := range raw[:size] {
		if t.BigEndian {
			i = size - 1 - i
		}
		bits |= uint64(b) << (8 * i)
	}
	return bits
}

func (t Type) signed(raw []byte) int64 {
	unused := 64 - 8*t.Size
	return int64(t.bits(raw, t.Size)<<unused) >> unused
}

func (t Type) number(raw []byte) float64 {
	switch {
	case t.Kind == Int:
		return float64(t.signed(raw))
	case t.Kind != Float:
		return float64(t.bits(raw, t.Size))
	case t.Size == 2:
		return float64(float16.Frombits(uint16(t.bits(raw, 2))).Float32())
	case t.Size == 4:
		return float64(math.Float32frombits(uint32(t.bits(raw, 4))))
	}
	return math.Float64frombits(t.bits(raw, 8))
}

// Value decodes the first value in raw as an int64, a float64 or a string.
func (t Type) Value(raw []byte) any {
	switch t.Kind {
	case Bytes:
		return string(bytes.TrimRight(raw[:t.Size], "\x00"))
	case Unicode:
		var text strings.Builder
		for char := range slices.Chunk(raw[:t.Size], 4) {
			text.WriteRune(rune(t.bits(char, 4)))
		}
		return strings.TrimRight(text.String(), "\x00")
	case Int:
		return t.signed(raw)
	case Float:
		return t.number(raw)
	}
	return int64(t.bits(raw, t.Size))
}
