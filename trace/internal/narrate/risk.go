package narrate

import (
	"github.com/telltale-privacy/telltale/internal/hint"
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

// fewestTests is how many it takes to say that no risk shows.
const fewestTests = 10

// riskOf grades a score by how much of the way it goes from guessing to being always right.
func riskOf(score result.Estimate, guessing float64) risk {
	high, moderate := riskSteps(guessing)
	switch shown := score.Low > guessing; {
	case !shown && score.High < high && score.N >= fewestTests:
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

// advise gives r the advice that goes with the grade, and marks an unclear one as inconclusive.
func (grade risk) advise(r *result.Result) {
	switch grade {
	case highRisk:
		r.Advice = "Assume that somebody who watches traffic like this can tell when it goes to these sites."
	case moderateRisk, lowRisk:
		r.Advice = "Do not rely on encryption or Tor alone to hide these sites: single ones can be far more exposed than the average."
	case unclearRisk:
		r.Inconclusive = "there are too few traces to tell a high risk from none"
		fallthrough
	default:
		r.Advice = "These traces do not show the attacker doing better than guessing. That does not prove the sites safe: try more traces."
		hint.Advise(r, hint.TryStrongerAttacks{})
		return
	}
	hint.Advise(r, hint.TryDefenses{})
}
