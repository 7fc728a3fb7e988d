package discriminant

import (
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/internal/nn/cpu"
	"github.com/telltale-privacy/telltale/internal/vec"
)

const (
	// Block is the most examples in a Comparison.
	Block = 64
	// allClasses is how many classes can all be candidates. Of more, only the nearest few are.
	allClasses = 128
	nearest    = 16
)

// A Comparison measures some examples against the classes.
type Comparison struct {
	*Model
	examples [][]float32
	projections
	products   []cpu.Matrix   // by view, class and example; only for few classes that do not learn
	shortlists [][]*shortlist // by view and example, as the means stood at the start; nil for few classes
	changed    []int          // the classes whose means have moved since
}

// Compare prepares for at most Block examples, of which it may be told to learn so many. A later Fit ends the comparison.
func (m *Model) Compare(examples [][]float32, toLearn int) *Comparison {
	c := &Comparison{Model: m, examples: examples, projections: m.project(examples), shortlists: make([][]*shortlist, len(m.views))}
	for v := range m.views {
		switch many := m.Classes()+toLearn > allClasses; {
		case many && c.searches(v): // enough classes that the nearest are among them whichever means move
			c.shortlists[v] = c.search(v, nearest+toLearn)
		case !many && toLearn == 0:
			columns := c.columns(v)
			c.products = append(c.products, cpu.NewMatrix(m.Classes(), columns.Cols))
			c.products[v].SetProduct(c.meansIn(v, 0, m.Classes()), columns)
		}
	}
	return c
}

// searches reports whether a view proposes candidates. Discriminants on part of the features would double the cost.
func (m *Model) searches(view int) bool { return view == 0 || m.views[view].Metric != Mahalanobis }

// columns returns the examples' projections in a view, with a column for each.
func (c *Comparison) columns(v int) cpu.Matrix {
	return transposed(c.rows[v].Part(0, 0, len(c.examples), c.views[v].To-c.views[v].From))
}

func (m *Model) meansIn(v, first, classes int) cpu.Matrix {
	return cpu.MatrixOf(m.means, m.Classes(), m.size).Part(first, m.views[v].From, classes, m.views[v].To-m.views[v].From)
}

func (c *Comparison) product(i, class, v int) float32 {
	offset := c.offsets[i*len(c.views)+v]
	if c.products != nil {
		return c.products[v].Row(class)[i] - offset
	}
	return vec.Dot(c.mean(class)[c.views[v].From:c.views[v].To], c.rows[v].Row(i)) - offset
}

func (m Metric) distance(square, meanSquare, product float32) float32 {
	if m == Cosine {
		return 1 - product/float32(math.Sqrt(float64(square*meanSquare)+1e-20))
	}
	return square + meanSquare - 2*product
}

func (c *Comparison) square(i, v int) float32 { return c.projections.lengths[i*len(c.views)+v] }

func (m *Model) meanSquare(class, v int) float32 { return m.lengths[class*len(m.views)+v] }

// Distance returns how far an example is from a class in a view.
func (c *Comparison) Distance(i, class, view int) (sum float32) {
	v, square := &c.views[view], c.square(i, view)
	d := v.Metric.distance(square, c.meanSquare(class, view), c.product(i, class, view))
	if v.Metric != Euclidean || d > 0.05*square+0.05 {
		return max(d, 0)
	}
	for j, mean := range c.mean(class)[v.From:v.To] { // products round a near match away
		step := c.examples[i][v.From+j] - mean
		sum += step * step
	}
	return sum
}

// search finds so many of the nearest classes for each example.
func (c *Comparison) search(v, size int) []*shortlist {
	const tile = 128
	columns, metric, n := c.columns(v), c.views[v].Metric, len(c.examples)
	products, lists := cpu.NewMatrix(tile, columns.Cols), make([]*shortlist, n)
	var squares, offsets, limits [Block]float32
	for i := range lists {
		lists[i], squares[i], offsets[i], limits[i] = newShortlist(size), c.square(i, v), c.offsets[i*len(c.views)+v], math.MaxFloat32
	}
	for first := 0; first < c.Classes(); first += tile {
		rows := min(tile, c.Classes()-first)
		products.Part(0, 0, rows, columns.Cols).SetProduct(c.meansIn(v, first, rows), columns)
		for row := range rows {
			meanSquare := c.meanSquare(first+row, v)
			for i, product := range products.Row(row)[:n] {
				if d := metric.distance(squares[i], meanSquare, product-offsets[i]); d < limits[i] {
					limits[i] = lists[i].add(neighbor{int32(first + row), d})
				}
			}
		}
	}
	return lists
}

// Candidates returns, in order, the classes that an example may be of.
func (c *Comparison) Candidates(i int) []int {
	classes := make([]int, 0, min(c.Classes(), allClasses))
	if c.Classes() <= allClasses {
		for class := range c.Classes() {
			classes = append(classes, class)
		}
		return classes
	}
	for v, lists := range c.shortlists {
		if lists == nil {
			continue
		}
		now := newShortlist(nearest)
		for _, n := range lists[i].neighbors {
			if !slices.Contains(c.changed, int(n.class)) {
				now.add(n)
			}
		}
		for _, class := range c.changed {
			now.add(neighbor{int32(class), c.Distance(i, class, v)})
		}
		for _, n := range now.neighbors {
			classes = append(classes, int(n.class))
		}
	}
	slices.Sort(classes)
	return slices.Compact(classes)
}

// Learn is Add for one of the examples, after which the comparison goes on.
func (c *Comparison) Learn(i, class int) {
	products := make([]float32, len(c.views))
	for v := range products {
		if class >= 0 && class < c.Classes() {
			products[v] = c.product(i, class, v)
		}
	}
	share := c.Add(c.examples[i], class)
	if class < 0 {
		return
	}
	for v, product := range products {
		length := &c.Model.lengths[class*len(c.views)+v]
		*length = (1-share)*(1-share)**length + 2*share*(1-share)*product + share*share*c.square(i, v)
	}
	if !slices.Contains(c.changed, class) {
		c.changed = append(c.changed, class)
	}
}

type neighbor struct {
	class    int32
	distance float32
}

func (n neighbor) before(other neighbor) bool {
	return n.distance < other.distance || n.distance == other.distance && n.class < other.class
}

// A shortlist holds the nearest neighbors so far, in order, up to its capacity.
type shortlist struct{ neighbors []neighbor }

func newShortlist(size int) *shortlist { return &shortlist{make([]neighbor, 0, size)} }

// add returns the distance beyond which no neighbor enters any more.
func (l *shortlist) add(n neighbor) float32 {
	if len(l.neighbors) < cap(l.neighbors) {
		l.neighbors = append(l.neighbors, n)
	} else if last := l.neighbors[len(l.neighbors)-1]; !n.before(last) {
		return last.distance
	}
	list, place := l.neighbors, len(l.neighbors)-1
	for ; place > 0 && n.before(list[place-1]); place-- {
		list[place] = list[place-1]
	}
	if list[place] = n; len(list) < cap(list) {
		return math.MaxFloat32
	}
	return list[len(list)-1].distance
}
