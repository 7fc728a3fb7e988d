package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/telltale-privacy/telltale/internal/asm/loop"
	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/internal/nn/cpu/winograd"
)

const mixType = `struct {
	dst, src                         []float32
	tiles, channels                  int
	dstTile, dstRow, srcTile, srcRow int
}`

func (s isa) mix(name string, matrix winograd.Matrix, overlap int) {
	s.begin(name, "m "+mixType)
	m := Param("m")
	bytes := func(field string) reg.Register { return inBytes(Load(m.Field(field), GP64())) }
	dst := newRows(Load(m.Field("dst").Base(), GP64()), bytes("dstRow"), len(matrix))
	src := newRows(Load(m.Field("src").Base(), GP64()), bytes("srcRow"), len(matrix[0]))
	channels := bytes("channels")
	loop.CountDown(Load(m.Field("tiles"), GP64()), 1, func() {
		s.eachVector(channels, append(dst.bases, src.bases...), func() {
			for i := range matrix[0] {
				VMOVUPS(src.at(i), s.vector(i))
			}
			for r, factors := range matrix {
				sum := s.vector(winograd.Points + r)
				s.weigh(sum, factors)
				if r < overlap {
					VADDPS(dst.at(r), sum, sum)
				}
				VMOVUPS(sum, dst.at(r))
			}
		})
		dst.advance(bytes("dstTile"), channels)
		src.advance(bytes("srcTile"), channels)
	})
	end()
}

// weigh sets sum to the first vectors, each times its factor.
func (s isa) weigh(sum reg.VecPhysical, factors []float32) {
	empty := true
	for i, factor := range factors {
		switch x := s.vector(i); {
		case factor == 0:
			continue
		case empty && factor == 1:
			VMOVAPS(x, sum)
		case empty:
			VMULPS(float(factor), x, sum)
		case factor == 1:
			VADDPS(x, sum, sum)
		case factor == -1:
			VSUBPS(x, sum, sum)
		default:
			VFMADD231PS(float(factor), x, sum)
		}
		empty = false
	}
}

// advance moves the rows by step from where they were before they were walked along. It spends step.
func (r rows) advance(step, walked reg.Register) {
	SUBQ(walked, step)
	for _, base := range r.bases {
		ADDQ(step, base)
	}
}

const tagBits = 7

// eachWindow repeats body for each vector of the pooled slices, with the window that belongs to it.
func (s isa) eachWindow(taps, stride int, windows string, pooled []string, body func(window rows, pooled []reg.Register)) {
	channels := inBytes(Load(Param("channels"), GP64()))
	window := newRows(Load(Param(windows).Base(), GP64()), channels, taps)
	var pointers []reg.Register
	for _, name := range pooled {
		pointers = append(pointers, Load(Param(name).Base(), GP64()))
	}
	left, again := inBytes(Load(Param(pooled[0]).Len(), GP64())), loop.NewLabel()
	Label(string(again))
	s.eachVector(channels, append(pointers, window.bases...), func() { body(window, pointers) })
	step := GP64()
	IMUL3Q(Imm(uint64(stride)), channels, step)
	window.advance(step, channels)
	SUBQ(channels, left)
	JG(again)
	end()
}

func (s isa) pool(taps, stride int) {
	s.begin(fmt.Sprint("pool", taps), "dst, src []float32, channels int")
	untag := s.vector(taps)
	VMOVUPS(bitsOf(^uint32(tagBits)), untag)
	s.eachWindow(taps, stride, "src", []string{"dst"}, func(window rows, dst []reg.Register) {
		for tap := range taps {
			VANDPS(window.at(tap), untag, s.vector(tap))
			if tap > 0 {
				VORPS(bitsOf(uint32(tap)), s.vector(tap), s.vector(tap))
				VMAXPS(s.vector(tap), s.vector(0), s.vector(0))
			}
		}
		VMOVUPS(s.vector(0), Mem{Base: dst[0]})
	})
}

func (s isa) unpool(taps, stride int) {
	s.begin(fmt.Sprint("unpool", taps), "dst, gradient, pooled []float32, channels int")
	s.eachWindow(taps, stride, "dst", []string{"gradient", "pooled"}, func(window rows, pointers []reg.Register) {
		gradient, tags, x := s.vector(0), s.vector(1), s.vector(2)
		VMOVUPS(Mem{Base: pointers[0]}, gradient)
		VMOVUPS(Mem{Base: pointers[1]}, tags)
		VANDPS(bitsOf(tagBits), tags, tags)
		for tap := range taps {
			// Only where the tag equals the tap does the subtraction turn negative.
			VXORPS(bitsOf(uint32(tap)), tags, x)
			VPSUBD(bitsOf(1), x, x)
			VPSRAD(Imm(31), x, x)
			VANDPS(gradient, x, x)
			if tap < taps-stride {
				VADDPS(window.at(tap), x, x)
			}
			VMOVUPS(x, window.at(tap))
		}
	})
}

func (s isa) lookUp() {
	s.begin("lookUp", "dst, table []float32, patterns []int32")
	rowBytes := 4 * nn.Layers[1].Out
	dst, table, patterns := Load(Param("dst").Base(), GP64()), Load(Param("table").Base(), GP64()), Load(Param("patterns").Base(), GP64())
	loop.CountDown(inBytes(Load(Param("dst").Len(), GP64())), rowBytes, func() {
		for tap := range nn.Taps {
			offset := GP64()
			IMUL3L(U32(nn.Taps*rowBytes), Mem{Base: patterns, Disp: 4 * tap}, offset.As32())
			for i := range rowBytes / s.bytes {
				entry := Mem{Base: table, Index: offset, Scale: 1, Disp: tap*rowBytes + i*s.bytes}
				if tap == 0 {
					VMOVUPS(entry, s.vector(i))
				} else {
					VADDPS(entry, s.vector(i), s.vector(i))
				}
			}
		}
		for i := range rowBytes / s.bytes {
			VMOVUPS(s.vector(i), Mem{Base: dst, Disp: i * s.bytes})
		}
		ADDQ(I32(rowBytes), dst)
		ADDQ(Imm(4), patterns)
	})
	end()
}
