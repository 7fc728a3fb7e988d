package tracefile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/internal/npy"
	"github.com/telltale-privacy/telltale/internal/pickle"
)

// dfFormat is Deep Fingerprinting's pairs of pickles, such as X_train_NoDef.pkl and y_train_NoDef.pkl.
type dfFormat struct{}

func (dfFormat) name() string { return "df" }

func (dfFormat) recognize(name string, head []byte) bool {
	ext := strings.ToLower(path.Ext(name))
	return ext == ".pkl" || ext == ".pickle" || len(head) > 2 && head[0] == 0x80 && head[1] >= 2 && head[1] <= 5
}

func (dfFormat) read(r *reading) error {
	role, _ := r.file.arrayRole()
	if role == otherArray && !r.file.named {
		r.newBatch().note(unknownArray, 0)
		return nil
	}
	return r.readPickle(role, 0)
}

// checkDefenses warns if the published dataset's folders were read together.
func (c *collection) checkDefenses(files []*file) {
	defenses := slices.DeleteFunc([]string{"NoDef", "WTFPAD", "WalkieTalkie"}, func(defense string) bool {
		return !slices.ContainsFunc(files, func(f *file) bool { return f.rows > 0 && strings.Contains(path.Base(f.name), defense) })
	})
	if len(defenses) > 1 {
		c.warnf("the files mix traces under different defenses (%s); name one folder", strings.Join(defenses, ", "))
	}
}

// withLabelFiles adds the file of labels that lies beside each named array of traces.
func withLabelFiles(paths []string) []string {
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

// readPickle reads the pickle at an offset of the file: an array or a list, whose rows may differ in length.
func (r *reading) readPickle(role role, offset int64) error {
	content, err := r.in.RandomAccess()
	if err != nil {
		return err
	}
	a, err := pickle.Load(io.NewSectionReader(content, offset, content.Size()-offset))
	switch {
	case err != nil:
		return err
	case a.Type.Kind != npy.Object:
		return r.readArray(role, a.Header, a.Values())
	case role == labelArray:
		return r.readPickledLabels(a)
	case role == indexArray:
		return errBadIndex
	}
	b := r.newBatch()
	b.scratch = new(scratch)
	for row, err := range a.Rows() {
		if err == nil {
			err = b.readPickledRow(row, r.file.rows)
		}
		if err != nil {
			return err
		}
		r.file.rows++
	}
	return nil
}

func (b *batch) readPickledRow(row *pickle.Array, number int) error {
	if row.Len() > maxCells {
		return errTooManyCells
	}
	if _, err := rowWidth(append([]int{1}, row.Shape...)); err != nil {
		return err
	}
	if row.Type.Kind != npy.Object {
		raw, err := io.ReadAll(row.Values())
		if err != nil {
			return err
		}
		return b.decodeRow(row.Type, raw, number)
	}
	b.values = b.values[:0]
	for _, item := range row.Items {
		switch v := item.(type) {
		case int64:
			b.values = append(b.values, float64(v))
		case float64:
			b.values = append(b.values, v)
		default:
			return fmt.Errorf("row %d holds something other than numbers; save one signed number for each cell", number)
		}
	}
	return b.keepRow(b.values, true, number)
}

func (r *reading) readPickledLabels(a *pickle.Array) error {
	if len(a.Shape) == 0 || a.Len() != a.Shape[0] {
		return errLabelShape
	}
	r.file.labels = make([]label, len(a.Items))
	for i, item := range a.Items {
		if _, nested := item.(*pickle.Array); nested {
			return errLabelShape
		}
		r.file.labels[i] = labelOf(item)
	}
	return nil
}

var errLabelShape = errors.New("the labels are not one for each trace, as in multi-tab datasets; only visits to one site are read")
