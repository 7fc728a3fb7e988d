// Command vec writes the assembly of package vec. The plain Go twins there say what it does.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/telltale-privacy/telltale/internal/asm/loop"
)

const lanes, vectorBytes = 8, 32

func main() {
	dot()
	addScaled()
	Generate()
}

func dot() {
	TEXT("dotAVX2", NOSPLIT, "func(a, b []float32) float32")
	Pragma("noescape")
	a, b, left := Load(Param("a").Base(), GP64()), Load(Param("b").Base(), GP64()), Load(Param("a").Len(), GP64())
	sums, x := []reg.VecVirtual{YMM(), YMM(), YMM(), YMM()}, YMM()
	for _, sum := range sums {
		VXORPS(sum, sum, sum)
	}
	for _, vectors := range []int{len(sums), 1} {
		loop.CountDown(left, vectors*lanes, func() {
			for i, sum := range sums[:vectors] {
				VMOVUPS(Mem{Base: a, Disp: i * vectorBytes}, x)
				VFMADD231PS(Mem{Base: b, Disp: i * vectorBytes}, x, sum)
			}
			ADDQ(I32(vectors*vectorBytes), a)
			ADDQ(I32(vectors*vectorBytes), b)
		})
	}
	VADDPS(sums[1], sums[0], sums[0])
	VADDPS(sums[3], sums[2], x)
	VADDPS(x, sums[0], x)
	total := XMM()
	VEXTRACTF128(Imm(1), x, total)
	VADDPS(x.AsX(), total, total)
	VHADDPS(total, total, total)
	VHADDPS(total, total, total)
	VZEROUPPER()
	Store(total, ReturnIndex(0))
	RET()
}

func addScaled() {
	TEXT("addScaledAVX2", NOSPLIT, "func(sum []float32, factor float32, v []float32)")
	Pragma("noescape")
	sum, v := Load(Param("sum").Base(), GP64()), Load(Param("v").Base(), GP64())
	factor, x := YMM(), YMM()
	VBROADCASTSS(Load(Param("factor"), XMM()), factor)
	loop.CountDown(Load(Param("sum").Len(), GP64()), lanes, func() {
		VMULPS(Mem{Base: v}, factor, x)
		VADDPS(Mem{Base: sum}, x, x)
		VMOVUPS(x, Mem{Base: sum})
		ADDQ(I32(vectorBytes), sum)
		ADDQ(I32(vectorBytes), v)
	})
	VZEROUPPER()
	RET()
}
