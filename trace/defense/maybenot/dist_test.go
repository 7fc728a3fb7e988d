package maybenot

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/internal/property"
)

func distOf(text string) *dist {
	var e encoder
	e.dist(text)
	return new((&decoder{data: e}).dist())
}

// moments returns the mean and the variance from the textbook.
func moments(f family, a, b, c float64) (mean, variance float64) {
	switch f {
	case uniform:
		return (a + b) / 2, (b - a) * (b - a) / 12
	case normal:
		return a, b * b
	case skewNormal:
		m := c / math.Sqrt(1+c*c) * math.Sqrt(2/math.Pi)
		return a + b*m, b * b * (1 - m*m)
	case logNormal:
		return math.Exp(a + b*b/2), math.Expm1(b*b) * math.Exp(2*a+b*b)
	case binomial:
		return a * b, a * b * (1 - b)
	case geometric:
		return (1 - a) / a, (1 - a) / (a * a)
	case pareto:
		return a * b / (b - 1), a * a * b / ((b - 1) * (b - 1) * (b - 2))
	case poisson:
		return a, a
	case weibull:
		m := math.Gamma(1 + 1/b)
		return a * m, a * a * (math.Gamma(1+2/b) - m*m)
	case gamma:
		return a * b, a * a * b
	default:
		return a / (a + b), a * b / ((a + b) * (a + b) * (a + b + 1))
	}
}

func TestEachDistributionHasItsMeanAndSpread(t *testing.T) {
	// The ranges keep the fourth moment small, without which a sample says little of the variance.
	ranges := [...][3][2]float64{
		uniform: {{-9, 0}, {1, 99}}, normal: {{-9, 99}, {0.1, 99}}, skewNormal: {{-9, 99}, {0.1, 99}, {-9, 9}},
		logNormal: {{-3, 9}, {0.01, 0.6}}, binomial: {{2, 1e6}, {0.05, 0.95}}, geometric: {{1e-6, 0.9}},
		pareto: {{0.1, 99}, {12, 30}}, poisson: {{0.1, 1e6}}, weibull: {{0.1, 99}, {0.8, 9}},
		gamma: {{0.1, 99}, {0.15, 99}}, beta: {{0.3, 9}, {0.3, 9}},
	}
	for f, r := range ranges {
		t.Run(families[f].name, property.Test(func(t *rapid.T) {
			var p [3]float64
			for i := range p {
				p[i] = rapid.Float64Range(r[i][0], r[i][1]).Draw(t, "parameter")
			}
			if family(f) == binomial {
				p[0] = math.Floor(p[0])
			}
			d := distOf(fmt.Sprintf("%s(%v,%v,%v)", families[f].name, p[0], p[1], p[2]))
			rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
			mean, variance := moments(family(f), p[0], p[1], p[2])
			scores, squares := make([]float64, 4000), make([]float64, 4000)
			for i := range scores {
				scores[i] = (d.draw(rng) - mean) / math.Sqrt(variance)
				squares[i] = scores[i] * scores[i]
			}
			// Both must be within 8 standard errors.
			square, spread := stat.MeanStdDev(squares, nil)
			if m := stat.Mean(scores, nil); math.Abs(m) > 8/math.Sqrt(4000) || math.Abs(square-1) > 8*spread/math.Sqrt(4000)+1e-9 {
				t.Fatalf("the mean is %.3f deviations off, and the variance is %.3f times the true one", m, square)
			}
		}))
	}
}

func TestSamplesAreMovedCappedAndRounded(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for text, want := range map[string]time.Duration{
		"2.5": 3, "2.49": 2, "-4": 0, "Uniform(1,1,6,0)": 7, "Uniform(1,1,6,5)": 5, "Uniform(1,1,6,-5)": 7, "1e300": 86_400_000_000,
		"Normal(Inf,1)": 0, "Uniform(1,1,NaN,0)": 0, "Geometric(1)": 0, "Geometric(0)": 86_400_000_000,
		"Binomial(9,1)": 9, "Binomial(99,0)": 0, "Poisson(1e42)": 86_400_000_000, "Beta(1e-300,1e-320)": 1,
	} {
		if got := distOf(text).time(rng); got != want*time.Microsecond { //nolint:durationcheck // want counts microseconds
			t.Errorf("%s gave %v, want %d µs", text, got, want)
		}
	}
}

func TestShortcutsChangeNoSample(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		values := rapid.SampledFrom([]float64{-3, 0, 1e-3, 0.4, 1, 2.5, 7, 900, 1e305, math.Inf(1)})
		d := dist{family: family(rapid.IntRange(0, int(beta)).Draw(t, "family")), start: values.Draw(t, "start"), max: values.Draw(t, "max")}
		d.parameters = [3]float64{values.Draw(t, "a"), values.Draw(t, "b"), 1}
		if !d.valid() || d.family == binomial && d.parameters[0] < 0 { // trials are written without a sign
			return
		}
		plain := d
		plain.capped = math.Inf(1)
		d.prepare()
		one, other := rand.New(rand.NewPCG(1, 2)), rand.New(rand.NewPCG(1, 2))
		for range 200 {
			if got, want := d.sample(one), plain.sample(other); got != want || d.positive && got < 0.5 {
				t.Fatalf("%+v gave %v, want %v", d, got, want)
			}
		}
	})
}
