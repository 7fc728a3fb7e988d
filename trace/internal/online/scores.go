package online

import (
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/result"
)

// BaseRates are those at which precision is given. They run from about the median site of real exit traffic up to an even world.
var BaseRates = []float64{0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5}

// Scores are how one attacker did. Precision, recall and F1 are the paper's generalized ones.
type Scores struct {
	Monitored, Unmonitored, Named int // traces
	Sites                         int // monitored ones that were visited
	SetSize                       int // of a subset

	Accuracy, Precision, Recall, F1 result.Estimate
	FalseAlarmRate                  result.Estimate
	AveragePrecision, BestF1        result.Estimate
	PrecisionAt                     []result.Estimate // for each of BaseRates, and then for Config.BaseRate
	// Members holds the share of monitored visits whose likeliest site is their own, for an ensemble and then for each member.
	Members  []result.Estimate
	Withheld bool // some of the rates, to hide single circuits

	// Baseline is the accuracy of always saying "unmonitored", or in a closed world the same as BlindRecall.
	Baseline       result.Estimate
	BlindRecall    result.Estimate // of always naming the most visited site
	MonitoredShare result.Estimate

	Threshold       float64 // the latest
	PrecisionRecall Curve   // of "monitored or not"
	Timeline, Early Timeline
}

// Closed reports whether every trace was of a monitored site.
func (s Scores) Closed() bool { return s.Monitored > 0 && s.Unmonitored == 0 }

// BlindF1 returns the F1 of always naming the most visited site, and the precision of that.
func (s Scores) BlindF1() (f1, precision float64) {
	precision = s.BlindRecall.Value * s.MonitoredShare.Value
	return claims{1, precision}.f1(s.MonitoredShare.Value), precision
}

// A Curve is the points of a line.
type Curve struct{ X, Y []float64 }

func (c *Curve) add(x, y float64) {
	if !math.IsNaN(y) {
		c.X, c.Y = append(c.X, x), append(c.Y, y)
	}
}

// A sample is a tally laid out for resampling: its groups that have traces, and their bins that do.
type sample struct {
	groups    []*group // the monitored ones first
	monitored int      // how many those are
	cells     []cell   // by rising distance
}

type cell struct {
	bin, group int32
	binCounts
}

func (y *tally) sample() sample {
	var s sample
	for number, g := range y.groups {
		if g != nil {
			s.groups = append(s.groups, g)
			if number < siteGroups {
				s.monitored++
			}
		}
	}
	for bin := range int32(bins + 1) {
		for i, g := range s.groups {
			if counts := g.distances[bin]; counts.all > 0 {
				s.cells = append(s.cells, cell{bin, int32(i), counts})
			}
		}
	}
	return s
}

// weigh turns a draw of groups into weights. It keeps the monitored and the unmonitored groups
// at their own total, since how many there are of each is a setting and not a matter of chance.
func (s sample) weigh(draws []int) []float64 {
	weights := make([]float64, 0, len(draws))
	for _, stratum := range [][]int{draws[:s.monitored], draws[s.monitored:]} {
		drawn := 0
		for _, n := range stratum {
			drawn += n
		}
		for _, n := range stratum {
			weights = append(weights, float64(n*len(stratum))/float64(drawn))
		}
	}
	return weights
}

// sweep raises the threshold from bin to bin. At each, it calls step with the claims so far,
// and with how many of those are visits to a monitored site.
func (s sample) sweep(weights []float64, step func(bin int, claimed claims, monitored float64)) {
	var claimed claims
	var monitored float64
	for i, c := range s.cells {
		w := weights[c.group]
		claimed = claimed.plus(claims{w * float64(c.all), w * float64(c.right)})
		if int(c.group) < s.monitored {
			monitored += w * float64(c.all)
		}
		if claimed.all > 0 && (i+1 == len(s.cells) || s.cells[i+1].bin != c.bin) {
			step(int(c.bin), claimed, monitored)
		}
	}
}

// overThresholds returns the average precision of "monitored or not", and the best generalized F1.
func (s sample) overThresholds(weights []float64, total outcomes) (averagePrecision, bestF1 float64) {
	if !(total.monitored() > 0) {
		return math.NaN(), math.NaN()
	}
	var found float64
	s.sweep(weights, func(bin int, claimed claims, monitored float64) {
		averagePrecision += (monitored - found) * monitored / claimed.all
		found = monitored
		if bin != noSiteBin {
			bestF1 = max(bestF1, claimed.f1(total.monitored()))
		}
	})
	if total.unmonitored() == 0 {
		return math.NaN(), bestF1
	}
	return min(averagePrecision/total.monitored(), 1), bestF1
}

// statistics returns the rates for one draw of the groups, in the order in which scores takes them.
func (s sample) statistics(draws []int, members int, baseRates []float64) []float64 {
	weights, found := s.weigh(draws), make([]float64, members)
	var o outcomes
	for i, g := range s.groups {
		o = o.plus(weights[i], g.outcomes)
		for member := range found {
			found[member] += weights[i] * g.members[member]
		}
	}
	averagePrecision, bestF1 := s.overThresholds(weights, o)
	values := []float64{
		o.accuracy(), o.baseline(), o.monitored() / o.traces(), o.precision(), o.recall(), o.f1(),
		o.falseAlarmRate(), averagePrecision, bestF1,
	}
	for _, right := range found {
		values = append(values, right/o.monitored())
	}
	for _, rate := range baseRates {
		values = append(values, o.precisionAt(rate))
	}
	return values
}

func (y *tally) scores(seed uint64, baseRates []float64) Scores {
	sample, members := y.sample(), y.members+min(y.members, 1)
	estimates := result.Bootstrap(seed, len(sample.groups), func(draws []int) []float64 {
		return sample.statistics(draws, members, baseRates)
	})
	next := func(trials float64) result.Estimate {
		e := estimates[0]
		estimates = estimates[1:]
		return e.AsRate(int(trials))
	}
	o := y.total
	s := Scores{
		Monitored: int(o.monitored()), Unmonitored: int(o.unmonitored()), Named: int(o.named()),
		Accuracy: next(o.traces()), Baseline: next(o.traces()), MonitoredShare: next(o.traces()),
		Precision: next(o.named()), Recall: next(o.monitored()), F1: next(o.monitored()),
		FalseAlarmRate: next(o.unmonitored()), AveragePrecision: next(o.traces()), BestF1: next(o.monitored()),
	}
	for range members {
		s.Members = append(s.Members, next(o.monitored()))
	}
	// A sample with few false alarms, or none, hides a rate that would swamp a rare site.
	worst := o
	worst.falseAlarms, worst.dismissed = s.FalseAlarmRate.High, 1-s.FalseAlarmRate.High
	for _, rate := range baseRates {
		e := next(o.named())
		e.Low = min(e.Low, worst.precisionAt(rate))
		s.PrecisionAt = append(s.PrecisionAt, e)
	}
	mostVisits := 0
	for _, t := range y.sites {
		s.Sites, mostVisits = s.Sites+min(t.traces, 1), max(mostVisits, t.traces)
	}
	s.BlindRecall = result.Proportion(mostVisits, s.Monitored)
	if y.withhold(&s); s.Closed() {
		s.Baseline = s.BlindRecall
	}
	return s
}

// withhold undefines the rates that would rest on a few of other people's circuits.
func (y *tally) withhold(s *Scores) {
	o := y.total
	fewMonitored := y.tooFew(o.monitored())
	fewOfAKind, fewNamed := fewMonitored || y.tooFew(o.unmonitored()), fewMonitored || y.tooFew(o.named())
	undefine := func(few bool, estimates ...*result.Estimate) {
		for _, e := range estimates {
			if few {
				*e, s.Withheld = result.Undefined(), true
			}
		}
	}
	undefine(fewMonitored, &s.Recall, &s.BlindRecall, &s.F1, &s.BestF1)
	undefine(fewNamed, &s.Precision)
	undefine(fewOfAKind, &s.FalseAlarmRate, &s.AveragePrecision) // with accuracy, the first would give recall away
	for i := range s.PrecisionAt {
		undefine(fewOfAKind || fewNamed, &s.PrecisionAt[i])
	}
	for i := range s.Members {
		undefine(fewMonitored, &s.Members[i])
	}
}

// precisionRecall returns the curve of "monitored or not", in steps of minAggregate traces or more.
// It is empty unless there are enough traces of both kinds.
func (y *tally) precisionRecall() (curve Curve) {
	total := y.total
	if total.monitored() == 0 || total.unmonitored() == 0 || y.tooFew(total.monitored()) || y.tooFew(total.unmonitored()) {
		return curve
	}
	s := y.sample()
	var last claims
	var lastMonitored float64
	s.sweep(slices.Repeat([]float64{1}, len(s.groups)), func(_ int, claimed claims, monitored float64) {
		step, rest := claimed.all-last.all, total.traces()-claimed.all
		moved := (monitored-lastMonitored)/total.monitored() + step/claimed.all/10
		if rest == 0 || step >= minAggregate && rest >= minAggregate && moved >= 2.0/curvePoints {
			curve.add(monitored/total.monitored(), monitored/claimed.all)
			last, lastMonitored = claimed, monitored
		}
	})
	return curve
}
