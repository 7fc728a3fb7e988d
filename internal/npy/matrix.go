package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

const maxMatrixSize = 1<<31 - 1 // bytes

// WriteMatrix writes rows of equal length as a float32 array.
func WriteMatrix(w io.Writer, rows [][]float32) error {
	width := 0
	if len(rows) > 0 {
		width = len(rows[0])
	}
	if _, err := w.Write(AppendHeader(nil, "<f4", len(rows), width)); err != nil {
		return err
	}
	var raw []byte
	for _, row := range rows {
		if len(row) != width {
			return errors.New("the rows differ in length")
		}
		raw = raw[:0]
		for _, v := range row {
			raw = binary.LittleEndian.AppendUint32(raw, math.Float32bits(v))
		}
		if _, err := w.Write(raw); err != nil {
			return err
		}
	}
	return nil
}

// ReadMatrix reads a two-dimensional array of finite numbers of any type.
func ReadMatrix(r io.Reader) ([][]float32, error) {
	h, _, err := ReadHeader(r)
	if err != nil {
		return nil, err
	}
	if len(h.Shape) != 2 || h.Len() == 0 || !h.Type.IsNumber() {
		return nil, fmt.Errorf("the array, of shape %v, is not a table of numbers; save one vector in each row", h.Shape)
	}
	raw, err := ReadAll(r, h, maxMatrixSize)
	if err != nil {
		return nil, err
	}
	width, values := h.Shape[1], make([]float32, 0, h.Len())
	var numbers []float64
	for row := range slices.Chunk(raw, width*h.Type.Size) {
		numbers = h.Type.Numbers(numbers, row)
		for _, v := range numbers {
			if !(math.Abs(v) <= math.MaxFloat32) {
				return nil, fmt.Errorf("row %d holds NaN or an infinite number; check what made the vectors", len(values)/width)
			}
			values = append(values, float32(v))
		}
	}
	return slices.Collect(slices.Chunk(values, width)), nil
}
