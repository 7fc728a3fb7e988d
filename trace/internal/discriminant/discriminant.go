// Package discriminant is linear discriminant analysis with a shrunken covariance. It keeps sums only:
// a mean for each class, and one covariance for all. From those it measures distances in several views of the features.
package discriminant

import (
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/internal/nn/cpu"
	"github.com/telltale-privacy/telltale/internal/vec"
)

// A View is the features [From, To), and how they are compared.
type View struct {
	From, To int
	Metric   Metric
}

// A Metric is a kind of distance.
type Metric int

// The metrics. The first two are squared, and the first is also divided by the number of features.
const (
	Mahalanobis Metric = iota
	Euclidean
	Cosine
)

// A Model learns from one example at a time. Once it has stopped learning, it is safe for concurrent use.
type Model struct {
	views []View
	decay float32

	means   matrix    // a row for each class
	weights []float32 // of the examples in each mean
	within  scatter
	prior   scatter
	total   moments

	// As of the last Fit:
	center     []float32
	precisions []matrix  // by view; for those by Mahalanobis distance
	lengths    []float32 // squared, of each mean in each view; Add keeps them up to date
}

// New returns a model with no classes. Its first view holds all features. An example's weight in its class's mean
// is multiplied by 1 − decay with each later one.
func New(views []View, decay float64) *Model {
	size := views[0].To
	return &Model{
		views: views, decay: float32(decay), means: matrix{cols: size}, within: newScatter(size), prior: newScatter(size),
		total: moments{mean: make([]float64, size), squares: make([]float64, size)},
	}
}

// Classes returns how many classes there are.
func (m *Model) Classes() int { return m.means.rows }

// Weight returns how many examples the mean of a class rests on.
func (m *Model) Weight(class int) float32 { return m.weights[class] }

// Spread returns the summed variance of a view's features over all examples.
func (m *Model) Spread(view int) (sum float32) {
	for i := m.views[view].From; i < m.views[view].To; i++ {
		sum += m.total.variance(i)
	}
	return sum
}

// Add learns an example, and returns its share in its class's mean. A new class takes the next number.
// An example of no class, which is -1, shows only how much features vary. Call Fit before the next Compare.
func (m *Model) Add(x []float32, class int) (share float32) {
	x = x[:m.means.cols]
	if m.total.add(x); class < 0 {
		return 0
	}
	if class == m.means.rows {
		m.means.rows, m.means.values, m.weights = class+1, append(m.means.values, x...), append(m.weights, 1)
		m.lengths = append(m.lengths, make([]float32, len(m.views))...)
		return 1
	}
	mean, before := m.means.row(class), m.weights[class]
	m.within.add(float32(math.Sqrt(float64(before/(before+1)))), x, mean)
	m.weights[class] = before*(1-m.decay) + 1
	share = 1 / m.weights[class]
	for i := range mean {
		mean[i] += share * (x[i] - mean[i])
	}
	return share
}

// Suppose learns that x and y could be examples of one class. It stands in for real pairs while there are few.
// Features in which no such pair differs are taken to vary within a class by a share of their whole variance.
func (m *Model) Suppose(x, y []float32) { m.prior.add(math.Sqrt2/2, x[:m.means.cols], y) }

const (
	priorPairs   = 10  // the real pairs that all supposed ones are worth
	unknownShare = 0.3 // see Suppose
)

// Fit works out the distances anew, from all that has been learned.
func (m *Model) Fit() {
	correlation, scales := m.correlation()
	m.center, m.precisions = make([]float32, m.means.cols), make([]matrix, len(m.views))
	for i, mean := range m.total.mean {
		m.center[i] = float32(mean)
	}
	for v, view := range m.views {
		if view.Metric == Mahalanobis {
			m.precisions[v] = precision(correlation, scales[view.From:view.To], view.From)
		}
	}
	for first := 0; first < m.means.rows; first += Block {
		rows := make([][]float32, min(Block, m.means.rows-first))
		for i := range rows {
			rows[i] = m.means.row(first + i)
		}
		copy(m.lengths[first*len(m.views):], m.project(rows).lengths)
	}
}

// correlation returns the covariance within classes for features times their scales. The fewer examples there are,
// the more it is shrunk toward the identity, and the more a feature's scale follows its variance over all examples.
func (m *Model) correlation() (correlation matrix, scales []float32) {
	m.within.flush()
	m.prior.flush()
	size, pairs := m.within.sum.cols, float32(m.within.n)
	correlation = newMatrix(size, size).plus(1/(pairs+priorPairs), m.within.sum).
		plus(priorPairs/(pairs+priorPairs)/float32(max(m.prior.n, 1)), m.prior.sum)
	scarcity := float32(size) / (float32(size) + pairs)
	scales = make([]float32, size)
	for i := range m.means.cols {
		floor := 0.02 + 0.06*scarcity
		if m.prior.sum.row(i)[i] == 0 {
			floor += unknownShare * priorPairs / (pairs + priorPairs)
		}
		if total := m.total.variance(i); total > 1e-10 {
			scales[i] = float32(1 / math.Sqrt(float64(correlation.row(i)[i]+floor*total)))
		}
	}
	kept := 0.9 - 0.3*scarcity
	for i, scale := range scales {
		row := correlation.row(i)
		for j := range row {
			row[j] *= kept * scale * scales[j]
		}
		row[i] += 1 - kept
	}
	return correlation, scales
}

// precision inverts the part of the correlation that begins at a feature, and divides by the number of features that vary.
func precision(correlation matrix, scales []float32, from int) matrix {
	size := cpu.Padded(len(scales))
	p := newMatrix(size, size)
	p.put(0, 0, correlation.part(from, from, len(scales), len(scales)))
	for i := len(scales); i < size; i++ {
		p.row(i)[i] = 1
	}
	p = p.inverse()
	share := 1 / float32(max(len(slices.DeleteFunc(slices.Clone(scales), func(s float32) bool { return s == 0 })), 1))
	for i, scale := range scales {
		row := p.row(i)
		for j, other := range scales {
			row[j] *= share * scale * other
		}
	}
	return p
}

// projections are examples, made ready for comparing with means.
type projections struct {
	rows    []matrix  // by view: each example less the center, times the precision
	lengths []float32 // by example and view
	offsets []float32 // likewise: the product of the row and the center
}

func (m *Model) project(examples [][]float32) projections {
	n := len(m.views)
	p := projections{lengths: make([]float32, len(examples)*n), offsets: make([]float32, len(examples)*n)}
	for v, view := range m.views {
		size, center := view.To-view.From, m.center[view.From:view.To]
		centered := newMatrix(len(examples), cpu.Padded(size))
		for i, x := range examples {
			if copy(centered.row(i), x[view.From:view.To]); view.Metric != Cosine {
				vec.AddScaled(centered.row(i)[:size], -1, center)
			}
		}
		rows := centered
		if view.Metric == Mahalanobis {
			rows = centered.times(m.precisions[v])
		}
		for i := range examples {
			if p.lengths[i*n+v] = vec.Dot(rows.row(i)[:size], centered.row(i)); view.Metric != Cosine {
				p.offsets[i*n+v] = vec.Dot(center, rows.row(i))
			}
		}
		p.rows = append(p.rows, rows)
	}
	return p
}
