package extractor

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/internal/nn/cpu"
	"github.com/telltale-privacy/telltale/internal/nn/nntest"
)

func TestWhiteningSpreadsVectorsOut(t *testing.T) {
	const n = 300
	params, inputSize := nntest.Params(), nn.Dense.Taps*nn.Dense.In
	rng, features := rand.New(rand.NewPCG(1, 2)), make([]float32, n*inputSize)
	for row := range slices.Chunk(features, inputSize) {
		shared := 0.5 * rng.NormFloat64() // makes one direction far wider than the others
		for i := range row {
			row[i] = float32(3 + rng.NormFloat64() + 6*shared*float64(i%2))
		}
	}
	outputs := func() (vectors []float32, meanCosine float64) {
		vectors = make([]float32, n*nn.VectorSize)
		cpu.Multiply(vectors, features, nn.Dense.Weights(params), n, inputSize, nn.VectorSize)
		for i := range vectors {
			vectors[i] += nn.Dense.Biases(params)[i%nn.VectorSize]
		}
		for i := 1; i < n; i++ {
			meanCosine += math.Abs(cosine(vectorAt(vectors, i-1), vectorAt(vectors, i))) / (n - 1)
		}
		return vectors, meanCosine
	}
	vectors, before := outputs()
	whiten(params, vectors)
	// Unrelated vectors of 64 values have a mean absolute cosine of 0.1.
	if _, after := outputs(); before < 0.6 || after > 0.13 {
		t.Errorf("the mean absolute cosine went from %.2f to %.2f", before, after)
	}
}

func TestWhiteningLeavesAFlatNetworkAlone(t *testing.T) {
	params := nntest.Params()
	whiten(params, make([]float32, 300*nn.VectorSize))
	if !slices.Equal(params, nntest.Params()) {
		t.Error("the parameters changed")
	}
}
