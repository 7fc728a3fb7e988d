package defense

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/telltale-privacy/telltale/trace"
)

func TestAHistogramGivesOutEachTokenOnce(t *testing.T) {
	h, rng := newHistogram(0.06, 0.01, 20), rand.New(rand.NewPCG(1, 1))
	var timeouts []float64
	infinite := 0
	for h.total > 0 {
		if timeout, finite := h.take(rng); finite {
			timeouts = append(timeouts, timeout)
		} else {
			infinite++
		}
	}
	slices.Sort(timeouts)
	// Of N(60, 10) ms, 1.8% are below the edge at 39 ms and 3.5% above the one at 78 ms.
	low, high := stat.CDF(10.0/256, stat.Empirical, timeouts, nil), 1-stat.CDF(10.0/128, stat.Empirical, timeouts, nil)
	if len(timeouts) != 10_000 || infinite != 500 || math.Abs(low-0.018) > 0.001 || math.Abs(high-0.035) > 0.001 {
		t.Errorf("%d timeouts and %d infinities, %.3f below and %.3f above", len(timeouts), infinite, low, high)
	}
}

func TestWTFPadFillsGapsAndLeavesBurstsAlone(t *testing.T) {
	d, rng := mustParse(t, "wtf-pad"), rand.New(rand.NewPCG(1, 1))
	spaced := func(gap time.Duration) (cells []cell) {
		for i := range 100 {
			cells = append(cells, cell{at: time.Duration(i) * gap, direction: trace.Incoming})
		}
		return cells
	}
	dense := d.Defend(withCells(trace.Trace{}, spaced(time.Microsecond)), rng)
	sparse := d.Defend(withCells(trace.Trace{}, spaced(time.Second)), rng)
	if dense.Len() > 105 || sparse.Len() < 400 || len(timesOf(sparse, trace.Outgoing)) > 0 {
		t.Errorf("100 cells became %d in a burst and %d with gaps; a client that sends nothing must stay idle", dense.Len(), sparse.Len())
	}
}
