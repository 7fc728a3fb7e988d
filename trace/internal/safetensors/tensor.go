package safetensors

import (
	"encoding/binary"
	"fmt"
	"math"
	"sync"

	"github.com/x448/float16"
)

// A Precision is the type of the numbers in a model file.
type Precision string

// The precisions that models are written in. Files in bfloat16 can be read too.
const (
	Float32  Precision = "F32"
	Float16  Precision = "F16"
	bfloat16 Precision = "BF16"
)

// size returns the bytes in a number, or 0 for a type that is not supported.
func (p Precision) size() int {
	switch p {
	case Float32:
		return 4
	case Float16, bfloat16:
		return 2
	}
	return 0
}

// A Tensor is an entry of a safetensors header, with its bytes.
type Tensor struct {
	Precision Precision `json:"dtype"`
	Shape     []int     `json:"shape"`
	Offsets   [2]int    `json:"data_offsets"`
	data      []byte
}

// Encode returns a tensor of the values.
func Encode(values []float32, precision Precision, shape ...int) (Tensor, error) {
	if precision != Float32 && precision != Float16 {
		return Tensor{}, fmt.Errorf("cannot write numbers of type %q; choose %s or %s", precision, Float32, Float16)
	}
	data := make([]byte, 0, len(values)*precision.size())
	for _, value := range values {
		if precision == Float32 {
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(value))
			continue
		}
		half := float16.Fromfloat32(value)
		if !half.IsFinite() {
			return Tensor{}, fmt.Errorf("a weight of %g does not fit 16 bits; write the model with 32", value)
		}
		data = binary.LittleEndian.AppendUint16(data, half.Bits())
	}
	return Tensor{Precision: precision, Shape: shape, data: data}, nil
}

// Len returns the number of values, which is 0 for a type that is not supported.
func (t Tensor) Len() int {
	if size := t.Precision.size(); size > 0 {
		return len(t.data) / size
	}
	return 0
}

// Decode fills values with the tensor's numbers, beginning at the one with the given index.
func (t Tensor) Decode(values []float32, first int) error {
	data := t.data[first*t.Precision.size():]
	switch t.Precision {
	case Float32:
		for i := range values {
			values[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
		}
	case Float16:
		halves := halfValues()
		for i := range values {
			values[i] = halves[binary.LittleEndian.Uint16(data[2*i:])]
		}
	case bfloat16:
		for i := range values {
			values[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(data[2*i:])) << 16)
		}
	}
	if !AllFinite(values) {
		return Damaged("some weights are not numbers")
	}
	return nil
}

// AllFinite reports whether the values could be stored and read again.
func AllFinite(values []float32) bool {
	const exponent = 0xff << 23
	for _, value := range values {
		if math.Float32bits(value)&exponent == exponent {
			return false
		}
	}
	return true
}

var halfValues = sync.OnceValue(func() *[1 << 16]float32 {
	var values [1 << 16]float32
	for bits := range values {
		values[bits] = float16.Frombits(uint16(bits)).Float32()
	}
	return &values
})
