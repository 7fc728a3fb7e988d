package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// vex spells out an instruction of the 0F38 map that Go's assembler lacks; see section 2.3 in volume 2
// of Intel's manual. The operands' bytes have room for only the lowest 3 bits of first, base and index.
func vex(name string, prefix, opcode, first, second, base, index uint8, operands ...uint8) {
	Comment(name)
	for _, b := range append([]uint8{0xc4, 0xe2 ^ first>>3<<7 ^ index>>3<<6 ^ base>>3<<5, (^second&15)<<3 | prefix, opcode}, operands...) {
		Instruction(&ir.Instruction{Opcode: "BYTE", Operands: []Op{U8(b)}})
	}
}

// evex is vex for three 512-bit registers, in Intel's order; see section 2.7 there.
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
