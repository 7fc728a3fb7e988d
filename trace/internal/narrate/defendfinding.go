package narrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/defense"
	"github.com/telltale-privacy/telltale/trace/internal/benchmark"
)

const (
	mostDefensesNamed = 3     // in a sentence; the table has them all
	negligibleCost    = 0.005 // it rounds to 0%
)

// defendFinding leads with the defense that the metrics describe, and goes on to the safest of the others.
func defendFinding(r *result.Result, c *benchmark.Comparison, d benchmark.Defended) {
	s, price := benchmark.Strongest(d.Scores), fmt.Sprintf("costs %s (%s)", priceOf(d.Cost), costModel(d))
	if !s.Accuracy.Defined() {
		r.Finding = fmt.Sprintf("Inconclusive: the defense %s %s, and these traces cannot show what that buys.", d.Name, price)
		r.Advice = "Give several visits to each of several sites, other than those that the model was trained on."
		r.Inconclusive = "there are too few traces to attack"
		return
	}
	grade := riskOf(s.Accuracy, s.Chance.Value)
	opening := string(grade)
	if doubt(r, c, d, grade); r.Inconclusive != "" {
		opening = "Inconclusive"
	} else {
		adviseOnDefenses(r, c, d, grade)
	}
	sentences := []string{fmt.Sprintf("%s with %s: trained on %s, the attack %s names the right site for %s other visits, "+
		"against %s with no defense. Guessing gets %s. The defense %s.", opening, d.Name, trainingSize(c.Conditions), s.Name,
		ofHundred(s.Accuracy.Value), percent(c.Before.Accuracy().Value), percent(s.Chance.Value), price)}
	if c.Choice != nil {
		sentences = append(sentences, choiceSentence(r, c))
	} else {
		others := slices.SortedStableFunc(slices.Values(c.After[1:]), byStrongestAttack)
		for _, other := range others[:min(len(others), mostDefensesNamed)] {
			price := priceOf(other.Cost)
			if costModel(other) != costModel(d) {
				price += " (" + costModel(other) + ")"
			}
			sentences = append(sentences, fmt.Sprintf("With %s it is %s, for %s.", other.Name, ofHundred(other.Accuracy().Value), price))
		}
	}
	r.Finding = strings.Join(sentences, " ") + caveat(s.Accuracy.N)

	// The finding stands, but a limit on the metrics would hold the defense to the weaker attack.
	if first := d.Scores[0]; s.Minus(first, c.Seed).Low > 0 && r.Inconclusive == "" {
		r.Inconclusive = fmt.Sprintf("the metrics describe the first attack, %s, and %s is stronger against %s; name that one first",
			first.Name, s.Name, d.Name)
	}
}

// doubt marks r as inconclusive, with advice, if a low accuracy would be no sign of protection.
func doubt(r *result.Result, c *benchmark.Comparison, d benchmark.Defended, grade risk) {
	before := benchmark.Strongest(c.Before.Scores)
	switch _, moderate := riskSteps(before.Chance.Value); {
	case r.Inconclusive != "":
		r.Advice = "Give traces that the model was not trained on."
	case !(before.Accuracy.Low > before.Chance.Value):
		r.Inconclusive = "the attack fails even with no defense"
		r.Advice = "The attack fails even with no defense, so it cannot judge one. Try more visits to each site."
		adviseOfOtherAttacks(r, c.Conditions)
	case !slices.ContainsFunc(d.Scores, func(s benchmark.Score) bool { return !s.Fixed }):
		r.Inconclusive = "the attack did not adapt to the defense"
		r.Advice = "This attack compares visits by a model that has not adapted to the defense, which flatters the defense."
		hint.Advise(r, hint.AdaptiveAttack{})
	case d.Untimed:
		r.Inconclusive = "the attack saw only the directions of cells, and no times"
		r.Advice = "The attack saw only the directions of cells, which flatters a defense. Let it see their times."
	case grade == unclearRisk, grade == noRiskShown && d.Accuracy().Value >= moderate:
		r.Inconclusive = "there are too few traces to tell protection from luck"
		r.Advice = "These traces are too few to tell protection from luck. Try more sites, and more visits to each."
	}
}

func choiceSentence(r *result.Result, c *benchmark.Comparison) string {
	choice := c.Choice
	budget := fmt.Sprintf("%.4g%% more data and %.4g%% more time", 100*choice.Data, 100*choice.Time)
	if choice.Chosen < 0 {
		r.Inconclusive = cmp.Or(r.Inconclusive, "no defense is known to be within the budget")
		r.Advice = "Try cheaper settings, or a larger budget."
		return "No defense here is known to cost at most " + budget + "."
	}
	sentence := fmt.Sprintf("Of the %d defenses that cost at most %s, it protected best on", choice.Affordable, budget)
	if choice.Affordable == 1 {
		sentence = "It is the only one that costs at most " + budget + " on"
	}
	if !choice.Allows(choice.HeldOut.Cost) {
		r.Warnf("%s is within the budget on the folds that chose it, but not on the others", choice.HeldOut.Name)
	}
	return fmt.Sprintf("%s the first %s; its figures come from the other %d, which played no part in the choice.",
		sentence, prose.Count(choice.Choosing, "fold"), c.TestedFolds-choice.Choosing)
}

func byStrongestAttack(a, b benchmark.Defended) int {
	return cmp.Compare(a.Accuracy().Value, b.Accuracy().Value)
}

func priceOf(cost defense.Overhead) string {
	data := fmt.Sprintf("%.0f%% more data", 100*cost.Data.Value)
	switch {
	case !cost.Data.Defined():
		return "an unknown amount of data and time"
	case cost.Data.Value < negligibleCost:
		data = "no more data"
	}
	switch {
	case !cost.Time.Defined():
		return data + " and an unknown delay"
	case cost.Time.Value < negligibleCost:
		return data + " and no delay"
	}
	return fmt.Sprintf("%s and %.0f%% more time", data, 100*cost.Time.Value)
}

func adviseOnDefenses(r *result.Result, c *benchmark.Comparison, d benchmark.Defended, grade risk) {
	var advice []string
	subject := c.After[0]
	if c.Choice != nil && c.Choice.Chosen >= 0 {
		subject = c.After[c.Choice.Chosen]
	}
	gain := func(from, to benchmark.Defended) result.Estimate {
		return benchmark.Strongest(from.Scores).Minus(benchmark.Strongest(to.Scores), c.Seed)
	}
	switch {
	case !(gain(c.Before, subject).Low > 0):
		advice = append(advice, "What "+d.Name+" gains is within the margin of error, so nothing here justifies its cost. Try stronger settings.")
	case grade == highRisk:
		advice = append(advice, "Do not rely on "+d.Name+": most visits are still recognized. Try stronger settings.")
	case grade == moderateRisk:
		advice = append(advice, "Take "+d.Name+" as an obstacle only: many visits are still recognized.")
	default:
		advice = append(advice, "Against "+d.Name+", the observer does little better than guessing. Try cheaper settings.")
	}
	if ranked := slices.SortedStableFunc(slices.Values(c.After), byStrongestAttack); len(ranked) > 1 && c.Choice == nil {
		verdict := ranked[0].Name + " protects most"
		if !(gain(ranked[1], ranked[0]).Low > 0) {
			verdict += ", but its lead over " + ranked[1].Name + " is within the margin of error"
		}
		advice = append(advice, fmt.Sprintf("Of the %d defenses, %s.", len(ranked), verdict))
	}
	for _, worse := range c.After {
		better := slices.IndexFunc(c.After, func(other benchmark.Defended) bool { return other.Name == worse.BeatenBy })
		if better >= 0 && len(advice) < 2+mostDefensesNamed && gain(worse, c.After[better]).Low > 0 {
			advice = append(advice, fmt.Sprintf("Prefer %s to %s: it protects better and costs no more.", worse.BeatenBy, worse.Name))
		}
	}
	if r.Advice = strings.Join(advice, " "); grade != highRisk {
		adviseOfOtherAttacks(r, c.Conditions)
	}
	if d.Defense != nil && d.Cost.Link == nil {
		hint.Advise(r, hint.LinkModel{})
	}
}
