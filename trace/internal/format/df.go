package format

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/internal/npy"
	"github.com/telltale-privacy/telltale/trace/internal/column"
	"github.com/telltale-privacy/telltale/trace/internal/pickle"
	"github.com/telltale-privacy/telltale/trace/internal/record"
)

// dfFormat is Deep Fingerprinting's pairs of pickles, such as X_train_NoDef.pkl and y_train_NoDef.pkl,
// or one pickle with a dict.
type dfFormat struct{}

func (dfFormat) name() string { return "df" }

func (dfFormat) recognize(name string, head []byte) bool {
	ext := strings.ToLower(path.Ext(name))
	return ext == ".pkl" || ext == ".pickle" || len(head) > 2 && head[0] == 0x80 && head[1] >= 2 && head[1] <= 5
}

func (dfFormat) read(r *reading) error { return r.readPickle(r.arrayRole(), 0) }

// WithLabelFiles adds the file of labels that lies beside each named array of traces.
func WithLabelFiles(paths []string) []string {
	all := slices.Clone(paths)
	for _, p := range paths {
		dir, name := filepath.Split(p)
		if !strings.HasPrefix(name, "X_") && !strings.HasPrefix(name, "X.") {
			continue
		}
		if info, err := os.Stat(dir + "y" + name[1:]); err == nil && !info.IsDir() {
			all = append(all, dir+"y"+name[1:])
		}
	}
	return all
}

// readPickle reads the pickle at an offset of the file.
func (r *reading) readPickle(role role, offset int64) error {
	content, err := r.in.RandomAccess()
	if err != nil {
		return err
	}
	a, err := pickle.Load(io.NewSectionReader(content, offset, content.Size()-offset))
	if role != otherArray {
		if err != nil {
			return err
		}
		return r.readPickled(role, a)
	}
	if errors.Is(err, pickle.ErrCutOff) {
		return err
	}
	// Under any name it may be a dict of sites, but also something that has nothing to do with traces.
	if err != nil || a.Keys == nil || r.readDict(a) != nil {
		r.file.Rows, r.file.Labels, r.batches = 0, nil, nil
		r.newBatch().note(unknownArray, 0)
	}
	return nil
}

// readPickled reads a dict, an array, or a list whose rows may differ in length.
func (r *reading) readPickled(role role, a *pickle.Array) error {
	switch {
	case a.Keys != nil && role == traceArray:
		return r.readDict(a)
	case a.Keys != nil:
		return errors.New("the pickle holds a dict where an array should be; save the arrays with numpy.savez")
	case a.Type.Kind != npy.Object:
		return r.readArray(role, a.Header, a.Values())
	case role == labelArray:
		return r.readPickledLabels(a)
	case role == indexArray:
		return record.ErrBadIndex
	case role == sizeArray:
		r.newBatch().note(unknownArray, 0)
		return nil
	}
	return r.readPickledRows(a)
}

// readDict reads a dict from each site to its visits, or one that holds X and y.
func (r *reading) readDict(dict *pickle.Array) error {
	find := func(names ...string) *pickle.Array {
		i := slices.IndexFunc(dict.Keys, func(key any) bool { return slices.Contains(names, strings.ToLower(labelOf(key))) })
		if i < 0 {
			return nil
		}
		a, _ := dict.Items[i].(*pickle.Array)
		return a
	}
	r.file.Pair = r.file.Path
	if x, y := find(traceNames...), find(labelNames...); x != nil && y != nil && x.Keys == nil {
		return cmp.Or(r.readPickled(labelArray, y), r.readPickled(traceArray, x))
	}
	i := 0
	for visits, err := range dict.Rows() {
		if err == nil {
			err = r.readPickledRows(visits)
		}
		if err != nil {
			return err
		}
		r.file.Labels = append(r.file.Labels, slices.Repeat([]string{labelOf(dict.Keys[i])}, r.file.Rows-len(r.file.Labels))...)
		i++
	}
	return nil
}

func (r *reading) readPickledRows(a *pickle.Array) error {
	b := r.newBatch()
	b.scratch, _ = scratches.Get().(*scratch)
	defer func() { scratches.Put(b.scratch) }()
	for row, err := range a.Rows() {
		if err != nil {
			return err
		}
		values, dimensions, err := row.Numbers(b.values, 3*maxCells)
		if err != nil {
			return fmt.Errorf("row %d: %w", r.file.Rows, err)
		}
		shape, err := column.ShapeOf(dimensions)
		if b.values = values; err == nil {
			err = b.keepRow(values, shape, r.file.Rows)
		}
		if r.file.Rows++; err != nil {
			return err
		}
	}
	return nil
}
