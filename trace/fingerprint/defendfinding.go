package fingerprint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// mostNamed is how many defenses a sentence goes through. The table has them all.
const mostNamed = 3

// trialFinding leads with the defense that the metrics describe, and goes on to the safest of the others.
func trialFinding(before verdict, verdicts []verdict, sites int) string {
	first, chance := verdicts[0], before.chance().Value
	if !first.accuracy().Defined() {
		return fmt.Sprintf("The defense %s costs %s. These traces cannot show what that buys.", first.name, first.price())
	}
	finding := fmt.Sprintf("%s with %s: an observer names the right site for %s visits, against %s with no defense. "+
		"Guessing among the %d sites gets %s. The defense costs %s.",
		riskOf(first.accuracy(), chance), first.name, ofHundred(first.accuracy().Value), percent(before.accuracy().Value),
		sites, percent(chance), first.price())
	others := slices.SortedStableFunc(slices.Values(verdicts[1:]), byAccuracy)
	sentences := []string{finding}
	for _, v := range others[:min(len(others), mostNamed)] {
		sentences = append(sentences, fmt.Sprintf("With %s it is %s, for %s.", v.name, ofHundred(v.accuracy().Value), v.price()))
	}
	return strings.Join(sentences, " ") + caveat(first.accuracy().N)
}

func byAccuracy(a, b verdict) int { return cmp.Compare(a.accuracy().Value, b.accuracy().Value) }

// negligible is the difference in a cost that rounds to 0%.
const negligible = 0.005

func (v verdict) price() string {
	data := "no more data"
	if v.cost.Data.Value >= negligible {
		data = fmt.Sprintf("%.0f%% more data", 100*v.cost.Data.Value)
	}
	switch {
	case !v.cost.Time.Defined():
		return data + " and an unknown delay"
	case v.cost.Time.Value < negligible:
		return data + " and no delay"
	default:
		return fmt.Sprintf("%s and %.0f%% more time", data, 100*v.cost.Time.Value)
	}
}

// outdoes reports whether v protects better than w beyond the margin of error, and costs no more.
func (v verdict) outdoes(w verdict) bool {
	return v.accuracy().High < w.accuracy().Value &&
		v.cost.Data.Value < w.cost.Data.Value+negligible && v.cost.Time.Value < w.cost.Time.Value+negligible
}

func (t *trial) advice(before verdict, verdicts []verdict) string {
	safest, chance := slices.MinFunc(verdicts, byAccuracy), before.chance().Value
	after := safest.accuracy()
	_, moderate := riskSteps(chance)
	var advice []string
	if len(verdicts) > 1 {
		advice = append(advice, fmt.Sprintf("Of the %d defenses, %s protects most.", len(verdicts), safest.name))
	}
	switch grade := riskOf(after, chance); {
	case !after.Defined():
		return "Collect more traces of more sites, other than those that the model was trained on."
	case !(before.accuracy().Low > chance):
		return "The attack fails even with no defense, so it cannot judge one. Try more traces, or a model trained on traffic like this."
	case after.High >= before.accuracy().Value:
		return "The gain is within the margin of error, so nothing here justifies a cost. Try stronger settings, or more sites."
	case grade == unclearRisk, grade == noRiskShown && after.Value >= moderate:
		return "These traces are too few to tell protection from luck. Try more sites, and more visits to each."
	case grade == highRisk:
		advice = append(advice, "Do not rely on this defense: most visits are still recognized. Try stronger settings.")
	case grade == moderateRisk:
		advice = append(advice, "Take this defense as an obstacle only: many visits are still recognized.")
	default:
		advice = append(advice, "Against this defense, the observer does little better than guessing. Try cheaper settings.")
	}
	for _, v := range verdicts {
		better := slices.IndexFunc(verdicts, func(other verdict) bool { return other.outdoes(v) })
		if better >= 0 && len(advice) < 2+mostNamed {
			advice = append(advice, fmt.Sprintf("Prefer %s to %s: it protects better and costs no more.", verdicts[better].name, v.name))
		}
	}
	if safest.cost.Time.Value >= negligible {
		advice = append(advice, "A defense that delays cells costs more live than simulated.")
	}
	if t.NoTuning {
		return strings.Join(append(advice, "An observer who trains on the defense, as without --no-tuning, may do better."), " ")
	}
	return strings.Join(append(advice, "An observer who trains for longer, as with more --passes, may do better."), " ")
}
