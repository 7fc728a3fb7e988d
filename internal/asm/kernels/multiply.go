package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/telltale-privacy/telltale/internal/asm/loop"
)

const productType = `struct {
	c, start, a, b                     []float32
	rows, depth                        int
	cRow, startRow, aRow, aStep, bStep int
}`

// multiply writes the matrix kernel for a panel of two vectors. It keeps a tile of sums in
// registers while it runs down the panel. Whole sums are scaled by the units that follow the factors.
func (s isa) multiply(name string, multiplyAdd func(sum, a, b reg.VecPhysical), whole bool) {
	s.begin(name, "p "+productType)
	p := Param("p")
	stride := func(field string) reg.Register { return inBytes(Load(p.Field(field), GP64())) }
	c, start, a := Load(p.Field("c").Base(), GP64()), Load(p.Field("start").Base(), GP64()), Load(p.Field("a").Base(), GP64())
	left, aRow := Load(p.Field("rows"), GP64()), stride("aRow")

	for _, height := range s.heights {
		// eachRow walks down the tile in c or in start.
		eachRow := func(pointer, step reg.Register, visit func(Mem, reg.VecPhysical)) {
			for row := range height {
				visit(Mem{Base: pointer}, s.vector(2*row))
				visit(Mem{Base: pointer, Disp: s.bytes}, s.vector(2*row+1))
				ADDQ(step, pointer)
			}
		}
		loop.CountDown(left, height, func() {
			for i := range 2 * height {
				VXORPS(s.vector(i), s.vector(i), s.vector(i))
			}
			factors, b := newRows(a, aRow, height), Load(p.Field("b").Base(), GP64())
			aStep, bStep := stride("aStep"), stride("bStep")
			loop.CountDown(Load(p.Field("depth"), GP64()), 1, func() {
				s.outerProduct(height, factors, b, multiplyAdd)
				ADDQ(bStep, b)
				for _, base := range factors.bases {
					ADDQ(aStep, base)
				}
			})
			if whole {
				s.outerProduct(height, factors, b, scale)
			}
			eachRow(start, stride("startRow"), func(m Mem, sum reg.VecPhysical) { VADDPS(m, sum, sum) })
			eachRow(c, stride("cRow"), func(m Mem, sum reg.VecPhysical) { VMOVUPS(sum, m) })
			tile := GP64()
			IMUL3Q(Imm(uint64(height)), aRow, tile)
			ADDQ(tile, a)
		})
	}
	end()
}

// outerProduct combines each sum with its row's element of a and its columns' elements of b.
func (s isa) outerProduct(height int, a rows, b reg.Register, combine func(sum, a, b reg.VecPhysical)) {
	factor, b0, b1 := s.vector(2*height), s.vector(2*height+1), s.vector(2*height+2)
	VMOVUPS(Mem{Base: b}, b0)
	VMOVUPS(Mem{Base: b, Disp: s.bytes}, b1)
	for row := range height {
		VBROADCASTSS(a.at(row), factor)
		combine(s.vector(2*row), factor, b0)
		combine(s.vector(2*row+1), factor, b1)
	}
}
