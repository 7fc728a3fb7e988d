package extractor

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/telltale-privacy/telltale/internal/nn"
)

const (
	// whiteningSample is the most vectors that whitening looks at. It takes 4 for each dimension to be worth doing.
	whiteningSample, leastWhiteningSample = 4096, 4 * nn.VectorSize
	// ridge is added to each variance, as a share of their mean, so that noise is not blown up.
	ridge = 0.1
)

// whiten changes a network's dense layer so that the given outputs would have no mean and about the
// same spread in every direction. Training favors the few directions that part its own sites, and
// other sites differ in the rest.
func whiten(params, vectors []float32) {
	const size = nn.VectorSize
	// Cosines ignore length, so each vector counts as if it had length 1.
	var mean [size]float64
	var unit [size]float32
	var total float64
	scales := make([]float64, len(vectors)/size)
	for i := range scales {
		scales[i] = float64(normalize(unit[:], vectorAt(vectors, i)))
		total += scales[i]
		for k, x := range unit {
			mean[k] += float64(x)
		}
	}
	centered := mat.NewDense(size, len(scales), nil)
	for k := range mean {
		mean[k] /= total
		for i, scale := range scales {
			centered.Set(k, i, (float64(vectorAt(vectors, i)[k])-mean[k])*scale)
		}
	}
	var covariance mat.SymDense
	covariance.SymOuterK(1, centered)
	covariance.ScaleSym(size/covariance.Trace(), &covariance)
	for k := range size {
		covariance.SetSym(k, k, covariance.At(k, k)+ridge)
	}
	var cholesky mat.Cholesky
	if !cholesky.Factorize(&covariance) {
		return // all vectors are the same
	}
	for k := range mean {
		nn.Dense.Biases(params)[k] -= float32(mean[k])
	}
	// The biases follow the weights as one more row. Each row is divided by the Cholesky factor.
	var lower mat.TriDense
	cholesky.LTo(&lower)
	for row := range slices.Chunk(params[nn.Dense.Offset:][:nn.Dense.Size()], size) {
		for k := range row {
			x := float64(row[k])
			for j, solved := range row[:k] {
				x -= lower.At(k, j) * float64(solved)
			}
			row[k] = float32(x / lower.At(k, k))
		}
	}
}
