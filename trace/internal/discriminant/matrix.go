package discriminant

import (
	"math"

	"github.com/telltale-privacy/telltale/internal/nn/cpu"
	"github.com/telltale-privacy/telltale/internal/vec"
)

// A matrix is stored by rows. Products take a multiple of 32 columns, and run on the engine's kernel:
// a covariance is inverted often, and gonum takes five times as long.
type matrix struct {
	rows, cols int
	values     []float32
}

func newMatrix(rows, cols int) matrix { return matrix{rows, cols, make([]float32, rows*cols)} }

func (m matrix) row(i int) []float32 { return m.values[i*m.cols:][:m.cols] }

func (m matrix) times(n matrix) matrix {
	product := newMatrix(m.rows, n.cols)
	if len(product.values) > 0 {
		cpu.Multiply(product.values, m.values, n.values, m.rows, m.cols, n.cols)
	}
	return product
}

func (m matrix) transposed() matrix {
	t := newMatrix(m.cols, m.rows)
	for first := 0; first < m.rows; first += 16 { // in strips, for the cache's sake
		for j := range m.cols {
			for i := first; i < min(first+16, m.rows); i++ {
				t.values[j*m.rows+i] = m.values[i*m.cols+j]
			}
		}
	}
	return t
}

func (m matrix) part(row, col, rows, cols int) matrix {
	p := newMatrix(rows, cols)
	for i := range rows {
		copy(p.row(i), m.row(row + i)[col:])
	}
	return p
}

func (m matrix) put(row, col int, p matrix) {
	for i := range p.rows {
		copy(m.row(row + i)[col:], p.row(i))
	}
}

// plus adds a multiple of n to m, in place.
func (m matrix) plus(factor float32, n matrix) matrix {
	vec.AddScaled(m.values, factor, n.values)
	return m
}

// inverse inverts a positive definite matrix, which it overwrites.
func (m matrix) inverse() matrix {
	w := m.whitening()
	return w.transposed().times(w)
}

// whitening returns the inverse of m's Cholesky factor, half by half. It overwrites m.
// Inverting m itself by halves would be shorter, but loses too much in float32.
func (m matrix) whitening() matrix {
	if m.rows <= 32 {
		return m.eliminate()
	}
	k := cpu.Padded(m.rows / 2)
	rest := m.rows - k
	first := m.part(0, 0, k, k).whitening()
	factor := m.part(k, 0, rest, k).times(first.transposed())
	second := m.part(k, k, rest, rest).plus(-1, factor.times(factor.transposed())).whitening()
	clear(m.values)
	m.put(0, 0, first)
	m.put(k, 0, newMatrix(rest, k).plus(-1, second.times(factor.times(first))))
	m.put(k, k, second)
	return m
}

// eliminate is whitening for a small matrix. The row operations that make it triangular are the answer.
func (m matrix) eliminate() matrix {
	w := newMatrix(m.rows, m.cols)
	for k := range m.rows {
		w.row(k)[k] = 1
		pivot := max(m.row(k)[k], 1e-3) // shrinking keeps it far above this, but for rounding
		for i := k + 1; i < m.rows; i++ {
			factor := -m.row(i)[k] / pivot
			vec.AddScaled(m.row(i)[k:], factor, m.row(k)[k:])
			vec.AddScaled(w.row(i)[:k+1], factor, w.row(k))
		}
		for j := range k + 1 {
			w.row(k)[j] /= float32(math.Sqrt(float64(pivot)))
		}
	}
	return w
}
