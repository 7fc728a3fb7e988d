package svm

import (
	"math"
	"math/rand/v2"
	"testing"
)

// board colors points of the unit square with three colors in stripes, which takes a narrow kernel to learn.
func board(seed uint64, n int) (rows [][]float32, classes []int) {
	rng := rand.New(rand.NewPCG(seed, 0))
	for range n {
		x, y := rng.Float32(), rng.Float32()
		rows, classes = append(rows, []float32{x, y, 0}), append(classes, int(6*x)%3)
	}
	return rows, classes
}

func TestSearchFindsAKernelThatFits(t *testing.T) {
	rows, classes := board(1, 300)
	p, err := Search(t.Context(), rows, classes, []float64{1, 1000}, []float64{0.01, 10})
	if err != nil || p != (Parameters{C: 1000, Gamma: 10}) {
		t.Fatalf("got %+v, %v", p, err)
	}
	m, err := Train(t.Context(), rows, classes, p)
	if err != nil {
		t.Fatal(err)
	}
	test, want := board(2, 300)
	right := 0
	for i, row := range test {
		if Winner(m.Decide(row)) == want[i] {
			right++
		}
	}
	if right < 255 {
		t.Errorf("%d of 300 are right", right)
	}
}

// At the optimum, rows inside the margin have the full weight, and those outside it none.
func TestSolutionsMeetTheOptimalityConditions(t *testing.T) {
	const c = 10
	rows, classes := board(3, 120)
	for i := range classes {
		classes[i] %= 2
	}
	m, err := Train(t.Context(), rows, classes, Parameters{C: c, Gamma: 20})
	if err != nil {
		t.Fatal(err)
	}
	weights := make([]float64, len(rows))
	for i, row := range m.pairs[0].rows {
		weights[row] = math.Abs(m.pairs[0].weights[i])
	}
	for i, row := range rows {
		if margin := m.Decide(row)[classes[i]].Margin; margin < 0.99 && weights[i] < c || margin > 1.01 && weights[i] > 0 {
			t.Errorf("row %d has the margin %v and the weight %v", i, margin, weights[i])
		}
	}
}
