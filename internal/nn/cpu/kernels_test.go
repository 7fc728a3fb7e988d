package cpu

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/telltale-privacy/telltale/internal/nn"
)

// A trial runs one kernel on random values. It returns all that the kernel could have written,
// with room around it, so that a stray write shows too.
type trial func(k *kernels, rng *rand.Rand) []float32

func random(rng *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(rng.NormFloat64())
	}
	return values
}

func randomWidth(rng *rand.Rand) int { return 32 * (1 + rng.IntN(3)) }

func randomProduct(rng *rand.Rand, cols int) product {
	p := product{rows: rng.IntN(30), depth: rng.IntN(40), aRow: rng.IntN(9), aStep: rng.IntN(9)}
	p.cRow, p.startRow, p.bStep = cols+rng.IntN(3), rng.IntN(2)*cols, cols+rng.IntN(3)
	p.c, p.start = random(rng, (p.rows+1)*p.cRow), random(rng, (p.rows+1)*cols)
	p.a, p.b = random(rng, p.rows*p.aRow+p.depth*p.aStep+1), random(rng, (p.depth+1)*p.bStep)
	return p
}

func mixTrial(kernel func(*kernels) func(mix)) trial {
	return func(k *kernels, rng *rand.Rand) []float32 {
		m := mix{tiles: rng.IntN(4), channels: randomWidth(rng)}
		m.dstRow, m.srcRow = m.channels+rng.IntN(3), m.channels+rng.IntN(3)
		m.dstTile, m.srcTile = tile*m.dstRow, rng.IntN(200)
		m.dst, m.src = random(rng, m.tiles*m.dstTile+points*m.dstRow), random(rng, m.tiles*m.srcTile+points*m.srcRow)
		kernel(k)(m)
		return m.dst
	}
}

// elementwiseTrial can put the kernel's source through an activation first.
func elementwiseTrial(kernel func(*kernels) func(dst, src []float32), activate func(dst, src []float32)) trial {
	return func(k *kernels, rng *rand.Rand) []float32 {
		n := randomWidth(rng)
		dst, src := random(rng, n+32), random(rng, n)
		copy(src, []float32{0, -1e-9, -9, -200, -1e30, 50})
		if activate != nil {
			activate(src, src)
		}
		kernel(k)(dst[:n], src)
		return dst
	}
}

var trials = map[string]trial{
	"multiply": func(k *kernels, rng *rand.Rand) []float32 {
		cols := randomWidth(rng)
		p := randomProduct(rng, cols)
		k.multiplyWide(p, cols)
		return p.c
	},
	"mixInputs":    mixTrial(func(k *kernels) func(mix) { return k.mixInputs }),
	"mixTaps":      mixTrial(func(k *kernels) func(mix) { return k.mixTaps }),
	"mixOutputs":   mixTrial(func(k *kernels) func(mix) { return k.mixOutputs }),
	"unmixInputs":  mixTrial(func(k *kernels) func(mix) { return k.unmixInputs }),
	"unmixTaps":    mixTrial(func(k *kernels) func(mix) { return k.unmixTaps }),
	"unmixOutputs": mixTrial(func(k *kernels) func(mix) { return k.unmixOutputs }),
	"relu":         elementwiseTrial(func(k *kernels) func(_, _ []float32) { return k.relu }, nil),
	"elu":          elementwiseTrial(func(k *kernels) func(_, _ []float32) { return k.elu }, nil),
	"add":          elementwiseTrial(func(k *kernels) func(_, _ []float32) { return k.add }, nil),
	"gateReLU":     elementwiseTrial(func(k *kernels) func(_, _ []float32) { return k.gateReLU }, relu),
	"gateELU":      elementwiseTrial(func(k *kernels) func(_, _ []float32) { return k.gateELU }, elu),
	"pool and unpool": func(k *kernels, rng *rand.Rand) []float32 {
		channels, w := randomWidth(rng), []window{{8, 4}, {4, 4}, {3, 3}}[rng.IntN(3)]
		n := channels * (1 + rng.IntN(4))
		pooled, rows := random(rng, n+channels), random(rng, w.stride*n+w.taps*channels)
		k.poolFor(w).pool(pooled[:n], rows, channels)
		k.poolFor(w).unpool(rows, random(rng, n), pooled, channels)
		return append(pooled, rows...)
	},
	"scale, blend and sum": func(k *kernels, rng *rand.Rand) []float32 {
		width := randomWidth(rng)
		n := width * (1 + rng.IntN(4))
		scaled, blended, sums := random(rng, n+32), random(rng, n+32), random(rng, 2*width+32)
		k.scale(scaled[:n], random(rng, n), random(rng, width), random(rng, width))
		k.blend(blended[:n], random(rng, n), random(rng, n), random(rng, width), random(rng, width), random(rng, width))
		k.sum(sums[:width], sums[width:][:width], random(rng, n), random(rng, n))
		return slices.Concat(scaled, blended, sums)
	},
	"drop": func(k *kernels, rng *rand.Rand) []float32 {
		values := random(rng, 128)
		k.drop(values[:randomWidth(rng)], nn.Mask{Seed: rng.Uint64(), Counter: rng.Uint64(), Below: rng.Int32N(1 << 16), Scale: 3})
		return values
	},
	"adapt": func(k *kernels, rng *rand.Rand) []float32 {
		n, values := randomWidth(rng), random(rng, 3*128)
		step := nn.Step{Optimizer: nn.AdamW + nn.Optimizer(rng.IntN(3)), Rate: 0.1, Momentum: 0.9, WeightDecay: 0.2, Number: 5}
		scale(values[256:], values[256:], []float32{1}, []float32{0.1}) // a variance is positive
		k.adapt(values[:n], values[128:], values[256:], random(rng, n), step.Factors())
		return values
	},
	"transpose": func(k *kernels, rng *rand.Rand) []float32 {
		rows, cols := band*(1+rng.IntN(3)), 1+rng.IntN(30)
		dst := random(rng, (cols+1)*(rows+3))
		k.transpose(dst, rows+3, random(rng, rows*cols), cols)
		return dst
	},
	"lookUp": func(k *kernels, rng *rand.Rand) []float32 {
		rows := rng.IntN(5)
		dst, patterns := random(rng, (rows+1)*tableWidth), make([]int32, rows+nn.Taps-1)
		for i := range patterns {
			patterns[i] = rng.Int32N(9)
		}
		k.lookUp(dst[:rows*tableWidth], random(rng, 9*nn.Taps*tableWidth), patterns)
		return dst
	},
}

func TestKernelsMatchTheirTwins(t *testing.T) {
	sets := supported()
	for _, k := range sets[:len(sets)-1] {
		for name, run := range trials {
			t.Run(k.name+"/"+name, func(t *testing.T) {
				for seed := range uint64(100) {
					agree(t, run(&k, rand.New(rand.NewPCG(seed, 0))), run(&plain, rand.New(rand.NewPCG(seed, 0))))
				}
			})
		}
	}
}

func agree(t *testing.T, got, want []float32) {
	t.Helper()
	for i := range want {
		if difference := math.Abs(float64(got[i] - want[i])); difference > 2e-5*max(1, math.Abs(float64(want[i]))) || math.IsNaN(difference) {
			t.Fatalf("value %d is %g, want %g", i, got[i], want[i])
		}
	}
}
