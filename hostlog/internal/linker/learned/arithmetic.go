package learned

import "math"

// ln is a rough natural logarithm of x > 0, straight between the powers of two. Features need only its shape.
func ln[T int | int64 | uint32 | float32](x T) float32 {
	return float32(int32(math.Float32bits(float32(x)))-127<<23) * (math.Ln2 / (1 << 23))
}

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// atMost is faster than min, which also cares for NaN and -0. So are atLeast and clamp.
func atMost[T float32 | float64](x, limit T) T {
	if x > limit {
		return limit
	}
	return x
}

func atLeast[T float32 | float64](x, limit T) T {
	if x < limit {
		return limit
	}
	return x
}

func clamp(x, low, high float32) float32 { return atMost(atLeast(x, low), high) }

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }
