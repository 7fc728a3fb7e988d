package extractor

import (
	"context"
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/internal/parallel"
)

// vectorAt returns the i-th of a network's outputs.
func vectorAt(vectors []float32, i int) []float32 {
	return vectors[i*nn.VectorSize:][:nn.VectorSize]
}

func rows(flat []float32, size int) [][]float32 {
	return slices.AppendSeq(make([][]float32, 0, len(flat)/size), slices.Chunk(flat, size))
}

// dot takes vectors whose length is a multiple of 4.
func dot(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0, s1, s2, s3 = s0+a[0]*b[0], s1+a[1]*b[1], s2+a[2]*b[2], s3+a[3]*b[3]
	}
	return (s0 + s1) + (s2 + s3)
}

// normalize writes v, scaled to length 1, to unit, and returns the factor. Zeros stay zeros.
func normalize(unit, v []float32) float32 {
	factor := float32(1 / max(math.Sqrt(float64(dot(v, v))), 1e-12))
	for i, x := range v {
		unit[i] = x * factor
	}
	return factor
}

// inParallel spreads quick work on n traces over all cores.
func inParallel(n int, work func(from, to int)) {
	_ = parallel.Chunks(context.Background(), n, 256, work) // only a context can make it fail
}
