package benchmark

import (
	"context"

	"github.com/telltale-privacy/telltale/internal/pseudonym"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/internal/attack"
)

// OpenWorld holds the rates of an attack that may also say "no monitored site", by its own rule.
// Without unmonitored visits, only Recall is defined.
type OpenWorld struct {
	// Recall, or the true positive rate, is the share of monitored visits that were given the right site.
	Recall result.Estimate
	// FalsePositiveRate is the share of unmonitored visits that were given any site.
	FalsePositiveRate result.Estimate
	// Precision is the share of named sites that are right, and RPrecision is that at the base rate of the options.
	Precision, RPrecision result.Estimate
	// AveragePrecision is that of "monitored or not" over all thresholds. Guessing gets MonitoredShare.
	AveragePrecision, MonitoredShare result.Estimate
	Curve                            []Threshold
}

// A Threshold gives the rates of naming the likeliest site whenever the distance is at most so much.
type Threshold struct {
	Distance                                     float64
	Recall, WrongPositiveRate, FalsePositiveRate float64
	Precision, RPrecision                        float64
}

// precision is Wang's r-precision, for so many unmonitored visits to each monitored one.
func precision(recall, namedShare, falsePositiveRate, r float64) float64 {
	return recall / (namedShare + r*falsePositiveRate)
}

func (b *bench) openWorld(t tally, sites []siteCounts) OpenWorld {
	var tests, named, namedWell []int
	place := make([]int, len(sites))
	for site, c := range sites {
		if place[site] = len(tests); c.tests > 0 {
			tests, named, namedWell = append(tests, c.tests), append(named, c.named), append(namedWell, c.namedWell)
		}
	}
	var others siteCounts
	for _, c := range t.Counts {
		if c.Site == attack.Unmonitored {
			others.add(c)
		}
	}
	o := NoScore().OpenWorld
	if o.Recall = result.Ratio(b.Seed, namedWell, tests).AsRate(t.Monitored); t.Unmonitored == 0 || b.tooFew(t.Unmonitored) {
		return o
	}
	o.MonitoredShare = result.Proportion(t.Monitored, t.Monitored+t.Unmonitored)
	alarms := result.Exact(float64(others.named) / float64(others.tests)).AsRate(t.Unmonitored)
	// The interval takes both sources of error at their worst: the choice of sites, and that of unmonitored visits.
	precisionAt := func(r float64) result.Estimate {
		claims := (sum(named) + others.named) * (t.Monitored + t.Unmonitored) / (sum(tests) + others.tests)
		if b.tooFew(claims) {
			return result.Undefined()
		}
		e := result.Bootstrap(b.Seed, len(tests), func(weights []int) []float64 {
			all := weigh(weights, tests)
			at := func(rate float64) float64 {
				return precision(weigh(weights, namedWell)/all, weigh(weights, named)/all, rate, r)
			}
			return []float64{at(alarms.Value), at(alarms.High), at(alarms.Low)}
		})
		return result.Estimate{Value: e[0].Value, Low: e[1].Low, High: e[2].High}.AsRate(claims)
	}
	o.Precision, o.RPrecision = precisionAt(float64(t.Unmonitored)/float64(t.Monitored)), precisionAt(b.Ratio)
	o.FalsePositiveRate, o.Curve = alarms, b.curve(t, sum(tests), others.tests)
	o.AveragePrecision = result.Bootstrap(b.Seed, len(tests), func(weights []int) []float64 {
		scale := float64(sum(tests)) / weigh(weights, tests)
		return []float64{averagePrecision(t.Counts, func(site int) float64 { return scale * float64(weights[place[site]]) })}
	})[0].AsRate(t.Monitored + t.Unmonitored)
	return o
}

// bestThreshold returns the distance up to which naming the site has the best F1 on the training set.
// It serves an attack that has no rule of its own for "no monitored site".
func bestThreshold(ctx context.Context, c attack.Classifier, set attack.TrainingSet) (float64, error) {
	guesses, err := c.Guess(ctx, set.Samples)
	if err != nil {
		return 0, err
	}
	counts, monitored := countGuesses(set.Sites, guesses).Counts, 0
	for _, site := range set.Sites {
		monitored += oneIf(site != attack.Unmonitored)
	}
	threshold, best, right, named := float64(farthest), 0.0, 0, 0
	for i, c := range counts {
		right, named = right+c.N*oneIf(c.Right), named+c.N
		if f1 := 2 * float64(right) / float64(named+monitored); f1 > best && endsStep(counts, i) {
			threshold, best = (c.Distance+counts[min(i+1, len(counts)-1)].Distance)/2, f1
		}
	}
	return threshold, nil
}

// averagePrecision takes counts by rising distance, and the weight of each monitored site.
func averagePrecision(counts []count, weight func(site int) float64) float64 {
	var total, found, before, others float64
	for i, c := range counts {
		if c.Site == attack.Unmonitored {
			others += float64(c.N)
		} else {
			found += float64(c.N) * weight(c.Site)
		}
		if found > before && endsStep(counts, i) {
			total, before = total+(found-before)*found/(found+others), found
		}
	}
	return min(total/found, 1)
}

func endsStep(counts []count, i int) bool {
	return i+1 == len(counts) || counts[i+1].Distance != counts[i].Distance
}

// curve has a point for each fiftieth of the way, and more where false positives are few.
func (b *bench) curve(t tally, monitored, unmonitored int) (curve []Threshold) {
	smallestStep := 1
	if b.Private {
		smallestStep = pseudonym.MinAggregate * ((monitored + unmonitored) / (t.Monitored + t.Unmonitored))
	}
	var right, wrong, alarms, passed, atLast int
	var last Threshold
	for i, c := range t.Counts {
		switch passed += c.N; {
		case c.Distance == farthest:
		case c.Site == attack.Unmonitored:
			alarms += c.N
		case c.Right:
			right += c.N
		default:
			wrong += c.N
		}
		if !endsStep(t.Counts, i) || right+wrong+alarms == 0 {
			continue
		}
		p := Threshold{
			Distance: c.Distance, Recall: float64(right) / float64(monitored), WrongPositiveRate: float64(wrong) / float64(monitored),
			FalsePositiveRate: float64(alarms) / float64(unmonitored), Precision: float64(right) / float64(right+wrong+alarms),
		}
		p.RPrecision = precision(p.Recall, p.Recall+p.WrongPositiveRate, p.FalsePositiveRate, b.Ratio)
		moved := p.Recall-last.Recall+p.FalsePositiveRate-last.FalsePositiveRate >= 0.02 || p.FalsePositiveRate > 1.5*last.FalsePositiveRate
		if rest := monitored + unmonitored - passed; rest == 0 || moved && min(passed-atLast, rest) >= smallestStep {
			curve, last, atLast = append(curve, p), p, passed
		}
	}
	return curve
}
