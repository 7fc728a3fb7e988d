package result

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
	Bars // X holds their centers
)
