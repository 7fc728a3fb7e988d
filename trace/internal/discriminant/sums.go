package discriminant

import "github.com/telltale-privacy/telltale/internal/nn/cpu"

// A scatter is a sum of the outer products of residuals, which are added 256 at a time.
// It is symmetric, so a row is kept only from about the diagonal on.
type scatter struct {
	size    int          // padded
	bands   []cpu.Matrix // of rows, each from its first row's column on
	pending []float32
	n       int
}

func newScatter(size int) scatter {
	s := scatter{size: cpu.Padded(size)}
	for k := 0; k < s.size; k += band {
		s.bands = append(s.bands, cpu.NewMatrix(band, s.size-k))
	}
	return s
}

// add takes a multiple of x − y as a residual.
func (s *scatter) add(factor float32, x, y []float32) {
	s.pending = append(s.pending, make([]float32, s.size)...)
	row := s.pending[len(s.pending)-s.size:]
	for i := range x {
		row[i] = factor * (x[i] - y[i])
	}
	if s.n++; len(s.pending) == 256*s.size {
		s.flush()
	}
}

func (s *scatter) flush() {
	residuals := cpu.MatrixOf(s.pending, len(s.pending)/s.size, s.size)
	for i := 0; i < len(s.bands) && residuals.Rows > 0; i++ {
		k := i * band
		s.bands[i].AddProduct(residuals.Part(0, k, residuals.Rows, band).T(), residuals.Part(0, k, residuals.Rows, s.size-k))
	}
	s.pending = s.pending[:0]
}

// row returns a row from the diagonal on.
func (s *scatter) row(i int) []float32 { return s.bands[i/band].Row(i % band)[i%band:] }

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
