package format

import (
	"errors"
	"io"
	"math"

	"github.com/telltale-privacy/telltale/internal/npy"
	"github.com/telltale-privacy/telltale/trace/internal/record"
)

// readSizes reads the array that WriteNPZ puts beside X.
func (r *reading) readSizes(h npy.Header, values io.Reader) error {
	if len(h.Shape) != 2 || h.Shape[1] > maxCells || h.Fortran || h.Type.Kind != npy.Int && h.Type.Kind != npy.Uint {
		r.newBatch().note(unknownArray, 0) // it only shares the name
		return nil
	}
	raw, numbers := make([]byte, h.Shape[1]*h.Type.Size), []float64(nil)
	for range h.Shape[0] {
		if err := npy.ReadFull(values, raw); err != nil {
			return err
		}
		var sizes []int32
		if r.Summarize == nil {
			numbers = h.Type.Numbers(numbers, withoutFiller(raw, h.Type))
			sizes = make([]int32, len(numbers))
			for i, size := range numbers {
				sizes[i] = int32(min(math.Abs(size), math.MaxInt32))
			}
		}
		r.file.Sizes = append(r.file.Sizes, sizes)
	}
	return nil
}

// attachSizes gives the rows of each array of traces the sizes of its pair.
func attachSizes(files []*record.File) error {
	sizes := map[string][][]int32{}
	for _, f := range files {
		if f.Sizes != nil {
			sizes[f.Pair], f.Sizes = f.Sizes, nil
		}
	}
	for _, f := range files {
		rows := sizes[f.Pair]
		for _, r := range f.Records {
			if rows != nil && (len(rows) != f.Rows || !r.SetSizes(rows[r.Row])) {
				return f.Blame(errors.New("the array of sizes beside it does not have one for each packet; check that they belong together"))
			}
		}
	}
	return nil
}
