package fingerprint

import (
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/result"
)

// scores are the rates of a tally, with their intervals.
type scores struct {
	accuracy, baseline, monitoredShare result.Estimate
	precision, recall, f1              result.Estimate
	falseAlarmRate                     result.Estimate
	averagePrecision, bestF1           result.Estimate
	precisionAt                        []result.Estimate // for each base rate that was asked for
	withheld                           bool              // some of them, to hide single circuits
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

func (y *tally) scores(seed uint64, baseRates ...float64) scores {
	s := y.sample()
	estimates := result.Bootstrap(seed, len(s.groups), func(draws []int) []float64 {
		weights := s.weigh(draws)
		var o outcomes
		for i, g := range s.groups {
			o = o.plus(weights[i], g.outcomes)
		}
		averagePrecision, bestF1 := s.overThresholds(weights, o)
		values := []float64{
			o.accuracy(), o.baseline(), o.monitored() / o.traces(), o.precision(), o.recall(), o.f1(),
			o.falseAlarmRate(), averagePrecision, bestF1,
		}
		for _, rate := range baseRates {
			values = append(values, o.precisionAt(rate))
		}
		return values
	})
	next := func(trials float64) result.Estimate {
		e := estimates[0]
		estimates = estimates[1:]
		return e.AsRate(int(trials))
	}
	o := y.total
	scores := scores{
		accuracy: next(o.traces()), baseline: next(o.traces()), monitoredShare: next(o.traces()),
		precision: next(o.named()), recall: next(o.monitored()), f1: next(o.monitored()),
		falseAlarmRate: next(o.unmonitored()), averagePrecision: next(o.traces()), bestF1: next(o.monitored()),
	}
	// A sample with few false alarms, or none, hides a rate that would swamp a rare site.
	worst := o
	worst.falseAlarms, worst.dismissed = scores.falseAlarmRate.High, 1-scores.falseAlarmRate.High
	for _, rate := range baseRates {
		e := next(o.named())
		e.Low = min(e.Low, worst.precisionAt(rate))
		scores.precisionAt = append(scores.precisionAt, e)
	}
	y.withhold(&scores)
	return scores
}

// withhold undefines the rates that would rest on a few of other people's circuits.
func (y *tally) withhold(s *scores) {
	o := y.total
	fewMonitored := y.tooFew(o.monitored())
	fewOfAKind, fewNamed := fewMonitored || y.tooFew(o.unmonitored()), fewMonitored || y.tooFew(o.named())
	undefine := func(few bool, e *result.Estimate) {
		if few {
			*e, s.withheld = result.Undefined(), true
		}
	}
	undefine(fewMonitored, &s.recall)
	undefine(fewMonitored, &s.f1)
	undefine(fewMonitored, &s.bestF1)
	undefine(fewNamed, &s.precision)
	undefine(fewOfAKind, &s.falseAlarmRate) // with accuracy, it would give recall away
	undefine(fewOfAKind, &s.averagePrecision)
	for i := range s.precisionAt {
		undefine(fewOfAKind || fewNamed, &s.precisionAt[i])
	}
}

// precisionRecall returns the curve of "monitored or not", in steps of minAggregate traces or more.
// It is empty unless there are enough traces of both kinds.
func (y *tally) precisionRecall(label string) result.Series {
	curve := result.Series{Label: label}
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
			curve.X = append(curve.X, monitored/total.monitored())
			curve.Y = append(curve.Y, monitored/claimed.all)
			last, lastMonitored = claimed, monitored
		}
	})
	return curve
}
