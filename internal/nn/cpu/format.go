package cpu

// A format makes the factors of a convolution's products. It takes rows of float32 that have
// a length and begin a step apart.
type format func(f *factors, values []float32, length, step int)

// factors are rows in some format. Whatever that is, their elements have 32 bits.
type factors struct {
	elements      []float32
	depth, stride int
}

// shape returns n elements, for rows of a shape. It leaves room for a kernel to overrun them.
func (f *factors) shape(n, depth, stride int) []float32 {
	*f = factors{resize(&f.elements, n+overrun*stride)[:n], depth, stride}
	return f.elements
}

// asFloat32 leaves the values where they are.
func asFloat32(f *factors, values []float32, length, step int) { *f = factors{values, length, step} }

// asBFloat16 returns the format whose elements are two values, each cut to its upper half by narrow.
func asBFloat16(narrow func(dst, src []float32)) format {
	return func(f *factors, values []float32, length, step int) {
		narrow(f.shape(len(values)/2, length/2, step/2), values)
	}
}

// asInt16 returns the format whose elements are two integers, with one more element after each row:
// its unit, as a float32. Each row is scaled to a Euclidean length just under 2^15. Then no value
// overflows 16 bits and, by the Cauchy-Schwarz inequality, no product of two rows overflows 32.
func asInt16(quantize func(dst, src []float32, length, step int)) format {
	return func(f *factors, values []float32, length, step int) {
		rows, stride := (len(values)-length)/step+1, length/2+1
		quantize(f.shape(rows*stride, length/2, stride), values, length, step)
	}
}
