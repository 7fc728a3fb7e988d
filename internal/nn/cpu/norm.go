package cpu

import (
	"math"

	"github.com/telltale-privacy/telltale/internal/nn"
)

// A norm is a stage's batch normalization.
//
// In a batch, a row of the all-zero input stands for that row of every input that borrows it.
// So it counts that many times in the statistics, and in their gradient.
type norm struct {
	borrowers          []int     // for each position
	means, reciprocals []float64 // for each channel; the latter are those of the deviations

	// For each value of a row. Forward, it is offset + factor × raw. The gradient of raw is drift + factor × gradient + slope × raw.
	offsets, factors, drifts, slopes []float32
}

// measure sums the live rows of a part, and their squares.
func (w *worker) measure(s *stage, p *part) {
	clear(resize(&p.sums, 2*s.width))
	s.eachRun(max(p.from, 1), p.to, s.cached(), func(r run) {
		w.sum(p.sums[:s.width], p.sums[s.width:], r.of(s, s.values), r.of(s, s.values))
	})
}

// totals holds two sums for each channel.
type totals [2][]float64

func (s *stage) total(parts []part) totals {
	t := totals{make([]float64, s.Out), make([]float64, s.Out)}
	for i := range parts {
		t.add(parts[i].sums, 1)
	}
	return t
}

// add adds the sums of a part, in which each channel comes once for each height.
func (t totals) add(sums []float32, weight float64) {
	for i, total := range t {
		for own := sums[i*len(sums)/2:][:len(sums)/2]; len(own) > 0; own = own[len(total):] {
			for c := range total {
				total[c] += weight * float64(own[c])
			}
		}
	}
}

// count returns how many values of a batch each channel has.
func (s *stage) count() float64 {
	return float64((s.inputs() - 1) * s.Output.Length * s.Output.Height)
}

func (s *stage) countBorrowers() {
	changes := resize(&s.norm.borrowers, s.Output.Length+1)
	clear(changes)
	for _, r := range s.live[s.first[1]:] {
		changes[r.From]--
		changes[r.To]++
	}
	borrowers := s.inputs() - 1
	for i, change := range changes {
		borrowers += change
		changes[i] = borrowers
	}
}

// eachBorrowed visits the all-zero input in runs whose rows have the same number of borrowers.
func (s *stage) eachBorrowed(visit func(r run, borrowers float32)) {
	borrowers := s.norm.borrowers[:s.Output.Length]
	for from, to := 0, 1; from < len(borrowers); to++ {
		if to == len(borrowers) || borrowers[to] != borrowers[from] || to-from == s.cached() {
			visit(run{0, from, to - from, from * s.width}, float32(borrowers[from]))
			from = to
		}
	}
}

// normalize sets a stage's offsets and factors: from its own statistics in training, and otherwise from the running ones.
func (w *worker) normalize(s *stage, parts []part) {
	n := &s.norm
	means, variances := resize(&n.means, s.Out), resize(&n.reciprocals, s.Out)
	if s.tape.training {
		w.batchStatistics(s, parts, means, variances)
	} else {
		for c := range s.Out {
			if means[c], variances[c] = 0, 1; w.state.Statistics != nil {
				means[c], variances[c] = float64(w.state.Statistics[s.Moments+c]), float64(w.state.Statistics[s.Moments+s.Out+c])
			}
		}
	}
	for c, variance := range variances {
		n.reciprocals[c] = 1 / math.Sqrt(variance+nn.NormEpsilon)
	}
	scales, biases := s.Scales(w.state.Params), s.Biases(w.state.Params)
	resize(&n.offsets, s.width)
	for i := range resize(&n.factors, s.width) {
		c := i % s.Out
		factor := float64(scales[c]) * n.reciprocals[c]
		n.factors[i], n.offsets[i] = float32(factor), biases[c]-float32(factor*means[c])
	}
}

// batchStatistics works out those of a batch, and moves the running ones toward them.
func (w *worker) batchStatistics(s *stage, parts []part, means, variances []float64) {
	t, sums, count := s.total(parts), resize(&w.outputs, 2*s.width), s.count()
	s.countBorrowers()
	s.eachBorrowed(func(r run, borrowers float32) {
		clear(sums)
		w.sum(sums[:s.width], sums[s.width:], r.of(s, s.values), r.of(s, s.values))
		t.add(sums, float64(borrowers))
	})
	// The first batches get a plain mean, so that a short training needs no arbitrary start.
	running, share := resize(&w.state.Statistics, w.network.StatisticCount)[s.Moments:], max(nn.NormMomentum, 1/float32(w.batches))
	for c := range s.Out {
		means[c] = t[0][c] / count
		variances[c] = max(t[1][c]/count-means[c]*means[c], 0)
		running[c] += share * (float32(means[c]) - running[c])
		running[s.Out+c] += share * (float32(variances[c]*count/max(count-1, 1)) - running[s.Out+c])
	}
}

// normalizeBack sets the gradient of a layer's biases and scales, and readies rawGradient.
func (w *worker) normalizeBack(s *stage, parts []part) {
	t, n := s.total(parts), &s.norm
	for c, total := range t[0] {
		s.Biases(w.gradient)[c] = float32(total)
	}
	if !s.Norm {
		return
	}
	resize(&n.drifts, s.width)
	for i := range resize(&n.slopes, s.width) {
		c := i % s.Out
		ofScale, share := (t[1][c]-n.means[c]*t[0][c])*n.reciprocals[c], float64(n.factors[i])/s.count()
		slope := -share * ofScale * n.reciprocals[c]
		s.Scales(w.gradient)[c], n.slopes[i], n.drifts[i] = float32(ofScale), float32(slope), float32(-share*t[0][c]-slope*n.means[c])
	}
	drifts, slopes := resize(&w.outputs, s.width), resize(&w.blended, s.width)
	s.eachBorrowed(func(r run, borrowers float32) {
		for i := range drifts {
			drifts[i], slopes[i] = borrowers*n.drifts[i], borrowers*n.slopes[i]
		}
		w.blend(r.of(s, s.gradient), r.of(s, s.gradient), r.of(s, s.values), drifts, n.factors, slopes)
	})
}
