package discriminant

import (
	"cmp"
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

// A Comparison measures some examples against the classes, which may learn from them in between.
type Comparison struct {
	*Model
	examples [][]float32
	projections
	shortlists [][][]neighbor // by view and example, as the means stood at the start; nil for few classes
	changed    []int          // the classes whose means have moved since
}

type neighbor struct {
	class    int
	distance float32
}

// Compare prepares for at most Block examples. A later Fit ends the comparison.
func (m *Model) Compare(examples [][]float32) *Comparison {
	c := &Comparison{Model: m, examples: examples, projections: m.project(examples), shortlists: make([][][]neighbor, len(m.views))}
	for v := range m.views {
		if c.searches(v) && m.Classes()+len(examples) > allClasses {
			c.shortlists[v] = c.search(v)
		}
	}
	return c
}

// searches reports whether a view proposes candidates. Discriminants on part of the features would double the cost.
func (m *Model) searches(view int) bool { return view == 0 || m.views[view].Metric != Mahalanobis }

func (c *Comparison) product(i, class, v int) float32 {
	view := c.views[v]
	return vec.Dot(c.mean(class)[view.From:view.To], c.rows[v].Row(i)) - c.offsets[i*len(c.views)+v]
}

func (c *Comparison) distance(i, class, v int, product float32) float32 {
	own, mean := c.square(i, v), c.Model.lengths[class*len(c.views)+v]
	if c.views[v].Metric == Cosine {
		return 1 - product/float32(math.Sqrt(float64(own*mean)+1e-20))
	}
	return max(own+mean-2*product, 0)
}

func (c *Comparison) square(i, v int) float32 { return c.projections.lengths[i*len(c.views)+v] }

// Distance returns how far an example is from a class in a view.
func (c *Comparison) Distance(i, class, view int) (sum float32) {
	if v := c.views[view]; v.Metric == Euclidean { // products would round a near match away
		for j, mean := range c.mean(class)[v.From:v.To] {
			step := c.examples[i][v.From+j] - mean
			sum += step * step
		}
		return sum
	}
	return c.distance(i, class, view, c.product(i, class, view))
}

// search finds, for each example, enough classes that the nearest are among them whichever means move.
func (c *Comparison) search(v int) [][]neighbor {
	const tile = 128
	view, keep := c.views[v], nearest+Block
	across := transposed(c.rows[v].Part(0, 0, len(c.examples), view.To-view.From))
	means, products := cpu.MatrixOf(c.means, c.Classes(), c.size), cpu.NewMatrix(tile, across.Cols)
	found, limits := make([][]neighbor, len(c.examples)), slices.Repeat([]float32{math.MaxFloat32}, len(c.examples))
	for first := 0; first < c.Classes(); first += tile {
		rows := min(tile, c.Classes()-first)
		products.Part(0, 0, rows, across.Cols).SetProduct(means.Part(first, view.From, rows, across.Rows), across)
		for row := range rows {
			for i, product := range products.Row(row)[:len(found)] {
				if d := c.distance(i, first+row, v, product-c.offsets[i*len(c.views)+v]); d < limits[i] {
					if found[i] = append(found[i], neighbor{first + row, d}); len(found[i]) == 2*keep {
						found[i] = closest(found[i], keep)
						limits[i] = found[i][keep-1].distance
					}
				}
			}
		}
	}
	return found
}

func closest(neighbors []neighbor, n int) []neighbor {
	slices.SortFunc(neighbors, func(a, b neighbor) int {
		if a.distance != b.distance {
			return cmp.Compare(a.distance, b.distance)
		}
		return a.class - b.class
	})
	return neighbors[:min(n, len(neighbors))]
}

// Candidates returns, in order, the classes that an example may be of.
func (c *Comparison) Candidates(i int) (classes []int) {
	if c.Classes() <= allClasses {
		for class := range c.Classes() {
			classes = append(classes, class)
		}
		return classes
	}
	for v, shortlists := range c.shortlists {
		if shortlists == nil {
			continue
		}
		neighbors := slices.DeleteFunc(slices.Clone(shortlists[i]), func(n neighbor) bool { return slices.Contains(c.changed, n.class) })
		for _, class := range c.changed {
			neighbors = append(neighbors, neighbor{class, c.Distance(i, class, v)})
		}
		for _, n := range closest(neighbors, nearest) {
			classes = append(classes, n.class)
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
