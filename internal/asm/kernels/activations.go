package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// elementwise writes a kernel whose body turns x, a vector of src, into the new vector of dst.
func (s isa) elementwise(name string, body func(x, zero reg.VecPhysical, dst Mem)) {
	s.begin(name, "dst, src []float32")
	x, zero := s.vector(0), s.vector(1)
	VXORPS(zero, zero, zero)
	dst, src := Load(Param("dst").Base(), GP64()), Load(Param("src").Base(), GP64())
	s.eachVector(inBytes(Load(Param("dst").Len(), GP64())), []reg.Register{dst, src}, func() {
		VMOVUPS(Mem{Base: src}, x)
		body(x, zero, Mem{Base: dst})
		VMOVUPS(x, Mem{Base: dst})
	})
	end()
}

func (s isa) activations() {
	s.elementwise("add", func(x, _ reg.VecPhysical, dst Mem) { VADDPS(dst, x, x) })
	s.elementwise("relu", func(x, zero reg.VecPhysical, _ Mem) { VMAXPS(zero, x, x) })
	s.elementwise("gateReLU", func(x, zero reg.VecPhysical, dst Mem) {
		// An output is never negative, so its negated bits have the sign set unless it is zero.
		VPSUBD(x, zero, x)
		VPSRAD(Imm(31), x, x)
		VANDPS(dst, x, x)
	})
	s.elementwise("gateELU", func(x, zero reg.VecPhysical, dst Mem) {
		VMINPS(zero, x, x)
		VADDPS(float(1), x, x)
		VMULPS(dst, x, x)
	})
	s.elementwise("elu", func(x, zero reg.VecPhysical, _ Mem) {
		negative := s.vector(2)
		VMINPS(zero, x, negative)
		VMAXPS(zero, x, x)
		VADDPS(s.expm1(negative), x, x)
	})
}

// expm1 returns a vector of e^x - 1 for x up to 0, and spends x. With x = n ln 2 + r, that is
// 2^n (e^r - 1) + 2^n - 1, and r is small enough for a short Taylor series.
func (s isa) expm1(x reg.VecPhysical) reg.VecPhysical {
	// Adding this rounds to a whole number, and leaves the exponent of 2^n in the lowest bits.
	const rounder = 3<<22 + 127
	power, n, series := s.vector(3), s.vector(4), s.vector(5)
	VMAXPS(float(-80), x, x)
	VMOVUPS(float(rounder), power)
	VFMADD231PS(float(math.Log2E), x, power)
	VSUBPS(float(rounder), power, n)
	VFMADD231PS(float(-math.Ln2), n, x)
	VPSLLD(Imm(23), power, power)

	VMOVUPS(float(1.0/720), series)
	for _, factorial := range []float32{120, 24, 6, 2, 1} {
		VFMADD213PS(float(1/factorial), x, series)
	}
	VMULPS(x, series, series)
	VSUBPS(float(1), power, x)
	VFMADD231PS(power, series, x)
	return x
}
