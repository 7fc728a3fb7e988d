package result

import (
	"cmp"
	"strings"
	"unicode"
)

// A Figure is a chart, given as numbers so that it can be drawn or exported.
type Figure struct {
	Name    string // the key in JSON, and the stem of the figure's files
	Title   string
	Caption string // how to read it
	X, Y    Axis
	Series  []Series
}

// An Axis describes one dimension of a Figure.
type Axis struct {
	Label string
	Unit  Unit
	Log   bool
	// Names, if set, label the positions 0, 1, 2 and so on, in place of numbers.
	Names []string
}

// A Series is one set of points of a Figure.
type Series struct {
	Label     string
	Mark      Mark
	X, Y      []float64
	Low, High []float64 // the 95% interval of each Y, or nil
}

// A Mark says how a Series is drawn.
type Mark int

// The marks.
const (
	Line      Mark = iota
	Reference      // a dashed line, for chance or a limit
	Points
	Bars   // X holds their centers
	Strand // one of many thin lines that show a spread, and share one entry in the legend
	Rings  // around points of other series, to single them out
)

// Add appends a point, unless it is not defined. Either all points of a series have an interval, or none.
func (s *Series) Add(x float64, y Estimate) {
	if !y.Defined() {
		return
	}
	s.X, s.Y = append(s.X, x), append(s.Y, y.Value)
	if y.HasInterval() {
		s.Low, s.High = append(s.Low, y.Low), append(s.High, y.High)
	}
}

// At returns the ith Y of s, with its interval if it has one.
func (s Series) At(i int) Estimate {
	e := Exact(s.Y[i])
	if i < min(len(s.Low), len(s.High)) {
		e.Low, e.High = s.Low[i], s.High[i]
	}
	return e
}

// NamedTable is [Figure.Table] with columns that are named after the axes, as in "recall,precision,precision_low".
func (f Figure) NamedTable() Table {
	t, x, y := f.Table(), columnName(f.X.Label, "x"), columnName(f.Y.Label, "y")
	if x != y && x != "series" && y != "series" {
		t.Columns[1].Name, t.Columns[2].Name, t.Columns[3].Name, t.Columns[4].Name = x, y, y+"_low", y+"_high"
	}
	return t
}

func columnName(label, otherwise string) string {
	label = strings.ReplaceAll(strings.ToLower(label), "'s", "")
	words := strings.FieldsFunc(label, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return cmp.Or(strings.Join(words, "_"), otherwise)
}

// Table returns the numbers of f, one point to a row, in the columns series, x, y, low and high.
func (f Figure) Table() Table {
	t := Table{Name: f.Name, Title: f.Title, Caption: f.Caption, Columns: []Column{
		{"series", "Series", Number},
		{"x", f.X.Label, f.X.Unit},
		{"y", f.Y.Label, f.Y.Unit},
		{"low", "Low", f.Y.Unit},
		{"high", "High", f.Y.Unit},
	}}
	for _, s := range f.Series {
		for i := range min(len(s.X), len(s.Y)) {
			y := s.At(i)
			t.Rows = append(t.Rows, []any{s.Label, f.X.cell(s.X[i]), f.Y.cell(y.Value), y.Low, y.High})
		}
	}
	return t
}

// cell returns the name that the axis gives to a position, or else the position.
func (a Axis) cell(position float64) any {
	if i := int(position); float64(i) == position && i >= 0 && i < len(a.Names) {
		return a.Names[i]
	}
	return position
}
