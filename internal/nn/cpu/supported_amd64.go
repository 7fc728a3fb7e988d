package cpu

import "golang.org/x/sys/cpu"

// supported returns the kernels that this processor can run, the fastest first.
func supported() []kernels {
	var sets []kernels
	if x := cpu.X86; x.HasAVX512F && x.HasAVX512DQ {
		sets = append(sets, avx512)
		if x.HasAVX512BF16 {
			bf16 := avx512
			bf16.name, bf16.multiplyPairs, bf16.narrow = "avx512-bf16", multiplyPairsAVX512, narrowAVX512
			// Intel's processors, which have AMX, multiply bfloat16 pairs no faster than float32.
			if x.HasAMXBF16 {
				sets = []kernels{avx512, bf16}
			} else {
				sets = []kernels{bf16, avx512}
			}
		}
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		sets = append(sets, avx2)
	}
	return append(sets, plain)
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
