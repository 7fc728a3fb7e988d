package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/telltale-privacy/telltale/internal/asm/loop"
)

// A matrix is one of AMX's eight registers, each 16 rows of 16 elements.
type matrix uint8

const (
	matrixRows  = 16
	matrixBytes = 64 // in a row
)

// multiplyMatrices writes the bfloat16 kernel for AMX. Registers 0 to 3 hold 32 rows of sums, 4 and 5 the
// rows of a, and 6 and 7 the panel. Go's assembler knows none of this, so registers go by number.
func multiplyMatrices() {
	shapes := GLOBL("matrixShapes", RODATA|NOPTR)
	for i, word := range []uint64{1, 0, 0x0040004000400040, 0x0040004000400040, 0, 0, 0x1010101010101010, 0} {
		DATA(8*i, U64(word))
	}
	isa{name: "AMX"}.begin("multiplyBFloat16", "p "+productType)
	p := Param("p")
	c, start, a, b, top, bottom, left, depth := reg.RAX, reg.RBX, reg.RCX, reg.RDX, reg.RSI, reg.RDI, reg.R8, reg.R9
	cRow, startRow, aRow, bStep := reg.R10, reg.R11, reg.R12, reg.R13
	LEAQ(shapes, reg.RAX)
	vex("LDTILECFG", 0b00, 0x49, 0, 0, 0, 0, 0b00_000_000)
	for _, field := range []struct {
		name string
		reg.GPPhysical
	}{{"cRow", cRow}, {"startRow", startRow}, {"aRow", aRow}, {"bStep", bStep}} {
		inBytes(Load(p.Field(field.name), field.GPPhysical))
	}
	Load(p.Field("c").Base(), c)
	Load(p.Field("start").Base(), start)
	Load(p.Field("a").Base(), a)
	ADDQ(Imm(2*matrixRows-1), Load(p.Field("rows"), left))

	// down moves a pointer past one matrix.
	down := func(pointer, stride reg.GPPhysical) {
		for range matrixRows / 8 {
			LEAQ(Mem{Base: pointer, Index: stride, Scale: 8}, pointer)
		}
	}
	// twoAcross loads or stores two matrices that lie side by side, and moves past them.
	twoAcross := func(move func(matrix, reg.GPPhysical, reg.GPPhysical, uint8), first matrix, pointer, stride reg.GPPhysical) {
		move(first, pointer, stride, 0)
		move(first+1, pointer, stride, matrixBytes)
		down(pointer, stride)
	}
	loop.CountDown(left, 2*matrixRows, func() {
		twoAcross(tileLoad, 0, start, startRow)
		twoAcross(tileLoad, 2, start, startRow)
		for _, half := range []reg.GPPhysical{top, bottom} {
			MOVQ(a, half)
			down(a, aRow)
		}
		Load(p.Field("b").Base(), b)
		loop.CountDown(Load(p.Field("depth"), depth), matrixRows, func() {
			twoAcross(tileLoad, 6, b, bStep)
			for i, half := range []reg.GPPhysical{top, bottom} {
				rows := matrix(4 + i)
				tileLoad(rows, half, aRow, 0)
				tileMultiplyAdd(matrix(2*i), rows, 6)
				tileMultiplyAdd(matrix(2*i+1), rows, 7)
				ADDQ(Imm(matrixBytes), half)
			}
		})
		twoAcross(tileStore, 0, c, cRow)
		twoAcross(tileStore, 2, c, cRow)
	})
	vex("TILERELEASE", 0b00, 0x49, 0, 0, 0, 0, 0b11_000_000)
	RET()
}

func tileLoad(m matrix, base, stride reg.GPPhysical, offset uint8) {
	tileMove("TILELOADD", 0b11, m, uint8(base.PhysicalIndex()), uint8(stride.PhysicalIndex()), offset)
}

func tileStore(m matrix, base, stride reg.GPPhysical, offset uint8) {
	tileMove("TILESTORED", 0b10, m, uint8(base.PhysicalIndex()), uint8(stride.PhysicalIndex()), offset)
}

func tileMove(name string, prefix uint8, m matrix, base, stride, offset uint8) {
	vex(name, prefix, 0x4b, 0, 0, base, stride, 0b01_000_100|uint8(m)<<3, stride&7<<3|base&7, offset)
}

func tileMultiplyAdd(sum, a, b matrix) {
	vex("TDPBF16PS", 0b10, 0x5c, 0, uint8(b), 0, 0, 0b11_000_000|uint8(sum)<<3|uint8(a))
}
