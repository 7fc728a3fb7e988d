package cpu

import "sync"

// This file lends the fastest kernels to code that runs no network.

var fastest = sync.OnceValue(func() *kernels { return &supported()[0] })

// A Matrix is a view of some values. Its zero value has no rows.
type Matrix struct {
	Rows, Cols       int
	values           []float32
	rowStep, colStep int
}

// NewMatrix returns a matrix of zeros.
func NewMatrix(rows, cols int) Matrix { return MatrixOf(make([]float32, rows*cols), rows, cols) }

// MatrixOf returns a view of values that are stored by rows.
func MatrixOf(values []float32, rows, cols int) Matrix {
	return Matrix{rows, cols, values[:rows*cols], cols, 1}
}

// Row returns a row of a matrix that is not transposed.
func (m Matrix) Row(i int) []float32 { return m.values[i*m.rowStep:][:m.Cols] }

// Part returns a view of some rows and columns.
func (m Matrix) Part(row, col, rows, cols int) Matrix {
	if min(row, col, rows, cols) < 0 || row+rows > m.Rows || col+cols > m.Cols {
		panic("cpu: the part is not within the matrix")
	}
	return Matrix{rows, cols, m.values[min(row*m.rowStep+col*m.colStep, len(m.values)):], m.rowStep, m.colStep}
}

// T returns a transposed view, which can be the first factor of a product.
func (m Matrix) T() Matrix { return Matrix{m.Cols, m.Rows, m.values, m.colStep, m.rowStep} }

// SetProduct sets m to a·b. Its columns are a multiple of 32.
func (m Matrix) SetProduct(a, b Matrix) { m.multiply(zeros[:], 0, a, b) }

// AddProduct is SetProduct, but adds to m.
func (m Matrix) AddProduct(a, b Matrix) { m.multiply(m.values, m.rowStep, a, b) }

func (m Matrix) multiply(start []float32, startRow int, a, b Matrix) {
	if m.Cols%32 != 0 || m.Rows != a.Rows || a.Cols != b.Rows || m.Cols != b.Cols || m.colStep != 1 || b.colStep != 1 {
		panic("cpu: the factors do not fit their shapes")
	}
	if b.Rows == 0 {
		b.values = m.values // the panels must begin somewhere, though none is read
	}
	if m.Rows > 0 {
		fastest().multiplyWide(product{
			c: m.values, cRow: m.rowStep, start: start, startRow: startRow, rows: m.Rows, depth: a.Cols,
			a: a.values, aRow: a.rowStep, aStep: a.colStep,
			b: b.values, bStep: b.rowStep,
		}, m.Cols)
	}
}

// Multiply is SetProduct for a, which is rows by depth, and b, which is depth by cols. All are stored by rows.
func Multiply(c, a, b []float32, rows, depth, cols int) {
	MatrixOf(c, rows, cols).SetProduct(MatrixOf(a, rows, depth), MatrixOf(b, depth, cols))
}

// Padded rounds a number of columns up to what a product takes.
func Padded(cols int) int { return (cols + 31) &^ 31 }

// Rectify sets the negative values of x to zero. Its length is a multiple of 32.
func Rectify(x []float32) { fastest().relu(x[:len(x)&^31], x) }
