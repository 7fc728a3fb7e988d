// Command kernels writes the assembly of package cpu. Each kernel's plain Go twin, in kernels.go there,
// says what it does.
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"os"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/telltale-privacy/telltale/internal/asm/loop"
	"github.com/telltale-privacy/telltale/internal/nn/cpu/winograd"
)

var neonPath = flag.String("neon", "", "where to write the arm64 assembly")

// An isa is one instruction set. Its methods each write a kernel.
type isa struct {
	name    string
	size    reg.Spec
	bytes   int   // in a vector
	heights []int // the rows of a product that fit in registers, then smaller numbers for the rest
}

func main() {
	avx2 := isa{name: "AVX2", size: reg.S256, bytes: 32, heights: []int{6, 4, 2, 1}}
	avx512 := isa{name: "AVX512", size: reg.S512, bytes: 64, heights: []int{12, 8, 4, 2, 1}}
	for _, s := range []isa{avx2, avx512} {
		s.multiply("multiply", func(sum, a, b reg.VecPhysical) { VFMADD231PS(a, b, sum) }, false)
		s.mix("mixInputs", winograd.Inputs, 0)
		s.mix("mixTaps", winograd.Taps, 0)
		s.mix("mixOutputs", winograd.Outputs, 0)
		s.mix("unmixInputs", winograd.Inputs.Transposed(), winograd.Points-winograd.Tile)
		s.mix("unmixTaps", winograd.Taps.Transposed(), 0)
		s.mix("unmixOutputs", winograd.Outputs.Transposed(), 0)
		for _, window := range [][2]int{{8, 4}, {4, 4}, {3, 3}} {
			s.pool(window[0], window[1])
			s.unpool(window[0], window[1])
		}
		s.lookUp()
		s.activations()
		s.combine("scale", "x")
		s.combine("blend", "x", "y")
		s.sum()
		s.adapt()
	}
	avx2.multiply("multiplyInt16", avx2.multiplyAddInt16, true)
	avx2.multiply("multiplyVNNI", vpdpwssd, true)
	avx2.quantize()
	avx512.multiply("multiplyVNNI", func(sum, a, b reg.VecPhysical) { VPDPWSSD(a, b, sum) }, true)
	avx512.multiply("multiplyBFloat16", vdpbf16ps, false)
	avx512.narrow()
	avx512.pair()
	avx512.drop()
	avx2.transpose()
	multiplyMatrices()
	Generate()

	if err := os.WriteFile(*neonPath, neon(), 0o600); err != nil {
		log.Fatal(err)
	}
}

func (s isa) begin(name, signature string) {
	TEXT(name+s.name, NOSPLIT, "func("+signature+")")
	Pragma("noescape")
}

func end() {
	VZEROUPPER()
	RET()
}

// vector returns a register by number. Instructions that are spelled out need the numbers known beforehand.
func (s isa) vector(n int) reg.VecPhysical {
	return reg.FamilyOfKind(reg.KindVector).Lookup(reg.Index(n), s.size).(reg.VecPhysical)
}

// eachVector repeats body along a row of the given bytes, and moves the pointers to its end.
func (s isa) eachVector(bytes Op, pointers []reg.Register, body func()) {
	left := GP64()
	MOVQ(bytes, left)
	loop.CountDown(left, s.bytes, func() {
		body()
		for _, p := range pointers {
			ADDQ(I32(s.bytes), p)
		}
	})
}

// inBytes turns a number of values into bytes.
func inBytes(r reg.Register) reg.Register {
	SHLQ(Imm(2), r)
	return r
}

func copyOf(r reg.Register) reg.Register {
	c := GP64()
	MOVQ(r, c)
	return c
}

// rows addresses evenly spaced rows, with one register for every three.
type rows struct {
	bases  []reg.Register
	stride reg.Register
}

func newRows(first, stride reg.Register, n int) rows {
	r := rows{[]reg.Register{copyOf(first)}, stride}
	for 3*len(r.bases) < n {
		next := GP64()
		LEAQ(Mem{Base: r.bases[len(r.bases)-1], Index: stride, Scale: 2}, next)
		ADDQ(stride, next)
		r.bases = append(r.bases, next)
	}
	return r
}

func (r rows) at(row int) Mem {
	if row%3 == 0 {
		return Mem{Base: r.bases[row/3]}
	}
	return Mem{Base: r.bases[row/3], Index: r.stride, Scale: uint8(row % 3)}
}

var constants = map[uint32]Mem{}

// bitsOf returns a vector in memory with the given bits in every lane.
func bitsOf(bits uint32) Mem {
	if _, ok := constants[bits]; !ok {
		constants[bits] = GLOBL(fmt.Sprintf("x%08x", bits), RODATA|NOPTR)
		for offset := 0; offset < 64; offset += 8 {
			DATA(offset, U64(uint64(bits)<<32|uint64(bits)))
		}
	}
	return constants[bits]
}

func float(x float32) Mem { return bitsOf(math.Float32bits(x)) }
