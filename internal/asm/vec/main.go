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
	firstAbove()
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

func firstAbove() {
	TEXT("firstAboveAVX2", NOSPLIT, "func(v []float32, bar float32) int")
	Pragma("noescape")
	v, left := Load(Param("v").Base(), GP64()), Load(Param("v").Len(), GP64())
	position, above, bar, x := GP64(), GP64(), YMM(), YMM()
	VBROADCASTSS(Load(Param("bar"), XMM()), bar)
	XORQ(position, position)
	// The wide loop only finds the stretch, and leaves the place in it to the narrow one.
	for _, vectors := range []int{4, 1} {
		found := loop.NewLabel()
		loop.CountDown(left, vectors*lanes, func() {
			VMOVUPS(Mem{Base: v, Index: position, Scale: 4}, x)
			for i := 1; i < vectors; i++ {
				VMAXPS(Mem{Base: v, Index: position, Scale: 4, Disp: i * vectorBytes}, x, x)
			}
			const less = 0x11
			VCMPPS(Imm(less), x, bar, x)
			VMOVMSKPS(x, above.As32())
			TESTQ(above, above)
			JNE(found)
			ADDQ(I32(vectors*lanes), position)
		})
		if vectors == 1 {
			MOVQ(U32(1), above)
		}
		Label(string(found))
	}
	BSFQ(above, above)
	ADDQ(above, position)
	VZEROUPPER()
	Store(position, ReturnIndex(0))
	RET()
}
