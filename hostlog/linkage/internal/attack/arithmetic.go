package attack

import "math"

// ln is a rough natural logarithm of x > 0, straight between the powers of two. Clues need only its shape.
func ln[T int | uint32 | float32](x T) float32 {
	return float32(int32(math.Float32bits(float32(x)))-127<<23) * (math.Ln2 / (1 << 23))
}

// exp is e to the x, to five digits, for x between -80 and 80. With math.Exp, it was a tenth of all the work.
func exp(x float32) float32 {
	biased := int32(x*math.Log2E + 127.5) // the exponent of the nearest power of two, as a float32 stores it
	rest := x - float32(biased-127)*math.Ln2
	return math.Float32frombits(uint32(biased)<<23) * (1 + rest*(1+rest*(1.0/2+rest*(1.0/6+rest*(1.0/24+rest*(1.0/120))))))
}

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

func oneIf(condition bool) uint32 {
	if condition {
		return 1
	}
	return 0
}

// extend pads s with zeros to at least n elements.
func extend[T any](s []T, n int) []T {
	if n <= len(s) {
		return s
	}
	return append(s, make([]T, n-len(s))...)
}
