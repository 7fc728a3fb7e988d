package benchmark

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/telltale-privacy/telltale/result"
)

// Leakage is the mutual information between a monitored visit and its site.
type Leakage struct {
	// Bits is the estimate of package leakage, in the embedding that the attack has learned.
	// It is never less than the attack's accuracy proves, and unless Estimated is set, that is all it is.
	Bits      result.Estimate
	Estimated bool
	// SiteBits is the most that can leak: the entropy of the sites.
	SiteBits result.Estimate
}

// leakage takes the tests of each site, and the accuracy on them.
func (b *bench) leakage(t tally, tests []int, accuracy result.Estimate) Leakage {
	entropy, all := 0.0, float64(sum(tests))
	for _, n := range tests {
		entropy -= float64(n) / all * math.Log2(float64(n)/all)
	}
	// By Fano's inequality, no attack is right so often unless so much leaks.
	proven := func(right float64) float64 {
		if right <= 1/float64(len(b.sites)) {
			return 0
		}
		return max(entropy-stat.Entropy([]float64{right, 1 - right})/math.Ln2-(1-right)*math.Log2(float64(len(b.sites)-1)), 0)
	}
	l := Leakage{SiteBits: result.Exact(entropy)}
	l.Bits = result.Estimate{Value: proven(accuracy.Value), Low: proven(accuracy.Low), High: proven(accuracy.High), N: accuracy.N}

	var bits, queries []float64
	asked := 0
	for _, n := range t.Neighbors {
		if n.Queries > 0 {
			bits, queries, asked = append(bits, n.Bits), append(queries, float64(n.Queries)), asked+n.Queries
		}
	}
	if len(queries) < 2 || b.tooFew(asked) {
		l.Bits.High = entropy
		return l
	}
	e := result.Ratio(b.Seed, bits, queries)
	l.Estimated = true
	l.Bits.Value, l.Bits.Low = min(max(e.Value, l.Bits.Value), entropy), min(max(e.Low, l.Bits.Low), entropy)
	l.Bits.High = min(max(e.High, l.Bits.High), entropy)
	return l
}
