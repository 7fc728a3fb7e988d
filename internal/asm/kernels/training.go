package main

import (
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/telltale-privacy/telltale/internal/asm/loop"
	"github.com/telltale-privacy/telltale/internal/nn"
)

// adapt writes the twin of nn.Adapt.
func (s isa) adapt() {
	names := []string{"Penalty", "Momentum", "Fresh", "Memory", "Gain", "Peak", "Fix", "Rate", "Shrink"}
	s.begin("adapt", "params, velocity, variance, gradient []float32, f struct{"+strings.Join(names, ", ")+" float32}")
	f := map[string]reg.VecPhysical{}
	for i, name := range names {
		f[name] = s.vector(4 + i)
		VBROADCASTSS(Load(Param("f").Field(name), f[name].AsX()), f[name])
	}
	pointers := bases("params", "velocity", "variance", "gradient")
	params, velocity, variance, gradient := Mem{Base: pointers[0]}, Mem{Base: pointers[1]}, Mem{Base: pointers[2]}, Mem{Base: pointers[3]}
	p, m, v, g := s.vector(0), s.vector(1), s.vector(2), s.vector(3)
	s.eachVector(inBytes(Load(Param("params").Len(), GP64())), pointers, func() {
		VMOVUPS(params, p)
		VMOVUPS(gradient, g)
		VFMADD231PS(f["Penalty"], p, g)

		VMULPS(velocity, f["Momentum"], m)
		VFMADD231PS(f["Fresh"], g, m)
		VADDPS(float(nn.Flush), m, m)
		VSUBPS(float(nn.Flush), m, m)
		VMOVUPS(m, velocity)

		VMULPS(g, g, g)
		VMULPS(variance, f["Memory"], v)
		VFMADD231PS(f["Gain"], g, v)
		VMULPS(f["Peak"], g, g)
		VMAXPS(g, v, v)
		VMAXPS(float(nn.Flush*nn.Flush), v, v)
		VMOVUPS(v, variance)

		VSQRTPS(v, v)
		VFMADD213PS(float(nn.Epsilon), f["Fix"], v)
		VDIVPS(v, m, m)
		VMULPS(f["Rate"], m, m)
		VFMADD231PS(f["Shrink"], p, m)
		VSUBPS(m, p, p)
		VMOVUPS(p, params)
	})
	end()
}

// drop writes the twin of nn.Drop, for AVX-512, which alone multiplies integers of 64 bits. Eight hashes serve 32 values.
func (s isa) drop() {
	const golden uint64 = 0x9e3779b97f4a7c15 // this and the factors below are SplitMix64's
	lanes := GLOBL("laneCounters", RODATA|NOPTR)
	for i := range 8 {
		DATA(8*i, U64(i+1))
	}
	s.begin("drop", "values []float32, m struct{Seed, Counter uint64; Below int32; Scale float32}")
	next := 0
	vector := func() reg.VecPhysical { next++; return s.vector(next - 1) }
	spread := func(r reg.Register) reg.VecPhysical { v := vector(); VPBROADCASTQ(r, v); return v }
	constant := func(x uint64) reg.VecPhysical { r := GP64(); MOVQ(U64(x), r); return spread(r) }

	m, step := Param("m"), constant(golden)
	state, below, scale, z, x := spread(Load(m.Field("Counter"), GP64())), vector(), vector(), vector(), vector()
	VPADDQ(lanes, state, state)
	VPMULLQ(step, state, state)
	VPADDQ(spread(Load(m.Field("Seed"), GP64())), state, state)
	VPSLLQ(Imm(3), step, step)
	VPBROADCASTD(Load(m.Field("Below"), GP32()), below)
	VBROADCASTSS(Load(m.Field("Scale"), scale.AsX()), scale)
	factors := []reg.VecPhysical{constant(0xbf58476d1ce4e5b9), constant(0x94d049bb133111eb)}

	values := bases("values")[0]
	loop.CountDown(Load(Param("values").Len(), GP64()), 32, func() {
		VMOVAPS(state, z)
		VPADDQ(step, state, state)
		for i, shift := range []uint64{30, 27, 31} {
			VPSRLQ(Imm(shift), z, x)
			if VPXORQ(x, z, z); i < len(factors) {
				VPMULLQ(factors[i], z, z)
			}
		}
		for half := range 2 {
			const notLess = 5
			VEXTRACTI64X4(Imm(uint64(half)), z, x.AsY())
			VPMOVZXWD(x.AsY(), x)
			VPCMPD(Imm(notLess), below, x, reg.K1)
			VMULPS_Z(Mem{Base: values}, scale, reg.K1, x)
			VMOVUPS(x, Mem{Base: values})
			ADDQ(I32(s.bytes), values)
		}
	})
	end()
}

// transpose writes transposeBand for AVX2. Each half of a vector takes a square of 4 by 4 through two perfect shuffles.
func (s isa) transpose() {
	s.begin("transposeBand", "dst, src []float32, dstRow, srcRow, cols int")
	p, dstRow := bases("dst", "src"), inBytes(Load(Param("dstRow"), GP64()))
	src := newRows(p[1], inBytes(Load(Param("srcRow"), GP64())), 8)
	loop.CountDown(Load(Param("cols"), GP64()), 8, func() {
		for i := range 4 {
			for half := range 2 {
				v := s.vector(4*half + i)
				VMOVUPS(src.at(i).Offset(16*half), v.AsX())
				VINSERTF128(Imm(1), src.at(i+4).Offset(16*half), v, v)
			}
		}
		for _, from := range []int{0, 8, 4, 12} {
			for i := range 2 {
				a, b, to := s.vector(from+i), s.vector(from+i+2), from^8
				VUNPCKLPS(b, a, s.vector(to+2*i))
				VUNPCKHPS(b, a, s.vector(to+2*i+1))
			}
		}
		for i := range 8 {
			VMOVUPS(s.vector(i), Mem{Base: p[0]})
			ADDQ(dstRow, p[0])
		}
		for _, base := range src.bases {
			ADDQ(I32(s.bytes), base)
		}
	})
	end()
}
