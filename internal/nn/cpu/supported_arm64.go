package cpu

// supported returns the kernels that this processor can run, the fastest first.
// Every arm64 processor has NEON.
func supported() []kernels {
	neon := plain
	neon.name, neon.multiply, neon.multiplyFactors = "neon", multiplyNEON, multiplyNEON
	return []kernels{neon, plain}
}

//go:noescape
func multiplyNEON(p product)
