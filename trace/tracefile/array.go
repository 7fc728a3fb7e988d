package tracefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/internal/npy"
)

// A role says what an array holds.
type role int

const (
	otherArray role = iota
	traceArray
	labelArray
	indexArray
)

const unknownArray problem = "arrays named neither X or data, nor y or labels, were passed over"

const maxWholeArray = 1<<31 - 1 // bytes of an array that cannot be streamed: labels, or traces in Fortran order

// arrayRole tells by an array's name what it holds. Traces and their labels get the same pair,
// as X_train and y_train do.
func (f *file) arrayRole() (_ role, pair string) {
	name := strings.ToLower(path.Base(f.name))
	name = strings.TrimSuffix(name, path.Ext(name))
	switch name {
	case indexArrayName:
		return indexArray, ""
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
	if len(words) == 1 || f.named || f.format == (dfFormat{}) || find("train", "valid", "val", "test", "mon", "unmon") >= 0 {
		kind, i := labelArray, find("y", "labels", "label")
		if i < 0 {
			kind, i = traceArray, find("x", "data", "traces")
		}
		if i >= 0 {
			return kind, f.folder() + "/" + strings.Join(slices.Delete(words, i, i+1), "_")
		}
	}
	if f.named {
		return traceArray, f.path
	}
	return otherArray, ""
}

// readArray reads an array of numbers or strings, whose values follow in a stream.
func (r *reading) readArray(role role, h npy.Header, values io.Reader) error {
	if len(h.Shape) > 0 && h.Shape[0] > maxRows && role != indexArray {
		return fmt.Errorf("the array claims more than the limit of %d rows; check the file, or split it", maxRows)
	}
	if role == indexArray {
		return r.readIndex(values)
	}
	if role == labelArray {
		return r.readLabels(h, values)
	}
	width, err := rowWidth(h.Shape)
	if err != nil || h.Len() == 0 {
		return err
	}
	if h.Fortran {
		data, err := npy.ReadAll(values, h, maxWholeArray)
		if err != nil {
			return err
		}
		values = bytes.NewReader(data)
	}
	return r.readRows(h.Type, h.Shape[0], width*h.Type.Size, values)
}

// rowWidth accepts the shapes (n, cells), (n, cells, 1) and (n, 1, cells).
func rowWidth(shape []int) (int, error) {
	if len(shape) >= 2 {
		inner := npy.Header{Shape: shape[1:]}
		if width := inner.Len(); width > maxCells {
			return 0, errTooManyCells
		} else if width == slices.Max(inner.Shape) {
			return width, nil
		}
	}
	return 0, fmt.Errorf("an array of shape %v is not a row of cells for each trace; save it as (traces, cells)", shape)
}

func (r *reading) readRows(t npy.Type, rows, rowSize int, values io.Reader) error {
	if err := checkSigned(t); err != nil {
		return err
	}
	for r.file.rows < rows {
		first, n := r.file.rows, min(rows-r.file.rows, max(blockSize/rowSize, 1))
		block, err := take(values, n*rowSize)
		if err != nil {
			return err
		}
		if block.Len() < n*rowSize {
			return npy.ErrCutOff
		}
		r.file.rows += n
		r.parseLater(block, func(b *batch, data []byte) error {
			for i := range n {
				if err := b.decodeRow(t, data[i*rowSize:][:rowSize], first+i); err != nil {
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
