package cpu

import "golang.org/x/sys/cpu"

// supported returns the kernels that this processor can run, the fastest first.
func supported() []kernels {
	x, sets := cpu.X86, []kernels{}
	if x.HasAVX512F && x.HasAVX512DQ {
		bf16, amx := avx512.withPairs("avx512-bf16", multiplyPairsAVX512), avx512.withPairs("amx", multiplyPairsAMX)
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
		sets = append(sets, avx2)
	}
	return append(sets, plain)
}

func (k kernels) withPairs(name string, multiplyPairs func(product)) kernels {
	k.name, k.multiplyPairs, k.narrow = name, multiplyPairs, narrowAVX512
	return k
}

var avx2 = kernels{
	name: "avx2", panel: 16, multiply: multiplyAVX2,
	mixInputs: mixInputsAVX2, mixTaps: mixTapsAVX2, mixOutputs: mixOutputsAVX2,
	unmixInputs: unmixInputsAVX2, unmixTaps: unmixTapsAVX2, unmixOutputs: unmixOutputsAVX2,
	pool: poolAVX2, unpool: unpoolAVX2, lookUp: lookUpAVX2,
	relu: reluAVX2, elu: eluAVX2, gateReLU: gateReLUAVX2, gateELU: gateELUAVX2, add: addAVX2,
}

var avx512 = kernels{
	name: "avx512", panel: 32, multiply: multiplyAVX512,
	mixInputs: mixInputsAVX512, mixTaps: mixTapsAVX512, mixOutputs: mixOutputsAVX512,
	unmixInputs: unmixInputsAVX512, unmixTaps: unmixTapsAVX512, unmixOutputs: unmixOutputsAVX512,
	pool: poolAVX512, unpool: unpoolAVX512, lookUp: lookUpAVX512,
	relu: reluAVX512, elu: eluAVX512, gateReLU: gateReLUAVX512, gateELU: gateELUAVX512, add: addAVX512,
}
