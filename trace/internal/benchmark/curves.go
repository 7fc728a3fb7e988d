package benchmark

import (
	"context"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
)

// Curves show how accuracy grows with what the attacker has. To cost little, they come from the monitored visits of
// the first fold, and from the first attack that can do without training a network. They are empty if none can.
type Curves struct {
	Attacker Attacker
	ByVisits []Point
	// BySeconds is for an attack that sees only the start of each load, and has Shots visits to each site.
	BySeconds []Point
	Shots     int
}

// A Point is the accuracy with so many visits to each site, or so many seconds of each.
type Point struct {
	X        float64
	Accuracy result.Estimate
}

const (
	curveShots  = 20
	mostCutoffs = 4
	curveEffort = forestEffort / 4
)

// planCurves returns the curves with nothing measured yet.
func (b *bench) planCurves() (c Curves) {
	first := slices.IndexFunc(b.Attackers, func(a Attacker) bool { return !a.Network && a.Command == nil })
	if first < 0 {
		return c
	}
	c.Attacker, c.Shots = b.Attackers[first], min(curveShots, b.conditions.PerSite)
	for _, shots := range []int{1, 2, 5, 10, 20, 50, 100, 200} {
		if 3*shots <= 2*b.conditions.PerSite { // with nearly all, it is the benchmark itself
			c.ByVisits = append(c.ByVisits, Point{X: float64(shots)})
		}
	}
	if b.conditions.Untimed || b.Vectors != nil {
		return c
	}
	var durations []time.Duration
	for _, i := range b.monitored(b.main[0].train) {
		durations = append(durations, b.visits[i].Duration())
	}
	slices.Sort(durations)
	for _, seconds := range []float64{0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100} {
		if len(durations) > 0 && seconds < durations[len(durations)/2].Seconds() {
			c.BySeconds = append(c.BySeconds, Point{X: seconds})
		}
	}
	c.BySeconds = c.BySeconds[max(len(c.BySeconds)-mostCutoffs, 0):]
	return c
}

func (c Curves) effort() int { return (len(c.ByVisits) + len(c.BySeconds)) * curveEffort }

func (b *bench) measureCurves(ctx context.Context, c Curves) (Curves, error) {
	train, test := b.monitored(b.main[0].train), b.monitored(b.main[0].test)
	measure := func(v variant, points []Point, shots func(Point) int) error {
		var splits []split
		for _, p := range points {
			splits = append(splits, split{b.limitShots(train, shots(p)), test})
		}
		if splits == nil {
			return nil
		}
		s, err := b.datasetFor(v, splits)
		if err != nil {
			return err
		}
		defer s.close()
		s.config.NoNetworks, s.noLeakage = true, true
		tallies, err := b.crossValidate(ctx, s, c.Attacker, splits, curveEffort)
		for i := range tallies {
			points[i].Accuracy = b.score(c.Attacker, LeadIn{}, tallies[i:i+1]).Accuracy
		}
		return err
	}
	if err := measure(b.undefended(), c.ByVisits, func(p Point) int { return int(p.X) }); err != nil {
		return c, err
	}
	for i, p := range c.BySeconds {
		cut := variant{copies: func(v labeledVisit) []trace.Trace {
			return []trace.Trace{v.Cut(time.Duration(p.X * float64(time.Second)))}
		}}
		if err := measure(cut, c.BySeconds[i:i+1], func(Point) int { return c.Shots }); err != nil {
			return c, err
		}
	}
	return c, nil
}
