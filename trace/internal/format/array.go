package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/internal/npy"
	"github.com/telltale-privacy/telltale/trace/internal/column"
	"github.com/telltale-privacy/telltale/trace/internal/record"
)

// A role says what an array holds.
type role int

const (
	otherArray role = iota
	traceArray
	labelArray
	sizeArray
	indexArray
)

var (
	traceNames = []string{"x", "data", "traces"}
	labelNames = []string{"y", "labels", "label"}
)

const unknownArray record.Problem = "arrays named neither X or data, nor y or labels, were passed over"

const maxWholeArray = 1<<31 - 1 // bytes of an array that cannot be streamed: labels, or traces in Fortran order

// arrayRole tells by an array's name what it holds. It also sets the file's Pair.
func (r *reading) arrayRole() role {
	f := r.file
	name := strings.ToLower(path.Base(f.Name))
	name = strings.TrimSuffix(name, path.Ext(name))
	switch name {
	case record.IndexArray:
		return indexArray
	case "arr_0": // NumPy's names for arrays that were saved without one
		name = "x"
	case "arr_1":
		name = "y"
	}
	words := strings.Split(name, "_")
	find := func(known ...string) int {
		return slices.IndexFunc(words, func(w string) bool { return slices.Contains(known, w) })
	}
	// In an .npz, X_test holds traces, but X_time and data_info are something else.
	if len(words) == 1 || f.Named || f.Format == (dfFormat{}).name() || find("train", "valid", "val", "test", "mon", "unmon") >= 0 {
		kind, i := labelArray, find(labelNames...)
		if i < 0 && f.Format != (dfFormat{}).name() && !f.Named {
			kind, i = sizeArray, find("sizes")
		}
		if i < 0 {
			kind, i = traceArray, find(traceNames...)
		}
		if i >= 0 {
			f.Pair = f.Folder() + "/" + strings.Join(slices.Delete(words, i, i+1), "_")
			return kind
		}
	}
	if f.Pair = f.Path; f.Named {
		return traceArray
	}
	return otherArray
}

// readArray reads an array of numbers or strings, whose values follow in a stream.
func (r *reading) readArray(role role, h npy.Header, values io.Reader) error {
	if len(h.Shape) > 0 && h.Shape[0] > record.MaxRows && role != indexArray {
		return fmt.Errorf("the array claims more than the limit of %d rows; check the file, or split it", record.MaxRows)
	}
	if role == indexArray {
		return r.readIndex(values)
	}
	if role == labelArray {
		return r.readLabels(h, values)
	}
	if role == sizeArray {
		return r.readSizes(h, values)
	}
	if len(h.Shape) < 2 {
		return fmt.Errorf("an array of shape %v is not a row of cells for each trace; save it as (traces, cells)", h.Shape)
	}
	shape, err := column.ShapeOf(h.Shape[1:])
	if err != nil || h.Len() == 0 {
		return err
	}
	if shape.Values/shape.Columns > maxCells {
		return errTooManyCells
	}
	if h.Fortran {
		data, err := npy.ReadAll(values, h, maxWholeArray)
		if err != nil {
			return err
		}
		values = bytes.NewReader(data)
	}
	return r.readRows(h.Type, h.Shape[0], shape, values)
}

func (r *reading) readRows(t npy.Type, rows int, shape column.Shape, values io.Reader) error {
	rowSize := shape.Values * t.Size
	if err := checkSigned(t); err != nil {
		return err
	}
	for r.file.Rows < rows {
		first, n := r.file.Rows, min(rows-r.file.Rows, max(blockSize/rowSize, 1))
		block, err := take(values, n*rowSize)
		if err != nil {
			return err
		}
		if block.Len() < n*rowSize {
			return npy.ErrCutOff
		}
		r.file.Rows += n
		r.parseLater(block, func(b *batch, data []byte) error {
			for i := range n {
				if err := b.decodeRow(t, shape, data[i*rowSize:][:rowSize], first+i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return nil
}

func checkSigned(t npy.Type) error {
	if t.Kind != npy.Int && t.Kind != npy.Float {
		return errors.New("the traces are not signed numbers; save outgoing cells as positive and incoming ones as negative")
	}
	return nil
}
