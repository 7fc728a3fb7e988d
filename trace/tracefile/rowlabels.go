package tracefile

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/telltale-privacy/telltale/internal/npy"
)

const labelsAlone problem = "arrays of labels without their traces were passed over"

// A label is one entry of an array of labels, as text. It is empty if the entry is None or NaN.
type label string

func labelOf(value any) label {
	switch v := value.(type) {
	case int64:
		return label(strconv.FormatInt(v, 10))
	case float64:
		if !math.IsNaN(v) {
			return label(strconv.FormatFloat(v+0, 'f', -1, 64))
		}
	case string:
		return label(v)
	}
	return ""
}

// site returns the label as a trace's Site.
func (l label) site() string {
	if l == "-1" || strings.EqualFold(string(l), "unmonitored") {
		return ""
	}
	return printable(string(l))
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
	r.file.labels = make([]label, h.Shape[0])
	var columns []float64
	for i := range r.file.labels {
		size := len(raw) / h.Shape[0]
		row := raw[i*size:][:size]
		if size == h.Type.Size {
			r.file.labels[i] = labelOf(h.Type.Value(row))
			continue
		}
		columns = h.Type.Numbers(columns, row)
		class := slices.Index(columns, 1)
		if class < 0 || len(slices.DeleteFunc(columns, func(v float64) bool { return v == 0 })) != 1 {
			return errLabelShape
		}
		r.file.labels[i] = labelOf(int64(class))
	}
	return nil
}

// labelRows gives the rows of each array of traces the labels of its pair.
func (c *collection) labelRows(files []*file) error {
	labels, indexes := map[string]*file{}, indexesByFolder(files)
	for _, f := range files {
		if f.labels != nil {
			_, pair := f.arrayRole()
			labels[pair] = f
		}
	}
	unused := maps.Clone(labels)
	var unindexed []*record
	for _, f := range files {
		if f.rows == 0 {
			continue
		}
		_, pair := f.arrayRole()
		delete(unused, pair)
		if err := c.labelArray(f, labels[pair], indexes[f.folder()]); err != nil {
			return f.blame(err)
		}
		if indexes[f.folder()] == nil && slices.ContainsFunc(f.records, func(r *record) bool { return r.Site != "" }) {
			unindexed = append(unindexed, f.records...)
		}
	}
	for _, pair := range slices.Sorted(maps.Keys(unused)) {
		c.notes.add(labelsAlone, 1, unused[pair].path, 0)
	}
	c.checkDefenses(files)
	if c.Unmonitored != "" {
		return nil
	}
	return c.doubt(openWorldDoubt(unindexed))
}

func (c *collection) labelArray(f, pair *file, ix *index) error {
	var labels []label
	if pair != nil {
		labels = pair.labels
	}
	switch {
	case ix == nil && c.Unmonitored != None && f.allUnmonitored(labels):
		c.unmonitoredFound = c.unmonitoredFound || slices.Contains(labels, label(c.Unmonitored))
		c.notes.add(unmonitoredByName, len(f.records), f.path, 0)
		return nil
	case pair == nil && f.isUnder(c.Unmonitored):
		return nil
	case pair == nil && c.LabelsOptional:
		c.warnf("%s has no labels beside it, so its traces count as unmonitored", f.path)
		return nil
	case pair == nil:
		return fmt.Errorf("its %d traces have no labels to score against; save those beside it as y or labels", f.rows)
	case len(labels) != f.rows:
		return fmt.Errorf("it has %d rows, but %s has %d labels; check that they belong together", f.rows, pair.path, len(labels))
	}
	var kept run
	for _, r := range f.records {
		if l := labels[r.row]; l == "" {
			kept.gaps += r.gaps + 1
		} else {
			r.Site = l.site()
			c.unmonitoredFound = c.unmonitoredFound || string(l) == c.Unmonitored && ix.site(r.Site) == ""
			kept.add(r)
		}
	}
	c.notes.add(unlabeledTrace, len(f.records)-len(kept.records), f.path, 0)
	if f.records, f.gaps = kept.records, kept.gaps+f.gaps; ix != nil {
		return ix.restoreRows(f)
	}
	return nil
}
