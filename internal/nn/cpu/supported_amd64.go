package cpu

import (
	"golang.org/x/sys/cpu"

	"github.com/telltale-privacy/telltale/internal/nn"
)

// supported returns the kernels that this processor can run, the fastest first.
func supported() (sets []kernels) {
	offer := func(runs bool, k kernels) {
		if runs {
			sets = append(sets, k)
		}
	}
	x := cpu.X86
	hasAVX2, hasAVX512 := x.HasAVX2 && x.HasFMA, x.HasAVX512F && x.HasAVX512DQ
	hasBF16 := hasAVX512 && x.HasAVX512BF16
	pairs, integers := asBFloat16(narrowAVX512), asInt16(quantizeAVX2)
	bf16 := avx512.with("avx512-bf16", pairs, multiplyBFloat16AVX512)
	bf16.pair = pairAVX512
	amx := bf16.with("amx", pairs, multiplyBFloat16AMX)
	amx.direct = true

	offer(hasBF16 && x.HasAMXBF16 && mayUseAMX(), amx)
	offer(hasBF16 && !x.HasAMXBF16, bf16)
	offer(hasAVX512 && x.HasAVX512VNNI, avx512.with("avx512-vnni", integers, multiplyVNNIAVX512))
	offer(hasAVX512, avx512)
	// Intel's processors, which have AMX, multiply bfloat16 vectors more slowly than float32 ones.
	offer(hasBF16 && x.HasAMXBF16, bf16)
	offer(hasAVX2 && x.HasAVXVNNI, avx2.with("avx2-vnni", integers, multiplyVNNIAVX2))
	offer(hasAVX2, avx2.with("avx2-int16", integers, multiplyInt16AVX2))
	offer(hasAVX2, avx2)
	return append(sets, plain)
}

func (k kernels) with(name string, f format, multiplyFactors func(product)) kernels {
	k.name, k.format, k.multiplyFactors = name, f, multiplyFactors
	return k
}

var avx2 = kernels{
	name: "avx2", panel: 16, multiply: multiplyAVX2, multiplyFactors: multiplyAVX2, format: asFloat32,
	mixInputs: mixInputsAVX2, mixTaps: mixTapsAVX2, mixOutputs: mixOutputsAVX2,
	unmixInputs: unmixInputsAVX2, unmixTaps: unmixTapsAVX2, unmixOutputs: unmixOutputsAVX2,
	pools: map[window]poolKernels{
		{8, 4}: {pool8AVX2, unpool8AVX2}, {4, 4}: {pool4AVX2, unpool4AVX2}, {3, 3}: {pool3AVX2, unpool3AVX2},
	},
	scale: scaleAVX2, blend: blendAVX2, sum: sumAVX2, adapt: adaptAVX2, drop: nn.Drop, transposeBand: transposeBandAVX2,
	lookUp: lookUpAVX2,
	relu:   reluAVX2, elu: eluAVX2, gateReLU: gateReLUAVX2, gateELU: gateELUAVX2, add: addAVX2,
}

var avx512 = kernels{
	name: "avx512", panel: 32, multiply: multiplyAVX512, multiplyFactors: multiplyAVX512, format: asFloat32,
	mixInputs: mixInputsAVX512, mixTaps: mixTapsAVX512, mixOutputs: mixOutputsAVX512,
	unmixInputs: unmixInputsAVX512, unmixTaps: unmixTapsAVX512, unmixOutputs: unmixOutputsAVX512,
	pools: map[window]poolKernels{
		{8, 4}: {pool8AVX512, unpool8AVX512}, {4, 4}: {pool4AVX512, unpool4AVX512}, {3, 3}: {pool3AVX512, unpool3AVX512},
	},
	scale: scaleAVX512, blend: blendAVX512, sum: sumAVX512, adapt: adaptAVX512, drop: dropAVX512, transposeBand: transposeBandAVX2,
	lookUp: lookUpAVX512,
	relu:   reluAVX512, elu: eluAVX512, gateReLU: gateReLUAVX512, gateELU: gateELUAVX512, add: addAVX512,
}
