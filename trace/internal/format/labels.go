package format

import (
	"errors"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/telltale-privacy/telltale/internal/npy"
	"github.com/telltale-privacy/telltale/trace/internal/pickle"
)

// labelOf returns "" for None and NaN.
func labelOf(value any) string {
	switch v := value.(type) {
	case int64:
		return strconv.FormatInt(v, 10)
	case float64:
		if !math.IsNaN(v) {
			return strconv.FormatFloat(v+0, 'f', -1, 64)
		}
	case string:
		return v
	}
	return ""
}

// readLabels reads a label for each row, or a row with a column for each class and a 1 in one of them.
func (r *reading) readLabels(h npy.Header, values io.Reader) error {
	if len(h.Shape) == 0 {
		return errLabelShape
	}
	const mostClasses = 1 << 20
	if width := (npy.Header{Shape: h.Shape[1:]}).Len(); width == 0 || width > mostClasses || width > 1 && !h.Type.IsNumber() {
		return errLabelShape
	}
	raw, err := npy.ReadAll(values, h, maxWholeArray)
	if err != nil {
		return err
	}
	r.file.Labels = make([]string, h.Shape[0])
	var columns []float64
	for i := range r.file.Labels {
		size := len(raw) / h.Shape[0]
		row := raw[i*size:][:size]
		if size == h.Type.Size {
			r.file.Labels[i] = labelOf(h.Type.Value(row))
			continue
		}
		columns = h.Type.Numbers(columns, row)
		class := slices.Index(columns, 1)
		if class < 0 || len(slices.DeleteFunc(columns, func(v float64) bool { return v == 0 })) != 1 {
			return errLabelShape
		}
		r.file.Labels[i] = labelOf(int64(class))
	}
	return nil
}

func (r *reading) readPickledLabels(a *pickle.Array) error {
	if len(a.Shape) == 0 || a.Len() != a.Shape[0] {
		return errLabelShape
	}
	r.file.Labels = make([]string, len(a.Items))
	for i, item := range a.Items {
		if _, nested := item.(*pickle.Array); nested {
			return errLabelShape
		}
		r.file.Labels[i] = labelOf(item)
	}
	return nil
}

var errLabelShape = errors.New("the labels are not one for each trace, as in multi-tab datasets; only visits to one site are read")
