package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/telltale-privacy/telltale/internal/asm/loop"
)

func (s isa) multiplyAddInt16(sum, a, b reg.VecPhysical) {
	products := s.vector(15)
	VPMADDWD(a, b, products)
	VPADDD(products, sum, sum)
}

// vpdpwssd is the form for processors without AVX-512, which Go's assembler lacks.
func vpdpwssd(sum, a, b reg.VecPhysical) {
	const wide, prefix = 1 << 2, 0b01
	r, v, m := uint8(sum.PhysicalIndex()), uint8(a.PhysicalIndex()), uint8(b.PhysicalIndex())
	vex("VPDPWSSD", wide|prefix, 0x52, r, v, m, 0, 0b11_000_000|r&7<<3|m&7)
}

func scale(sum, a, b reg.VecPhysical) {
	VCVTDQ2PS(sum, sum)
	VMULPS(a, sum, sum)
	VMULPS(b, sum, sum)
}

// quantize writes the kernel of the format asInt16, for AVX2.
func (s isa) quantize() {
	s.begin("quantize", "dst, src []float32, length, step int")
	dst, src := Load(Param("dst").Base(), GP64()), Load(Param("src").Base(), GP64())
	last := inBytes(Load(Param("dst").Len(), GP64()))
	ADDQ(dst, last)
	length, step := inBytes(Load(Param("length"), GP64())), inBytes(Load(Param("step"), GP64()))
	// eachFour repeats body for four vectors of the row at a time.
	eachFour := func(body func(row reg.Register)) {
		row := copyOf(src)
		loop.CountDown(copyOf(length), 4*s.bytes, func() {
			body(row)
			ADDQ(I32(4*s.bytes), row)
		})
	}
	x, y, unit, factor := s.vector(4), s.vector(5), s.vector(0), s.vector(1)

	again := loop.NewLabel()
	Label(string(again))
	for i := range 4 {
		VMOVUPS(float(1e-32), s.vector(i)) // keeps a row of zeros finite
	}
	eachFour(func(row reg.Register) {
		for i := range 4 {
			VMOVUPS(Mem{Base: row, Disp: i * s.bytes}, x)
			VFMADD231PS(x, x, s.vector(i))
		}
	})
	VADDPS(s.vector(1), unit, unit)
	VADDPS(s.vector(2), s.vector(3), x)
	VADDPS(x, unit, unit)
	VPERM2F128(Imm(1), unit, unit, x)
	for _, order := range []uint64{0b01_00_11_10, 0b10_11_00_01} {
		VADDPS(x, unit, unit)
		VPERMILPS(Imm(order), unit, x)
	}
	VADDPS(x, unit, unit)
	VSQRTPS(unit, unit)
	VMOVUPS(float(32000), factor)
	VDIVPS(unit, factor, factor)
	VMULPS(float(1.0/32000), unit, unit)

	eachFour(func(row reg.Register) {
		for half := range 2 {
			for i, v := range []reg.VecPhysical{x, y} {
				VMULPS(Mem{Base: row, Disp: (2*half + i) * s.bytes}, factor, v)
				VCVTPS2DQ(v, v)
			}
			// Packing shuffles the values, but those of both factors alike.
			VPACKSSDW(y, x, x)
			VMOVUPS(x, Mem{Base: dst, Disp: half * s.bytes})
		}
		ADDQ(I32(2*s.bytes), dst)
	})
	VMOVSS(unit.AsX(), Mem{Base: dst})
	ADDQ(Imm(4), dst)
	ADDQ(step, src)
	CMPQ(dst, last)
	JB(again)
	end()
}
