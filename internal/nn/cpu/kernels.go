package cpu

import (
	"math"

	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/internal/nn/cpu/winograd"
)

//go:generate go run -C ../../asm ./kernels -out ../nn/cpu/kernels_amd64.s -stubs ../nn/cpu/kernels_amd64.go -pkg cpu -neon ../nn/cpu/kernels_arm64.s

// kernels is the arithmetic for one instruction set. The plain Go functions in this file say what
// each kernel does. Assembly checks no bounds, and needs rows that are multiples of 32 values.
type kernels struct {
	name  string
	panel int // the number of columns that multiply works on

	multiply func(product)
	// multiplyFactors is multiply for the convolutions, whose rows of a and columns of b are in a format.
	// It may need an aStep of 1 and a depth that is a multiple of 16, and may go on for 31 more rows.
	multiplyFactors func(product)
	format          format
	// pair, if not nil, makes factors from two rows, element by element. Unless direct is set,
	// multiplyFactors must then take any strides, and not go on.
	pair func(dst, low, high []float32)
	// direct says that convolutions do without Winograd's transforms. It needs pair.
	direct bool

	// Winograd's transforms, and their transposes.
	mixInputs, mixTaps, mixOutputs       func(mix)
	unmixInputs, unmixTaps, unmixOutputs func(mix)

	pools  map[window]poolKernels
	lookUp func(dst, table []float32, patterns []int32)

	relu, elu, gateReLU, gateELU, add func(dst, src []float32)

	scale func(dst, x, offsets, xFactors []float32)
	blend func(dst, x, y, offsets, xFactors, yFactors []float32)
	sum   func(sums, products, x, y []float32)

	drop          func(values []float32, m nn.Mask)
	adapt         func(params, velocity, variance, gradient []float32, f nn.Factors)
	transposeBand func(dst, src []float32, dstRow, srcRow, cols int)
}

// A window is the shape of a pool. Those without assembly run in plain Go.
type window struct{ taps, stride int }

type poolKernels struct {
	pool   func(dst, src []float32, channels int)
	unpool func(dst, gradient, pooled []float32, channels int)
}

func (k *kernels) poolFor(w window) poolKernels {
	if fast, ok := k.pools[w]; ok {
		return fast
	}
	return poolKernels{w.pool, w.unpool}
}

// A product is c = start + a·b. The ints but rows and depth are strides.
type product = struct {
	c, start, a, b                     []float32
	rows, depth                        int
	cRow, startRow, aRow, aStep, bStep int
}

// A mix takes each tile's rows of src through a small matrix, to rows of dst.
// The ints but tiles and channels are strides.
type mix = struct {
	dst, src                         []float32
	tiles, channels                  int
	dstTile, dstRow, srcTile, srcRow int
}

const plainPanel = 16

var plain = kernels{
	name:            "go",
	panel:           plainPanel,
	multiply:        multiply,
	multiplyFactors: multiply,
	format:          asFloat32,
	mixInputs:       mixBy(winograd.Inputs, 0),
	mixTaps:         mixBy(winograd.Taps, 0),
	mixOutputs:      mixBy(winograd.Outputs, 0),
	unmixInputs:     mixBy(winograd.Inputs.Transposed(), winograd.Points-winograd.Tile),
	unmixTaps:       mixBy(winograd.Taps.Transposed(), 0),
	unmixOutputs:    mixBy(winograd.Outputs.Transposed(), 0),
	lookUp:          lookUp,
	relu:            relu,
	elu:             elu,
	gateReLU:        gateReLU,
	gateELU:         gateELU,
	add:             add,
	scale:           scale,
	blend:           blend,
	sum:             sum,
	drop:            nn.Drop,
	adapt:           nn.Adapt,
	transposeBand:   transposeBand,
}

func multiply(p product) {
	for row := range p.rows {
		// Eight sums at a time stay in registers.
		for col := 0; col < plainPanel; col += 8 {
			s := p.start[row*p.startRow+col:][:8]
			s0, s1, s2, s3, s4, s5, s6, s7 := s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7]
			for k := range p.depth {
				a, b := p.a[row*p.aRow+k*p.aStep], p.b[k*p.bStep+col:][:8]
				s0, s1, s2, s3 = s0+a*b[0], s1+a*b[1], s2+a*b[2], s3+a*b[3]
				s4, s5, s6, s7 = s4+a*b[4], s5+a*b[5], s6+a*b[6], s7+a*b[7]
			}
			copy(p.c[row*p.cRow+col:][:8], []float32{s0, s1, s2, s3, s4, s5, s6, s7})
		}
	}
}

// mixBy returns the kernel for one matrix. A tile adds to its first overlap rows,
// which the tile before it has written.
func mixBy(matrix winograd.Matrix, overlap int) func(mix) {
	return func(m mix) {
		for tile := range m.tiles {
			for r, factors := range matrix {
				dst := m.dst[tile*m.dstTile+r*m.dstRow:][:m.channels]
				if r >= overlap {
					clear(dst)
				}
				for s, factor := range factors {
					if factor == 0 {
						continue
					}
					for c, x := range m.src[tile*m.srcTile+s*m.srcRow:][:len(dst)] {
						dst[c] += factor * x
					}
				}
			}
		}
	}
}

// tagBits are the lowest bits of a pooled value. They say which row of its window it came from,
// at the price of one part in a million.
const tagBits = 7

// pool fills dst with the largest value of each window of src, tagged.
func (w window) pool(dst, src []float32, channels int) {
	for ; len(dst) > 0; dst, src = dst[channels:], src[w.stride*channels:] {
		for tap := range w.taps {
			for c, x := range src[tap*channels:][:channels] {
				x = math.Float32frombits(math.Float32bits(x)&^tagBits | uint32(tap))
				if tap > 0 {
					x = max(x, dst[c])
				}
				dst[c] = x
			}
		}
	}
}

// unpool sends each gradient to the row that its pooled value came from, and zero to the others.
// It adds to the first rows of each window, if the window before it has written them.
func (w window) unpool(dst, gradient, pooled []float32, channels int) {
	for row := 0; row < len(gradient); row += channels {
		rows := dst[w.stride*row:][:w.taps*channels]
		clear(rows[(w.taps-w.stride)*channels:])
		for c, g := range gradient[row:][:channels] {
			rows[int(math.Float32bits(pooled[row+c])&tagBits)*channels+c] += g
		}
	}
}

// lookUp makes each row of dst the sum, over the taps, of the table's row for that tap and for the
// pattern that lies under it.
func lookUp(dst, table []float32, patterns []int32) {
	clear(dst)
	for ; len(dst) > 0; dst, patterns = dst[tableWidth:], patterns[1:] {
		for tap, pattern := range patterns[:nn.Taps] {
			add(dst[:tableWidth], table[(int(pattern)*nn.Taps+tap)*tableWidth:])
		}
	}
}

func relu(dst, src []float32) {
	for i := range dst {
		dst[i] = max(src[i], 0)
	}
}

func elu(dst, src []float32) {
	for i := range dst {
		dst[i] = max(src[i], 0) + float32(math.Expm1(float64(min(src[i], 0))))
	}
}

// gateReLU takes a gradient back through the activation that gave the outputs.
func gateReLU(gradient, outputs []float32) {
	for i := range gradient {
		if outputs[i] <= 0 {
			gradient[i] = 0
		}
	}
}

func gateELU(gradient, outputs []float32) {
	for i := range gradient {
		gradient[i] *= min(outputs[i], 0) + 1
	}
}

func add(dst, src []float32) {
	for i := range dst {
		dst[i] += src[i]
	}
}

// scale sets each row of dst to offsets plus that row of x times its factors. There is at least one row, as in blend and sum.
func scale(dst, x, offsets, xFactors []float32) {
	for row := 0; row < len(dst); row += len(offsets) {
		for c, offset := range offsets {
			dst[row+c] = offset + x[row+c]*xFactors[c]
		}
	}
}

// blend is scale for two sources.
func blend(dst, x, y, offsets, xFactors, yFactors []float32) {
	for row := 0; row < len(dst); row += len(offsets) {
		for c, offset := range offsets {
			dst[row+c] = offset + x[row+c]*xFactors[c] + y[row+c]*yFactors[c]
		}
	}
}

// sum adds each row of x to sums, and that row times the row of y to products.
func sum(sums, products, x, y []float32) {
	for row := 0; row < len(x); row += len(sums) {
		for c := range sums {
			sums[c] += x[row+c]
			products[c] += x[row+c] * y[row+c]
		}
	}
}

// band is how many rows transposeBand takes, and what its columns are a multiple of in assembly.
const band = 8

// transposeBand writes each column of a band of src to the start of a row of dst.
func transposeBand(dst, src []float32, dstRow, srcRow, cols int) {
	for col := range cols {
		row := dst[col*dstRow:][:band]
		for i := range row {
			row[i] = src[i*srcRow+col]
		}
	}
}

// transpose writes each column of src, which is whole bands, to a row of dst.
func (k *kernels) transpose(dst []float32, dstRow int, src []float32, cols int) {
	whole := cols &^ (band - 1)
	for ; len(src) > 0; dst, src = dst[band:], src[band*cols:] {
		if k.transposeBand(dst, src, dstRow, cols, whole); whole < cols {
			transposeBand(dst[whole*dstRow:], src[whole:], dstRow, cols, cols-whole)
		}
	}
}
