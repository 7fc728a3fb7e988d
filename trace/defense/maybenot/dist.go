package maybenot

import (
	"math"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/stat/distuv"
)

type family uint8

const (
	uniform family = iota
	normal
	skewNormal
	logNormal
	binomial
	geometric
	pareto
	poisson
	weibull
	gamma
	beta
)

var families = [...]struct {
	name       string
	parameters int
	rule       string
}{
	uniform:    {"Uniform", 2, "finite ends, the low one first"},
	normal:     {"Normal", 2, "a finite deviation"},
	skewNormal: {"SkewNormal", 3, "a finite scale above 0 and a finite shape"},
	logNormal:  {"LogNormal", 2, "a finite sigma"},
	binomial:   {"Binomial", 2, "at most 1e9 trials and a probability of 0 or from 1e-9 to 1"},
	geometric:  {"Geometric", 1, "a probability of 0 or from 1e-9 to 1"},
	pareto:     {"Pareto", 2, "a scale and a shape above 0"},
	poisson:    {"Poisson", 1, "a lambda above 0 and at most 1e42"},
	weibull:    {"Weibull", 2, "a scale and a shape above 0"},
	gamma:      {"Gamma", 2, "a scale and a shape above 0"},
	beta:       {"Beta", 2, "an alpha and a beta above 0"},
}

// A dist is a distribution, moved by start and capped at max, if that is above 0.
type dist struct {
	family     family
	parameters [3]float64
	start, max float64

	// Searched machines often have a max that most draws exceed. For a family that transforms one
	// standard draw, the sample is max from capped on, which saves the transform.
	capped float64
	// positive says that no sample rounds to 0.
	positive bool
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func probability(p float64) bool { return p == 0 || p >= 1e-9 && p <= 1 }

func (d *dist) valid() bool {
	a, b, c := d.parameters[0], d.parameters[1], d.parameters[2]
	switch d.family {
	case uniform:
		return a <= b && finite(b-a)
	case normal, logNormal:
		return finite(b)
	case skewNormal:
		return b > 0 && finite(b) && finite(c)
	case binomial:
		return a <= 1e9 && probability(b)
	case geometric:
		return probability(a)
	case poisson:
		return a > 0 && a <= 1e42
	default:
		return a > 0 && b > 0
	}
}

// farthest is beyond any standard normal or exponential draw.
const farthest = 50

// prepare fills in the fields that follow from the parameters.
func (d *dist) prepare() {
	a, b, room := d.parameters[0], d.parameters[1], d.max-d.start
	// Only overflow matters of most, so it need not be tight.
	least, most, capped := math.Inf(-1), 0.0, math.NaN()
	switch d.family {
	case uniform:
		least, most = a, b
	case binomial, geometric, poisson, beta:
		least, most = 0, a+b
	case logNormal:
		if least, most = 0, math.Exp(a+math.Abs(b)*farthest); b > 0 {
			capped = (math.Log(room) - a) / b
		}
	case pareto:
		least, most, capped = a, a*math.Exp(farthest/b), b*math.Log(room/a)
	case weibull:
		least, most, capped = 0, a*math.Pow(farthest, 1/b), math.Pow(room/a, b)
	default:
	}
	bounded := most+math.Abs(d.start) < surelyCapped // a sample that overflows is 0
	d.positive = bounded && least+d.start >= 1 && (d.max <= 0 || d.max >= 1)
	if d.capped = math.Inf(1); bounded && d.max > 0 && room > 0 && room < surelyCapped/2 && !math.IsNaN(capped) {
		d.capped = capped
	}
}

const surelyCapped = 1e300

func (d *dist) draw(rng *rand.Rand) float64 {
	a, b := d.parameters[0], d.parameters[1]
	switch d.family {
	case uniform:
		if a == b {
			return a
		}
		return a + (b-a)*rng.Float64()
	case normal:
		return a + b*rng.NormFloat64()
	case skewNormal: // Azzalini's mix of a half-normal and a normal draw
		shape := d.parameters[2]
		norm := math.Hypot(1, shape)
		return a + b*(shape/norm*math.Abs(rng.NormFloat64())+rng.NormFloat64()/norm)
	case logNormal:
		if x := rng.NormFloat64(); x < d.capped {
			return math.Exp(a + b*x)
		}
	case binomial:
		return distuv.Binomial{N: a, P: b, Src: rng}.Rand()
	case geometric: // the failures before a success
		if a == 0 {
			return math.MaxUint64
		}
		return math.Floor(rng.ExpFloat64() / -math.Log1p(-a))
	case pareto:
		if x := rng.ExpFloat64(); x < d.capped {
			return a * math.Exp(x/b)
		}
	case poisson:
		return distuv.Poisson{Lambda: a, Src: rng}.Rand()
	case weibull:
		if x := rng.ExpFloat64(); x < d.capped {
			return a * math.Exp(math.Log(x)/b)
		}
	case gamma:
		return a * distuv.Gamma{Alpha: b, Beta: 1, Src: rng}.Rand()
	case beta:
		if x := (distuv.Beta{Alpha: a, Beta: b, Src: rng}).Rand(); !math.IsNaN(x) {
			return x
		}
		// Parameters so small that the draw underflows leave only the two ends.
		return math.Floor(rng.Float64() + 1/(1+b/a))
	}
	return surelyCapped
}

func (d *dist) sample(rng *rand.Rand) float64 {
	switch x := d.draw(rng) + d.start; {
	case !finite(x) || x < 0:
		return 0
	case d.max > 0 && x > d.max:
		return d.max
	default:
		return x
	}
}

// time samples whole microseconds, up to a day.
func (d *dist) time(rng *rand.Rand) time.Duration {
	const day = float64(24 * time.Hour / time.Microsecond)
	return time.Duration(math.Round(min(d.sample(rng), day))) * time.Microsecond
}

// count truncates a number that is not negative, and saturates.
func count(x float64) uint64 {
	if x >= math.MaxUint64 {
		return math.MaxUint64
	}
	return uint64(x)
}
