// Package vec holds arithmetic on short vectors of float32, for losses and similarities.
package vec

import "math"

//go:generate go run -C ../asm ./vec -out ../vec/avx2_amd64.s -stubs ../vec/avx2_amd64.go -pkg vec

// Dot returns the dot product of a and the start of b.
func Dot(a, b []float32) float32 { return dot(a, b[:len(a)]) }

func dotGo(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	for b = b[:len(a)]; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0, s1, s2, s3 = s0+a[0]*b[0], s1+a[1]*b[1], s2+a[2]*b[2], s3+a[3]*b[3]
	}
	for i, x := range a {
		s0 += x * b[i]
	}
	return (s0 + s1) + (s2 + s3)
}

// Normalize writes v, scaled to length 1, to unit, and returns the factor. Zeros stay zeros.
func Normalize(unit, v []float32) float32 {
	factor := float32(1 / max(math.Sqrt(float64(Dot(v, v))), 1e-12))
	for i, x := range v {
		unit[i] = x * factor
	}
	return factor
}

// AddScaled adds factor times v to sum.
func AddScaled(sum []float32, factor float32, v []float32) { addScaled(sum, factor, v[:len(sum)]) }

func addScaledGo(sum []float32, factor float32, v []float32) {
	for i, x := range v[:len(sum)] {
		sum[i] += factor * x
	}
}

// NextAbove returns the position of the first value above bar from i on, or the end. No value may be NaN.
// Few are above the lowest of the best so far, so this is most of the work of finding the highest.
func NextAbove(v []float32, i int, bar float32) int { return i + firstAbove(v[i:], bar) }

func firstAboveGo(v []float32, bar float32) (i int) {
	for i < len(v) && v[i] <= bar {
		i++
	}
	return i
}

// Exp is math.Exp to five digits for x in -80 to 80, and several times as fast.
func Exp(x float32) float32 {
	// Adding this rounds to a whole number, which the lowest bits then hold.
	const round = 3 << 22
	x *= math.Log2E
	whole := x + round
	f := x - (whole - round)
	power := 1 + f*(0.6931242+f*(0.240241+f*(0.05590643+f*0.009582853)))
	return math.Float32frombits(math.Float32bits(power) + math.Float32bits(whole)<<23)
}

// Log is the natural logarithm of x > 0, to five decimals.
func Log(x float32) float32 {
	const halfRoot2 = 0x3f3504f3 // as a float32 stores it
	power := int32(math.Float32bits(x)-halfRoot2) >> 23
	rest := math.Float32frombits(math.Float32bits(x) - uint32(power)<<23) // within a factor of √2 from 1
	s := (rest - 1) / (rest + 1)
	return float32(power)*math.Ln2 + s*(2+s*s*(2.0/3+s*s*(2.0/5)))
}

// OneIf returns 1 or 0. It compiles to no branch, which a processor could mispredict.
func OneIf(condition bool) uint32 {
	if condition {
		return 1
	}
	return 0
}
