package discriminant

import (
	"math"

	"github.com/telltale-privacy/telltale/internal/nn/cpu"
	"github.com/telltale-privacy/telltale/internal/vec"
)

// band is how many rows of a triangular matrix are taken at a time. All sizes are padded to a multiple of it.
const band = 32

// A whitening is the inverse of a covariance's Cholesky factor, so that the precision is its transpose times itself.
// It is lower triangular; the blocks above the diagonal mean nothing.
type whitening struct{ cpu.Matrix }

// whiten turns a positive definite matrix into its whitening, in place. It reads the blocks from the diagonal on.
//
// The row operations that make the matrix triangular turn the identity into the answer. So each band of rows ends up with
// the answer on the left, and on the right with the Cholesky factor, which later bands need.
func whiten(m cpu.Matrix) whitening {
	size := m.Rows
	factors, rest, diagonal := cpu.NewMatrix(size, band), cpu.NewMatrix(band, size), cpu.NewMatrix(band, band)
	for k := 0; k < size; k += band {
		for i := range k {
			clear(factors.Row(i))
			vec.AddScaled(factors.Row(i), -1, m.Row(i)[k:])
		}
		for i := range band {
			copy(rest.Row(i)[k:], m.Row(k + i)[k:])
		}
		for col := 0; col < k; col += band {
			rest.Part(0, col, band, band).SetProduct(factors.Part(col, 0, k-col, band).T(), m.Part(col, col, k-col, band))
		}
		rest.Part(0, k, band, size-k).AddProduct(factors.Part(0, 0, k, band).T(), m.Part(0, k, k, size-k))
		eliminate(diagonal, rest.Part(0, k, band, band))
		m.Part(k, 0, band, size).SetProduct(diagonal, rest)
		for i := range band {
			copy(m.Row(k + i)[k:], diagonal.Row(i))
		}
	}
	return whitening{m}
}

// eliminate sets w to the whitening of a single block, which it overwrites.
func eliminate(w, m cpu.Matrix) {
	for k := range band {
		clear(w.Row(k))
		w.Row(k)[k] = 1
	}
	for k := range band {
		pivot := m.Row(k)[k]
		for i := k + 1; i < band; i++ {
			factor := -m.Row(k)[i] / pivot
			vec.AddScaled(m.Row(i), factor, m.Row(k))
			vec.AddScaled(w.Row(i), factor, w.Row(k))
		}
		scale := float32(1 / math.Sqrt(float64(pivot)))
		for j := range k + 1 {
			w.Row(k)[j] *= scale
		}
	}
}

// timesPrecision returns each row of x times the precision.
func (w whitening) timesPrecision(x cpu.Matrix) cpu.Matrix {
	size, columns := w.Rows, transposed(x)
	white, product := cpu.NewMatrix(size, columns.Cols), cpu.NewMatrix(x.Rows, size)
	for end := band; end <= size; end += band {
		white.Part(end-band, 0, band, white.Cols).SetProduct(w.Part(end-band, 0, band, end), columns.Part(0, 0, end, white.Cols))
	}
	for k := 0; k < size; k += band {
		product.Part(0, k, x.Rows, band).SetProduct(white.Part(k, 0, size-k, x.Rows).T(), w.Part(k, k, size-k, band))
	}
	return product
}

// transposed returns a copy with a column for each row of m, padded with zeros.
func transposed(m cpu.Matrix) cpu.Matrix {
	cols := cpu.Padded(m.Rows)
	values := make([]float32, m.Cols*cols)
	for i := range m.Rows {
		for j, x := range m.Row(i) {
			values[j*cols+i] = x
		}
	}
	return cpu.MatrixOf(values, m.Cols, cols)
}
