package discriminant

import (
	"github.com/telltale-privacy/telltale/internal/nn/cpu"
	"github.com/telltale-privacy/telltale/internal/vec"
)

// A matrix is stored by rows. Products take a multiple of 32 columns, and run on the engine's kernel:
// a covariance is inverted often, and gonum takes over ten times as long.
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

// inverse inverts a positive definite matrix through the Schur complement of its first half. It may overwrite m.
func (m matrix) inverse() matrix {
	if m.rows <= 32 {
		return m.eliminate()
	}
	k := cpu.Padded(m.rows / 2)
	rest := m.rows - k
	first := m.part(0, 0, k, k).inverse()
	solved := m.part(k, 0, rest, k).times(first)
	second := m.part(k, k, rest, rest).plus(-1, solved.times(m.part(0, k, k, rest))).inverse()
	corner := newMatrix(rest, k).plus(-1, second.times(solved))
	m.put(0, 0, first.plus(-1, solved.transposed().times(corner)))
	m.put(k, 0, corner)
	m.put(0, k, corner.transposed())
	m.put(k, k, second)
	return m
}

// eliminate is Gauss-Jordan inversion in place. A positive definite matrix needs no pivoting.
func (m matrix) eliminate() matrix {
	for k := range m.rows {
		pivot := m.row(k)
		scale := 1 / pivot[k]
		pivot[k] = 1
		for j := range pivot {
			pivot[j] *= scale
		}
		for i := range m.rows {
			if row := m.row(i); i != k {
				factor := row[k]
				row[k] = 0
				vec.AddScaled(row, -factor, pivot)
			}
		}
	}
	return m
}
