package vec

import (
	"math"
	"math/rand/v2"
	"slices"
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

// Small whole numbers add up exactly, in any order.
func TestKernelsEqualTheirTwinsAtAnyLength(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for n := range 100 {
		a, b := make([]float32, n+1), make([]float32, n+1)
		for i := range a {
			a[i], b[i] = float32(rng.IntN(99)-49), float32(rng.IntN(99)-49)
		}
		if got, want := Dot(a[:n], b), dotGo(a[:n], b); got != want {
			t.Errorf("the product of %d values is %v, want %v", n, got, want)
		}
		want := slices.Clone(a)
		addScaledGo(want[:n], 3, b)
		if AddScaled(a[:n], 3, b); !slices.Equal(a, want) {
			t.Errorf("got the sums %v, want %v", a, want)
		}
	}
}

func TestNextAboveFindsEachPlace(t *testing.T) {
	for n := range 80 {
		for place := range n + 1 {
			v := slices.Repeat([]float32{-2}, n+1)
			v[place], v[min(place+2, n)] = -1, 5
			for from := 0; from <= place; from += 3 {
				if got := NextAbove(v[:n], from, -2); got != place {
					t.Fatalf("from %d of %d values: got %d, want %d", from, n, got, place)
				}
			}
		}
	}
}
