package discriminant

import "github.com/telltale-privacy/telltale/internal/nn/cpu"

// A scatter is a sum of the outer products of residuals, which are added 256 at a time.
type scatter struct {
	sum     matrix
	pending matrix
	n       int
}

func newScatter(size int) scatter {
	size = cpu.Padded(size)
	return scatter{sum: newMatrix(size, size), pending: matrix{cols: size}}
}

// add takes a multiple of x − y as a residual.
func (s *scatter) add(factor float32, x, y []float32) {
	s.pending.values = append(s.pending.values, make([]float32, s.pending.cols)...)
	row := s.pending.row(s.pending.rows)
	for i := range x {
		row[i] = factor * (x[i] - y[i])
	}
	if s.n, s.pending.rows = s.n+1, s.pending.rows+1; s.pending.rows == 256 {
		s.flush()
	}
}

func (s *scatter) flush() {
	if s.pending.rows > 0 {
		s.sum.plus(1, s.pending.transposed().times(s.pending))
		s.pending.rows, s.pending.values = 0, s.pending.values[:0]
	}
}

// moments are the running mean and variance of each feature, by Welford's method.
type moments struct {
	n             float64
	mean, squares []float64
}

func (m *moments) add(x []float32) {
	m.n++
	share := 1 / m.n
	for i, value := range x {
		step := float64(value) - m.mean[i]
		m.mean[i] += step * share
		m.squares[i] += step * (float64(value) - m.mean[i])
	}
}

func (m *moments) variance(i int) float32 { return float32(m.squares[i] / max(m.n, 1)) }
