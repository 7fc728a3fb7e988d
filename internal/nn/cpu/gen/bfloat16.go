package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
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

// evex spells out a 512-bit instruction of the 0F38 map that Go's assembler lacks.
// The operands are in Intel's order; see section 2.7 in volume 2 of Intel's manual.
func evex(name string, prefix, opcode uint32, first, second, third reg.VecPhysical) {
	r, v, m := uint32(first.PhysicalIndex()), uint32(second.PhysicalIndex()), uint32(third.PhysicalIndex())
	inverted := func(n uint32, bit int) uint32 { return ^n >> bit & 1 }
	p0 := inverted(r, 3)<<7 | inverted(m, 4)<<6 | inverted(m, 3)<<5 | inverted(r, 4)<<4 | 0b10
	p1 := (^v&15)<<3 | 1<<2 | prefix
	p2 := 0b10<<5 | inverted(v, 4)<<3
	Commentf("%s %s, %s, %s", name, third.Asm(), second.Asm(), first.Asm())
	Instruction(&ir.Instruction{Opcode: "LONG", Operands: []Op{U32(0x62 | p0<<8 | p1<<16 | p2<<24)}})
	Instruction(&ir.Instruction{Opcode: "WORD", Operands: []Op{U16(opcode | (0b11<<6|r&7<<3|m&7)<<8)}})
}
