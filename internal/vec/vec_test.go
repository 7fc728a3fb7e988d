package vec

import (
	"math"
	"testing"
)

func TestExp(t *testing.T) {
	for x := float32(-80); x < 80; x += 0.0371 {
		if got, want := float64(Exp(x)), math.Exp(float64(x)); math.Abs(got/want-1) > 2e-5 {
			t.Fatalf("exp(%v) = %v, want %v", x, got, want)
		}
	}
}

func TestNormalizeAtAnyLength(t *testing.T) {
	for n := 1; n < 10; n++ {
		v, unit := make([]float32, n), make([]float32, n)
		if Normalize(unit, v); Dot(unit, unit) != 0 {
			t.Errorf("%d zeros became %v", n, unit)
		}
		v[n-1] = -4
		if factor := Normalize(unit, v); factor != 0.25 || Dot(unit, v) != 4 {
			t.Errorf("%v became %v, by %v", v, unit, factor)
		}
	}
}
