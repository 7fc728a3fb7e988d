package cpu

import "golang.org/x/sys/cpu"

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

	offer(hasBF16 && x.HasAMXBF16 && mayUseAMX(), avx512.with("amx", pairs, multiplyBFloat16AMX))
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
	pool: poolAVX2, unpool: unpoolAVX2, lookUp: lookUpAVX2,
	relu: reluAVX2, elu: eluAVX2, gateReLU: gateReLUAVX2, gateELU: gateELUAVX2, add: addAVX2,
}

var avx512 = kernels{
	name: "avx512", panel: 32, multiply: multiplyAVX512, multiplyFactors: multiplyAVX512, format: asFloat32,
	mixInputs: mixInputsAVX512, mixTaps: mixTapsAVX512, mixOutputs: mixOutputsAVX512,
	unmixInputs: unmixInputsAVX512, unmixTaps: unmixTapsAVX512, unmixOutputs: unmixOutputsAVX512,
	pool: poolAVX512, unpool: unpoolAVX512, lookUp: lookUpAVX512,
	relu: reluAVX512, elu: eluAVX512, gateReLU: gateReLUAVX512, gateELU: gateELUAVX512, add: addAVX512,
}
