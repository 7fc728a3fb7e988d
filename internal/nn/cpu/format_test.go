package cpu

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/internal/nn/nntest"
)

// plainBFloat16 is the twin of the bfloat16 kernels. It lets any processor test the code around them.
func plainBFloat16() kernels {
	k := *fastest()
	k.name, k.panel, k.pair, k.direct = "go-bf16", 32, nil, false
	k.multiply = func(p product) { fastest().multiplyWide(p, k.panel) }
	k.format = asBFloat16(func(dst, src []float32) {
		for i := range dst {
			dst[i] = pairOf(src[2*i], src[2*i+1])
		}
	})
	// A product of pairs is that of their first halves plus that of their second halves.
	k.multiplyFactors = func(p product) {
		p.rows = (p.rows + 31) / 32 * 32 // as far as a kernel may go
		a, b := p.a[:(p.rows-1)*p.aRow+p.depth], p.b[:(p.depth-1)*p.bStep+k.panel]
		for _, shift := range []int{16, 0} {
			p.a, p.b = halvesOf(a, shift), halvesOf(b, shift)
			k.multiply(p)
			p.start, p.startRow = p.c, p.cRow
		}
	}
	return k
}

func pairOf(low, high float32) float32 {
	round := func(x float32) uint32 { bits := math.Float32bits(x); return (bits + 0x7fff + bits>>16&1) >> 16 }
	return math.Float32frombits(round(low) | round(high)<<16)
}

func halvesOf(pairs []float32, shift int) []float32 {
	values := make([]float32, len(pairs))
	for i, pair := range pairs {
		values[i] = math.Float32frombits(math.Float32bits(pair) << shift & 0xffff0000)
	}
	return values
}

func TestEngineInBFloat16(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	direct := plainBFloat16()
	direct.direct, direct.pair = true, func(dst, low, high []float32) {
		for i := range dst {
			dst[i] = pairOf(low[i], high[i])
		}
	}
	for name, k := range map[string]kernels{"Winograd": plainBFloat16(), "direct": direct} {
		t.Run(name, func(t *testing.T) {
			nntest.Run(t, &k, nntest.BFloat16)
			nntest.RunLayers(t, func(network *nn.Network, state nn.State) (nn.Runner[float32], error) {
				return runner[float32]{newEngine(&k, network, state), 1}, nil
			}, nntest.BFloat16)
		})
	}
}

func TestPairsHoldBothRows(t *testing.T) {
	for _, k := range supported() {
		if k.pair == nil {
			continue
		}
		rng := rand.New(rand.NewPCG(1, 0))
		low, high, pairs := random(rng, 64), random(rng, 64), make([]float32, 96)
		k.pair(pairs[:64], low, high)
		got := slices.Concat(halvesOf(pairs[:64], 16), halvesOf(pairs, 0))
		for i, want := range slices.Concat(low, high, make([]float32, 32)) {
			if math.Abs(float64(got[i]-want)) > math.Abs(float64(want))/256 {
				t.Fatalf("%s: value %d is %g, want %g", k.name, i, got[i], want)
			}
		}
	}
}

// TestFormats holds each format, with its matrix kernel, to the plain product of the same rows.
func TestFormats(t *testing.T) {
	for _, k := range append(supported(), plainBFloat16()) {
		t.Run(k.name, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(1, 0))
			for range 30 {
				formatTrial(t, &k, rng)
			}
		})
	}
}

func formatTrial(t *testing.T, k *kernels, rng *rand.Rand) {
	rows, step := 1+rng.IntN(70), randomWidth(rng)
	room := (rows + 31) / 32 * 32
	values, columns := random(rng, (rows+1)*step), random(rng, k.panel*2*step)
	// The largest product that two rows can have, and the smallest.
	copy(columns, values[:2*step])
	clear(columns[2*step : 4*step])

	want := product{rows: rows, depth: 2 * step, cRow: k.panel + rng.IntN(3), startRow: rng.IntN(2) * k.panel, aStep: 1, bStep: k.panel}
	want.c, want.start = random(rng, (room+1)*want.cRow), random(rng, room*k.panel)
	want.a, want.aRow, want.b = values, step, make([]float32, len(columns))
	k.transpose(want.b, k.panel, columns, 2*step)

	got := want
	var a, b factors
	k.format(&a, values, 2*step, step)
	k.format(&b, columns, 2*step, 2*step)
	got.c, got.a, got.aRow, got.depth, got.b = slices.Clone(want.c), a.elements, a.stride, a.depth, make([]float32, k.panel*b.stride)
	k.transpose(got.b, k.panel, b.elements[:len(got.b)], b.stride)

	k.multiplyFactors(got)
	plain.multiplyWide(want, k.panel)
	tolerance := precisionOf(k).product * math.Sqrt(float64(2*step))
	for i := range rows * want.cRow {
		if !(math.Abs(float64(got.c[i]-want.c[i])) <= tolerance) {
			t.Fatalf("value %d is %g, want %g", i, got.c[i], want.c[i])
		}
	}
	agree(t, got.c[room*want.cRow:], want.c[room*want.cRow:])
}
