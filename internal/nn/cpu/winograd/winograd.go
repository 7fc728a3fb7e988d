// Package winograd holds the matrices of the minimal filtering algorithm F(4, 4) (Winograd, 1980;
// Lavin and Gray, 2016), which gets 4 outputs of a 4-tap filter from 7 products instead of 16:
//
//	outputs = Outputs · ((Taps · taps) ⊙ (Inputs · inputs))
package winograd

import "math"

const (
	// Tile is the number of outputs, and of taps.
	Tile = 4
	// Points is the number of products, and of inputs.
	Points = 2*Tile - 1
	// Sum is the product that enters every output with the factor 1, as a bias does.
	Sum = 1
)

// The products are polynomials evaluated here, and at infinity. Points near 1 and -1 round the least.
var points = [Points - 1]float64{0, 1, -1, 2, -2, 0.5}

// A Matrix has a row for each result.
type Matrix [][]float32

// The three transforms.
var (
	Inputs, Taps, Outputs = derive() //nolint:revive // one derivation gives all three
)

// Transposed returns the transform that takes gradients the other way.
func (m Matrix) Transposed() Matrix {
	t := make(Matrix, len(m[0]))
	for _, row := range m {
		for i, x := range row {
			t[i] = append(t[i], x)
		}
	}
	return t
}

func derive() (inputs, taps, outputs Matrix) {
	for p, x := range points {
		polynomial := vanishing(p)
		var atPoint float64
		for power, coefficient := range polynomial {
			atPoint += float64(coefficient) * math.Pow(x, float64(power))
		}
		inputs = append(inputs, polynomial)
		taps = append(taps, powers(x, 1/atPoint))
		outputs = append(outputs, powers(x, 1))
	}
	atInfinity := []float32{0, 0, 0, 1}
	return append(inputs, vanishing(-1)), append(taps, atInfinity), append(outputs, atInfinity).Transposed()
}

// vanishing returns the coefficients of the polynomial that is zero at all points but one.
func vanishing(except int) []float32 {
	coefficients := make([]float32, Points)
	coefficients[0] = 1
	for p, x := range points {
		if p == except {
			continue
		}
		var lower float32
		for i, c := range coefficients {
			coefficients[i], lower = lower-float32(x)*c, c
		}
	}
	return coefficients
}

func powers(x, scale float64) []float32 {
	row := make([]float32, Tile)
	for i := range row {
		row[i] = float32(scale * math.Pow(x, float64(i)))
	}
	return row
}
