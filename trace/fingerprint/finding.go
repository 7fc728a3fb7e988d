package fingerprint

import (
	"fmt"
	"math"
	"strconv"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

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
	case math.IsNaN(recall):
		return "No visit went to a monitored site, so there is nothing to recognize."
	case sites == 1 && value(r, "baseline_accuracy") == 0:
		return "All visits went to one site, so there is nothing to tell it from."
	}
	finding := fmt.Sprintf("An observer who watches for %s recognizes %s visits to them; always guessing the most visited gets %s.",
		prose.Count(sites, "site"), ofHundred(recall), percent(value(r, "baseline_recall")))
	if sites == 1 {
		finding = fmt.Sprintf("An observer who watches for one site recognizes %s visits to it. Of all visits, %s go there.",
			ofHundred(recall), ofHundred(value(r, "monitored_share")))
	}
	if !math.IsNaN(precision) {
		finding += fmt.Sprintf(" When it names a site, it is right %s times.", ofHundred(precision))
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

func (s *stream) advice(r *result.Result) string {
	precision, _ := r.Metric("generalized_precision")
	// An attacker that names the most visited site for every trace is right this often.
	blind := value(r, "baseline_recall") * value(r, "monitored_share")
	switch {
	case s.screen.knewNearlyAll():
		return "Give other traces, or another --model."
	case !(blind < 1):
		return "Collect more traces, of several sites."
	case !(precision.Low > blind):
		return noEvidence
	case value(r, "baseline_accuracy") == 0:
		return "Every trace here is of a monitored site, which flatters the attacker: " +
			"add visits to other sites for a realistic figure. " + tryDefenses
	default:
		return "Start with the most exposed sites. Where monitored visits are rarer than here, more of the alarms are false: " +
			"see the precision at other base rates. " + tryDefenses
	}
}

const (
	noEvidence = "These traces do not show the attacker doing better than guessing. That does not prove the sites safe: " +
		"try more traces, or a model trained on traffic like this with 'telltale traces train'."
	tryDefenses = "'telltale traces defend' shows what padding would buy."
)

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
