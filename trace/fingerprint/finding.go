package fingerprint

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

// A risk is how bad a result is, in the words that open a finding.
type risk string

const (
	unclearRisk  risk = "Unclear risk"
	noRiskShown  risk = "No risk shown"
	lowRisk      risk = "Low risk"
	moderateRisk risk = "Moderate risk"
	highRisk     risk = "High risk"
)

// riskSteps returns the scores at which the grades begin.
func riskSteps(guessing float64) (high, moderate float64) {
	return guessing + (1-guessing)/2, guessing + (1-guessing)/10
}

// riskOf grades a score by how much of the way it goes from guessing to being always right.
func riskOf(score result.Estimate, guessing float64) risk {
	high, moderate := riskSteps(guessing)
	switch shown := score.Low > guessing; {
	case !shown && score.High < high:
		return noRiskShown
	case !shown:
		return unclearRisk
	case score.Value >= high:
		return highRisk
	case score.Value >= moderate:
		return moderateRisk
	default:
		return lowRisk
	}
}

// shown reports whether the attacker did better than guessing, beyond the margin of error.
func (grade risk) shown() bool { return grade != noRiskShown && grade != unclearRisk }

// auditRisk goes by generalized F1, since an observer who names a site for every visit has recall for free.
func auditRisk(r *result.Result) risk {
	share := value(r, "monitored_share")
	right := value(r, "baseline_recall") * share // of an observer who always names the most visited site
	grade := riskOf(estimate(r, "generalized_f1"), claims{1, right}.f1(share))
	if grade == noRiskShown && estimate(r, "generalized_precision").Low > right {
		return lowRisk // it names few visits, but those better than by chance
	}
	return grade
}

// blindGuess says how always naming the most visited site fares. Where its recall rivals that of an observer who is
// graded a risk, it adds the precision, which is then the reason for the grade.
func blindGuess(r *result.Result) string {
	recall := value(r, "baseline_recall")
	if !auditRisk(r).shown() || estimate(r, "generalized_recall").Low > recall {
		return ofHundred(recall)
	}
	return fmt.Sprintf("%s, but is right only %s times", ofHundred(recall), ofHundred(recall*value(r, "monitored_share")))
}

// finding puts the metrics of an audit in plain words.
func (s *stream) finding(r *result.Result) string {
	recall, precision := value(r, "generalized_recall"), value(r, "generalized_precision")
	sites := int(value(r, "sites"))
	switch {
	case s.scored() == 0:
		return "Nothing has been scored: " + s.stage() + "."
	case s.screen.knewNearlyAll():
		return "The model was trained on nearly all of these traces, so this audit of the other " + prose.Number(s.scored()) + " says little."
	case math.IsNaN(value(r, "accuracy")):
		return "Too few circuits were scored to say anything."
	case math.IsNaN(recall) && value(r, "monitored_share") > 0:
		return "Too few circuits went to monitored sites to say anything."
	case math.IsNaN(recall):
		return "No visit went to a monitored site, so there is nothing to recognize."
	case sites == 1 && value(r, "baseline_accuracy") == 0:
		return "All visits went to one site, so there is nothing to tell it from."
	}
	finding := fmt.Sprintf("%s: an observer who watches for %s recognizes %s visits to them. Always guessing the most visited gets %s.",
		auditRisk(r), prose.Count(sites, "site"), ofHundred(recall), blindGuess(r))
	if sites == 1 {
		finding = fmt.Sprintf("%s: an observer who watches for one site recognizes %s visits to it. Of all visits, %s go there.",
			auditRisk(r), ofHundred(recall), ofHundred(value(r, "monitored_share")))
	}
	if !math.IsNaN(precision) {
		finding += fmt.Sprintf(" When the observer names a site, it is right %s times.", ofHundred(precision))
	}
	return finding + caveat(s.scored())
}

// caveat keeps "of 100" from passing for a sample of a hundred.
func caveat(traces int) string {
	if traces >= 100 {
		return ""
	}
	return " This rests on only " + prose.Count(traces, "trace") + "."
}

// rareVisits is the base rate that the advice speaks of. It is one of plottedBaseRates.
const rareVisits = 0.01

func (s *stream) advice(r *result.Result, o outcomes, scores scores) string {
	grade, whenRare := auditRisk(r), scores.precisionAt[slices.Index(plottedBaseRates, rareVisits)]
	switch {
	case s.screen.knewNearlyAll():
		return "Give other traces, or another --model."
	case !(value(r, "baseline_recall")*value(r, "monitored_share") < 1):
		return "Collect more traces, of several sites."
	case !grade.shown():
		return noEvidence
	case o.unmonitored() == 0:
		return grade.advice() + " Every trace here is of a monitored site, which flatters the observer: " +
			"add visits to other sites for a realistic figure."
	case value(r, "monitored_share") > 2*rareVisits && value(r, "false_positive_rate") > 0 && whenRare.Defined():
		return grade.advice() + fmt.Sprintf(" If only %s visits went to these sites, the observer would be right %s times that it names one.",
			ofHundred(rareVisits), ofHundred(whenRare.Value))
	default:
		return grade.advice()
	}
}

func (grade risk) advice() string {
	const tryDefenses = ` To see what padding would buy, run "telltale traces defend".`
	switch grade {
	case highRisk:
		return "Assume that somebody who watches traffic like this can tell when it goes to these sites." + tryDefenses
	case moderateRisk, lowRisk:
		return "Do not rely on Tor alone to hide these sites: single ones can be far more exposed than the average." + tryDefenses
	default:
		return noEvidence
	}
}

const noEvidence = "These traces do not show the attacker doing better than guessing. That does not prove the sites safe: " +
	`try more traces, or a model trained on traffic like this with "telltale traces train".`

// percent rounds a rate to a whole percentage, but never to 0 or 100 if it is not exactly that.
func percent(rate float64) string {
	switch rounded := math.Round(100 * rate); {
	case rounded == 0 && rate > 0:
		return "fewer than 1"
	case rounded == 100 && rate < 1:
		return "over 99"
	default:
		return strconv.Itoa(int(rounded))
	}
}

func ofHundred(rate float64) string { return percent(rate) + " of 100" }
