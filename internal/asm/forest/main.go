// Command forest writes the assembly of package forest. The plain Go twins, in kernels.go there, say what it does.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/telltale-privacy/telltale/internal/asm/loop"
)

// The layout of that package's types, in bytes.
const (
	vectorBytes           = 32 // 16 ranks, or 8 counts
	itemBytes, itemWeight = 12, 8
	runBytes, runWeight   = 8, 4
	splitsLimits          = 2 * vectorBytes
)

const (
	rowsAndItems = "rows [][16]uint16, items []struct{ row, class, weight int32 }"
	greater      = 0x1e // and neither is NaN
)

func main() {
	bounds()
	purest()
	Generate()
}

// rowOf returns the ranks of the item that a register points to.
func rowOf(rows, item reg.Register) Mem {
	offset := GP64()
	MOVL(Mem{Base: item}, offset.As32())
	SHLQ(Imm(5), offset)
	return Mem{Base: rows, Index: offset, Scale: 1}
}

func bounds() {
	TEXT("boundsAVX2", NOSPLIT, "func(low, high *[16]uint16, "+rowsAndItems+")")
	Pragma("noescape")
	rows, item := Load(Param("rows").Base(), GP64()), Load(Param("items").Base(), GP64())
	low, high, x := YMM(), zero(), YMM()
	VPCMPEQW(high, high, low)
	loop.CountDown(Load(Param("items").Len(), GP64()), 1, func() {
		VMOVDQU(rowOf(rows, item), x)
		VPMINUW(x, low, low)
		VPMAXUW(x, high, high)
		ADDQ(Imm(itemBytes), item)
	})
	VMOVDQU(low, Mem{Base: Load(Param("low"), GP64())})
	VMOVDQU(high, Mem{Base: Load(Param("high"), GP64())})
	VZEROUPPER()
	RET()
}

func zero() reg.VecVirtual {
	v := YMM()
	VPXOR(v, v, v)
	return v
}

// A half is the registers of 8 lanes.
type half struct{ limit, right, weightRight, squaresLeft, squaresRight reg.VecVirtual }

func purest() {
	TEXT("purestAVX2", NOSPLIT, "func(best *struct{ purities [16]float32; limits [16]int32 }, "+rowsAndItems+
		", runs []struct{ items int32; weight float32 }, limits [][16]uint16)")
	Pragma("noescape")
	best, rows, limits := Load(Param("best"), GP64()), Load(Param("rows").Base(), GP64()), Load(Param("limits").Base(), GP64())
	loop.CountDown(Load(Param("limits").Len(), GP64()), 1, func() {
		var halves [2]half
		for i := range halves {
			halves[i] = half{YMM(), zero(), zero(), zero(), zero()}
			VPMOVZXWD(Mem{Base: limits, Disp: i * vectorBytes / 2}, halves[i].limit)
		}
		item, run, weight := Load(Param("items").Base(), GP64()), Load(Param("runs").Base(), GP64()), zero()
		loop.CountDown(Load(Param("runs").Len(), GP64()), 1, func() {
			count := GP64()
			MOVL(Mem{Base: run}, count.As32())
			loop.CountDown(count, 1, func() {
				addItem(halves, rows, item)
				ADDQ(Imm(itemBytes), item)
			})
			total := YMM()
			VBROADCASTSS(Mem{Base: run, Disp: runWeight}, total)
			VADDPS(total, weight, weight)
			for _, h := range halves {
				h.endRun(total)
			}
			ADDQ(Imm(runBytes), run)
		})
		for i, h := range halves {
			h.keepPurer(Mem{Base: best, Disp: i * vectorBytes}, weight)
		}
		ADDQ(Imm(vectorBytes), limits)
	})
	VZEROUPPER()
	RET()
}

func addItem(halves [2]half, rows, item reg.Register) {
	row, weight, x := rowOf(rows, item), YMM(), YMM()
	VPBROADCASTD(Mem{Base: item, Disp: itemWeight}, weight)
	for i, h := range halves {
		VPMOVZXWD(row.Offset(i*vectorBytes/2), x)
		VPCMPGTD(h.limit, x, x)
		VPAND(weight, x, x)
		VPADDD(x, h.right, h.right)
	}
}

// endRun adds a class to the sums. It fuses no multiplication, so that every processor grows the same trees.
func (h half) endRun(total reg.VecVirtual) {
	right, left := YMM(), YMM()
	VCVTDQ2PS(h.right, right)
	VPXOR(h.right, h.right, h.right)
	VSUBPS(right, total, left)
	VADDPS(right, h.weightRight, h.weightRight)
	VMULPS(right, right, right)
	VMULPS(left, left, left)
	VADDPS(right, h.squaresRight, h.squaresRight)
	VADDPS(left, h.squaresLeft, h.squaresLeft)
}

func (h half) keepPurer(best Mem, weight reg.VecVirtual) {
	purity, purer, old := YMM(), YMM(), YMM()
	VSUBPS(h.weightRight, weight, purity)
	VDIVPS(purity, h.squaresLeft, purity)
	VDIVPS(h.weightRight, h.squaresRight, purer)
	VADDPS(purer, purity, purity)
	VCMPPS(Imm(greater), best, purity, purer)
	for i, value := range []reg.VecVirtual{purity, h.limit} {
		VMOVUPS(best.Offset(i*splitsLimits), old)
		VBLENDVPS(purer, value, old, old)
		VMOVUPS(old, best.Offset(i*splitsLimits))
	}
}
