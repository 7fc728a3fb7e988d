package cpu

// A format stores the factors of a convolution's products. It takes rows of float32 that have
// a length and begin a step apart, and may use the buffer.
type format func(buffer *[]float32, values []float32, length, step int) factors

// factors are rows in some format. Whatever that is, their elements have 32 bits.
type factors struct {
	elements      []float32
	depth, stride int
}

func asFloat32(_ *[]float32, values []float32, length, step int) factors {
	return factors{values, length, step}
}

// asBFloat16 returns the format whose elements are two values, each cut to its upper half by narrow.
func asBFloat16(narrow func(dst, src []float32)) format {
	return func(buffer *[]float32, values []float32, length, step int) factors {
		elements := resize(buffer, (len(values)+overrun)/2)
		narrow(elements[:len(values)/2], values)
		return factors{elements, length / 2, step / 2}
	}
}

// asInt16 returns the format whose elements are two integers, with one more element after each row:
// its unit, as a float32. Each row is scaled to a Euclidean length just under 2^15. Then no value
// overflows 16 bits and, by the Cauchy-Schwarz inequality, no product of two rows overflows 32.
func asInt16(quantize func(dst, src []float32, length, step int)) format {
	return func(buffer *[]float32, values []float32, length, step int) factors {
		rows, stride := (len(values)-length)/step+1, length/2+1
		quantize(resize(buffer, rows*stride), values, length, step)
		return factors{*buffer, length / 2, stride}
	}
}
