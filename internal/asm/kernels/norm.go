package main

import (
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/telltale-privacy/telltale/internal/asm/loop"
)

// ahead is how many bytes early a batch's values are fetched. They do not fit in cache, and the processor's own guess ends at each page.
const ahead = 4096

// bases loads the addresses of slices.
func bases(names ...string) (pointers []reg.Register) {
	for _, name := range names {
		pointers = append(pointers, Load(Param(name).Base(), GP64()))
	}
	return pointers
}

// combine writes a kernel that sets each row of dst to offsets plus each source times its factors.
func (s isa) combine(name string, sources ...string) {
	constants := []string{"offsets"}
	for _, source := range sources {
		constants = append(constants, source+"Factors")
	}
	walked := append([]string{"dst"}, sources...)
	s.begin(name, strings.Join(append(walked, constants...), ", ")+" []float32")
	p, width := bases(walked...), inBytes(Load(Param("offsets").Len(), GP64()))
	left, again := inBytes(Load(Param("dst").Len(), GP64())), loop.NewLabel()
	Label(string(again))
	c, sum, x := bases(constants...), s.vector(0), s.vector(1)
	s.eachVector(width, append(p, c...), func() {
		VMOVUPS(Mem{Base: c[0]}, sum)
		for i := range sources {
			VMOVUPS(Mem{Base: p[i+1]}, x)
			PREFETCHT1(Mem{Base: p[i+1], Disp: ahead})
			VFMADD231PS(Mem{Base: c[i+1]}, x, sum)
		}
		VMOVUPS(sum, Mem{Base: p[0]})
	})
	SUBQ(width, left)
	JG(again)
	end()
}

// sum runs down two vectors of each row at a time, with their sums in registers.
func (s isa) sum() {
	s.begin("sum", "sums, products, x, y []float32")
	p, width := bases("sums", "products", "x", "y"), inBytes(Load(Param("sums").Len(), GP64()))
	size := inBytes(Load(Param("x").Len(), GP64()))
	loop.CountDown(copyOf(width), 2*s.bytes, func() {
		for i := range 4 {
			VXORPS(s.vector(i), s.vector(i), s.vector(i))
		}
		at, again, x := GP64(), loop.NewLabel(), s.vector(4)
		XORQ(at, at)
		Label(string(again))
		for i := range 2 {
			VMOVUPS(Mem{Base: p[2], Index: at, Scale: 1, Disp: i * s.bytes}, x)
			VADDPS(x, s.vector(i), s.vector(i))
			VFMADD231PS(Mem{Base: p[3], Index: at, Scale: 1, Disp: i * s.bytes}, x, s.vector(2+i))
		}
		ADDQ(width, at)
		CMPQ(at, size)
		JL(again)
		for i := range 4 {
			total := Mem{Base: p[i/2], Disp: i % 2 * s.bytes}
			VADDPS(total, s.vector(i), x)
			VMOVUPS(x, total)
		}
		for _, pointer := range p {
			ADDQ(I32(2*s.bytes), pointer)
		}
	})
	end()
}
