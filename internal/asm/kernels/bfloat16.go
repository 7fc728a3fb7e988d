package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// narrow writes the kernel that rounds values to bfloat16, two for each element of dst.
func (s isa) narrow() {
	s.begin("narrow", "dst, src []float32")
	dst, src := Load(Param("dst").Base(), GP64()), Load(Param("src").Base(), GP64())
	s.eachVector(inBytes(Load(Param("dst").Len(), GP64())), []reg.Register{dst, src, src}, func() {
		low, high := s.vector(0), s.vector(1)
		VMOVUPS(Mem{Base: src}, low)
		VMOVUPS(Mem{Base: src, Disp: s.bytes}, high)
		vcvtne2ps2bf16(low, high, low)
		VMOVUPS(low, Mem{Base: dst})
	})
	end()
}

func vdpbf16ps(sum, a, b reg.VecPhysical) { evex("VDPBF16PS", 0b10, 0x52, sum, a, b) }
func vcvtne2ps2bf16(dst, high, low reg.VecPhysical) {
	evex("VCVTNE2PS2BF16", 0b11, 0x72, dst, high, low)
}

// pair writes the kernel that rounds a value of low and one of high to each element of dst.
func (s isa) pair() {
	s.begin("pair", "dst, low, high []float32")
	p, x, y, half := bases("dst", "low", "high"), s.vector(0), s.vector(1), s.vector(2)
	VMOVUPS(bitsOf(0x8000), half)
	s.eachVector(inBytes(Load(Param("dst").Len(), GP64())), p, func() {
		VPADDD(Mem{Base: p[1]}, half, x)
		VPADDD(Mem{Base: p[2]}, half, y)
		VPSRLD(Imm(16), x, x)
		VANDPS(bitsOf(0xffff0000), y, y)
		VORPS(y, x, x)
		VMOVUPS(x, Mem{Base: p[0]})
	})
	end()
}
