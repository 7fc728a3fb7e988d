// Package discriminant is linear discriminant analysis with a shrunken covariance. It keeps sums only:
// a mean for each class, and one covariance for all. From those it measures distances in several views of the features.
package discriminant

import (
	"math"
	"sync"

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

	size    int       // of an example
	means   []float32 // class by class
	weights []float32 // of the examples in each mean
	within  scatter
	prior   scatter
	total   moments

	// As of the last Fit:
	center     []float32
	whitenings []whitening // by view; for those by Mahalanobis distance
	lengths    []float32   // squared, of each mean in each view; Add keeps them up to date
}

// New returns a model with no classes. Its first view holds all features. An example's weight in its class's mean
// is multiplied by 1 − decay with each later one.
func New(views []View, decay float64) *Model {
	size := views[0].To
	return &Model{
		views: views, decay: float32(decay), size: size, within: newScatter(size), prior: newScatter(size),
		total:  moments{mean: make([]float64, size), squares: make([]float64, size)},
		center: make([]float32, size), whitenings: make([]whitening, len(views)),
	}
}

// Classes returns how many classes there are.
func (m *Model) Classes() int { return len(m.weights) }

func (m *Model) mean(class int) []float32 { return m.means[class*m.size:][:m.size] }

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
	x = x[:m.size]
	if m.total.add(x); class < 0 {
		return 0
	}
	if class == m.Classes() {
		m.means, m.weights = append(m.means, x...), append(m.weights, 1)
		m.lengths = append(m.lengths, make([]float32, len(m.views))...)
		return 1
	}
	mean, before := m.mean(class), m.weights[class]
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
func (m *Model) Suppose(x, y []float32) { m.prior.add(math.Sqrt2/2, x[:m.size], y) }

const (
	priorPairs   = 10  // the real pairs that all supposed ones are worth
	unknownShare = 0.3 // see Suppose
)

// Fit works out the distances anew, from all that has been learned.
func (m *Model) Fit() {
	m.within.flush()
	m.prior.flush()
	for i, mean := range m.total.mean {
		m.center[i] = float32(mean)
	}
	var views sync.WaitGroup
	for v, view := range m.views {
		if view.Metric == Mahalanobis {
			views.Go(func() { m.fit(view, &m.whitenings[v]) })
		}
	}
	views.Wait()
	for first := 0; first < m.Classes(); first += Block {
		rows := make([][]float32, min(Block, m.Classes()-first))
		for i := range rows {
			rows[i] = m.mean(first + i)
		}
		copy(m.lengths[first*len(m.views):], m.project(rows).lengths)
	}
}

// fit whitens the covariance within classes, times the number of features that vary. The fewer examples there are,
// the more it is shrunk toward a diagonal, and the more that diagonal follows the variances over all examples.
func (m *Model) fit(view View, w *whitening) {
	size := view.To - view.From
	if w.Rows == 0 {
		w.Matrix = cpu.NewMatrix(cpu.Padded(size), cpu.Padded(size))
	}
	var constant []int // features that say nothing, and the padding
	for i := range w.Rows {
		if i >= size || m.total.variance(view.From+i) <= 1e-10 {
			constant = append(constant, i)
		}
	}
	pairs, varying := float32(m.within.n), float32(w.Rows-len(constant))
	ofWithin, ofPrior := varying/(pairs+priorPairs), varying*priorPairs/(pairs+priorPairs)/float32(max(m.prior.n, 1))
	scarcity := float32(m.within.size) / (float32(m.within.size) + pairs)
	kept, later := 0.9-0.3*scarcity, constant
	for i := range w.Rows {
		row := w.Row(i)
		if clear(row); len(later) > 0 && later[0] == i {
			row[i], later = 1, later[1:]
			continue
		}
		within, prior := m.within.row(view.From+i), m.prior.row(view.From+i)
		vec.AddScaled(row[i:size], kept*ofWithin, within)
		vec.AddScaled(row[i:size], kept*ofPrior, prior)
		for _, j := range later {
			row[j] = 0
		}
		floor := 0.02 + 0.06*scarcity
		if prior[0] == 0 {
			floor += unknownShare * priorPairs / (pairs + priorPairs)
		}
		row[i] = ofWithin*within[0] + ofPrior*prior[0] + (1-kept)*floor*varying*m.total.variance(view.From+i)
	}
	*w = whiten(w.Matrix)
	for _, i := range constant {
		w.Row(i)[i] = 0
	}
}

// projections are examples, made ready for comparing with means.
type projections struct {
	rows    []cpu.Matrix // by view: each example less the center, times the precision
	lengths []float32    // by example and view
	offsets []float32    // likewise: the product of the row and the center
}

func (m *Model) project(examples [][]float32) projections {
	n := len(m.views)
	p := projections{lengths: make([]float32, len(examples)*n), offsets: make([]float32, len(examples)*n)}
	for v, view := range m.views {
		size, center := view.To-view.From, m.center[view.From:view.To]
		centered := cpu.NewMatrix(len(examples), cpu.Padded(size))
		for i, x := range examples {
			if copy(centered.Row(i), x[view.From:view.To]); view.Metric != Cosine {
				vec.AddScaled(centered.Row(i)[:size], -1, center)
			}
		}
		rows := centered
		if view.Metric == Mahalanobis {
			rows = m.whitenings[v].timesPrecision(centered)
		}
		for i := range examples {
			if p.lengths[i*n+v] = vec.Dot(rows.Row(i)[:size], centered.Row(i)); view.Metric != Cosine {
				p.offsets[i*n+v] = vec.Dot(center, rows.Row(i))
			}
		}
		p.rows = append(p.rows, rows)
	}
	return p
}
