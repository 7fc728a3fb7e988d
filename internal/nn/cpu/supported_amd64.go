package cpu

import "golang.org/x/sys/cpu"

// supported returns the kernels that this processor can run, the fastest first.
func supported() []kernels {
	x, sets := cpu.X86, []kernels{}
	if x.HasAVX512F && x.HasAVX512DQ {
		bf16 := avx512.with("avx512-bf16", asBFloat16(narrowAVX512), multiplyBFloat16AVX512)
		amx := bf16.with("amx", bf16.format, multiplyBFloat16AMX)
		switch {
		case !x.HasAVX512BF16:
			sets = []kernels{avx512}
		case !x.HasAMXBF16:
			sets = []kernels{bf16, avx512}
		// Intel's processors, which have AMX, multiply bfloat16 vectors more slowly than float32 ones.
		case mayUseAMX():
			sets = []kernels{amx, avx512, bf16}
		default:
			sets = []kernels{avx512, bf16}
		}
	}
	if x.HasAVX2 && x.HasFMA {
		sets = append(sets, avx2.with("avx2-int16", asInt16(quantizeAVX2), multiplyInt16AVX2), avx2)
	}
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
