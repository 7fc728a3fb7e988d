package result

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// Beyond manyGroups, an interval is so narrow that fewer resamples place its ends as well as it is printed.
	mostResamples, fewestResamples, manyGroups = 1000, 200, 20_000
	// With fewer groups than this, resampling alone covers too rarely.
	fewGroups = 10
	z95       = 1.959963984540054 // 95% of a normal distribution lies within this many deviations
)

// Proportion returns hits out of n independent trials, with Wilson's interval.
// It suits one site's own row. Across sites or users, trials are not independent: use [Share].
func Proportion(hits, n int) Estimate {
	return Exact(float64(hits) / float64(n)).AsRate(n)
}

// Share returns the sum of hits over the sum of trials. Each element stands for one site or user,
// and the interval resamples those. It is undefined without trials.
func Share(seed uint64, hits, trials []int) Estimate {
	n := 0
	for _, t := range trials {
		n += t
	}
	return Ratio(seed, hits, trials).AsRate(n)
}

// Ratio returns the sum of numerators over the sum of denominators, which may exceed 1.
// Each element stands for one site or user: the interval resamples those, and N counts them.
func Ratio[T int | int64 | float64](seed uint64, numerators, denominators []T) Estimate {
	return Bootstrap(seed, len(denominators), func(weights []int) []float64 {
		var above, below float64
		for i, w := range weights {
			above += float64(w) * float64(numerators[i])
			below += float64(w) * float64(denominators[i])
		}
		return []float64{above / below}
	})[0]
}

// Bootstrap estimates statistics of data that comes in groups, such as sites or users, by resampling
// whole groups. The function gets how many times each group counts, and returns a new slice that is
// equally long every time. It is called up to a thousand times, from several goroutines, and must not
// keep weights. A statistic that is NaN or infinite is undefined.
//
// N is the number of groups. With fewer than two there is no interval. Pass each rate through
// [Estimate.AsRate]. The same seed gives the same intervals on any number of cores.
func Bootstrap(seed uint64, groups int, statistics func(weights []int) []float64) []Estimate {
	values := statistics(slices.Repeat([]int{1}, groups))
	var draws [][]float64
	if groups >= 2 {
		draws = resample(seed, groups, statistics)
	}
	estimates := make([]Estimate, len(values))
	for i, value := range values {
		estimates[i] = Undefined()
		if finite(value) {
			low, high := percentiles(draws, i, groups)
			estimates[i] = Estimate{Value: value, Low: min(low, value), High: max(high, value), N: groups}
		}
	}
	return estimates
}

// AsRate returns e as a rate observed in n trials. Its interval is widened to that of n independent
// trials wherever it is narrower: resampling a small sample that is all right or all wrong shows no
// spread, and would claim certainty. A few groups may also be alike by chance. So up to four,
// as in a household, count as one trial each, and up to nine as only a few.
func (e Estimate) AsRate(n int) Estimate {
	if n <= 0 || !e.Defined() {
		return Undefined()
	}
	trials := n
	if e.N > 0 && e.N < fewGroups {
		trials = min(n, e.N*max(e.N-3, 1))
	}
	p, k := min(max(e.Value, 0), 1), z95*z95/float64(trials)
	center, radius := (p+k/2)/(1+k), math.Sqrt(k*p*(1-p)+k*k/4)/(1+k)
	low, high := min(center-radius, p), max(center+radius, p)
	if e.HasInterval() {
		low, high = min(low, e.Low), max(high, e.High)
	}
	return Estimate{Value: e.Value, Low: max(low, 0), High: min(high, 1), N: n}
}

// Defined reports whether e has a value.
func (e Estimate) Defined() bool { return finite(e.Value) }

// HasInterval reports whether e has a value and an interval.
func (e Estimate) HasInterval() bool { return finite(e.Value) && finite(e.Low) && finite(e.High) }

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// resample gives each draw its own generator, so that the number of workers does not matter.
func resample(seed uint64, groups int, statistics func([]int) []float64) [][]float64 {
	resamples := max(mostResamples*manyGroups/max(groups, manyGroups), fewestResamples)
	draws := make([][]float64, resamples)
	workers := runtime.GOMAXPROCS(0)
	var wg sync.WaitGroup
	for worker := range workers {
		wg.Go(func() {
			weights := make([]int, groups)
			for draw := worker; draw < resamples; draw += workers {
				random := rand.New(rand.NewPCG(seed, uint64(draw)))
				clear(weights)
				for range groups {
					weights[random.IntN(groups)]++
				}
				draws[draw] = statistics(weights)
			}
		})
	}
	wg.Wait()
	return draws
}

// percentiles bounds one statistic of the draws, or returns NaNs if no draw defines it.
func percentiles(draws [][]float64, statistic, groups int) (low, high float64) {
	values := make([]float64, 0, len(draws))
	for _, draw := range draws {
		if finite(draw[statistic]) {
			values = append(values, draw[statistic])
		}
	}
	if len(values) == 0 {
		return math.NaN(), math.NaN()
	}
	slices.Sort(values)
	cut := int(distuv.UnitNormal.Survival(reach(groups)) * float64(len(values)-1))
	low, high = values[cut], values[len(values)-1-cut]
	if groups < fewGroups { // no draw lies beyond the groups' own range, but the truth may
		var mean, squares float64
		for i, x := range values {
			step := x - mean
			mean += step / float64(i+1)
			squares += step * (x - mean)
		}
		deviation := math.Sqrt(squares / float64(len(values)))
		low, high = min(low, mean-reach(groups)*deviation), max(high, mean+reach(groups)*deviation)
	}
	return low, high
}

// reach returns how many deviations of the draws an interval spans on each side. It is 1.96 for many groups, and more
// for few, where plain percentiles are too narrow: the "expanded percentile" interval of Hesterberg (2015).
func reach(groups int) float64 {
	df := float64(groups - 1)
	return distuv.StudentsT{Sigma: 1, Nu: df}.Quantile(0.975) * math.Sqrt((df+1)/df)
}
