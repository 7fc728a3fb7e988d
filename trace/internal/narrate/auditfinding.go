package narrate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/internal/online"
)

// auditFinding sets the finding, the advice, and the reason if there is doubt.
func auditFinding(r *result.Result, o *online.Outcome) {
	if doubt := auditDoubt(o); doubt != "" {
		r.Inconclusive, r.Finding = doubt, strings.ToUpper(doubt[:1])+doubt[1:]+"."
		if o.Filtered.NearlyAllTrained() {
			hint.Advise(r, hint.TryOtherTraces{})
		} else {
			r.Advice = "Collect more traces, of several sites."
		}
		return
	}
	s, grade := o.Exit, auditRisk(o.Exit)
	r.Finding = fmt.Sprintf("%s: an observer who watches for %s recognizes %s visits to them. Always guessing the most visited gets %s.",
		grade, prose.Count(s.Sites, "site"), ofHundred(s.Recall.Value), auditBlindGuess(s, grade))
	if s.Sites == 1 {
		r.Finding = fmt.Sprintf("%s: an observer who watches for one site recognizes %s visits to it. Of all visits, %s go there.",
			grade, ofHundred(s.Recall.Value), ofHundred(s.MonitoredShare.Value))
	}
	if s.Precision.Defined() {
		r.Finding += fmt.Sprintf(" When the observer names a site, it is right %s times.", ofHundred(s.Precision.Value))
	}
	r.Finding += auditConditions(o) + caveat(o.Scored)

	const rare = 0.01
	grade.advise(r)
	switch whenRare := s.PrecisionAt[slices.Index(online.BaseRates, rare)]; {
	case !grade.shown():
	case s.Closed():
		r.Advice += " Every trace here is of a monitored site, which flatters the observer: add visits to other sites for a realistic figure."
	case s.MonitoredShare.Value > 2*rare && s.FalseAlarmRate.Value > 0 && whenRare.Defined():
		r.Advice += fmt.Sprintf(" If only %s visits went to these sites, the observer would be right %s times that it names one.",
			ofHundred(rare), ofHundred(whenRare.Value))
	}
}

// auditDoubt says why there is no risk to grade, or returns "".
func auditDoubt(o *online.Outcome) string {
	switch s := o.Exit; {
	case o.Scored == 0:
		return "nothing has been scored: " + auditStages[o.Stage]
	case o.Filtered.NearlyAllTrained():
		return "the model was trained on nearly all of these traces, so this audit of the other " + prose.Number(o.Scored) + " says little"
	case !s.Accuracy.Defined():
		return "too few circuits were scored to say anything"
	case s.Monitored == 0:
		return "no visit went to a monitored site, so there is nothing to recognize"
	case !s.Recall.Defined():
		return "too few circuits went to monitored sites to say anything"
	case s.Sites == 1 && s.Closed():
		return "all visits went to one site, so there is nothing to tell it from"
	case s.Monitored == s.Sites && o.Seeds == 0:
		return "no monitored site was visited twice, so the observer had nothing to recognize"
	case 2*s.Sites > s.Monitored && o.Seeds == 0 && auditRisk(s) != highRisk:
		return "most visits to monitored sites were the first to their site, which no observer can recognize"
	}
	return ""
}

// auditRisk goes by generalized F1, since an observer who names a site for every visit has recall for free.
func auditRisk(s online.Scores) risk {
	f1, precision := s.BlindF1()
	grade := riskOf(s.F1, f1)
	if grade == noRiskShown && s.Precision.Low > precision {
		return lowRisk // it names few visits, but those better than by chance
	}
	return grade
}

// auditBlindGuess says how always naming the most visited site fares. Where its recall rivals that of an observer who is
// graded a risk, it adds the precision, which is then the reason for the grade.
func auditBlindGuess(s online.Scores, grade risk) string {
	if !grade.shown() || s.Recall.Low > s.BlindRecall.Value {
		return ofHundred(s.BlindRecall.Value)
	}
	_, precision := s.BlindF1()
	return fmt.Sprintf("%s, but is right only %s times", ofHundred(s.BlindRecall.Value), ofHundred(precision))
}

func auditConditions(o *online.Outcome) string {
	s, start := o.Exit, "nothing"
	if o.Seeds > 0 {
		start = prose.Count(o.Seeds, "crawled visit")
	}
	text := fmt.Sprintf(" It starts from %s and learns as it goes, over %s a site on average",
		start, prose.Count((s.Monitored+s.Sites/2)/s.Sites, "visit"))
	if s.Unmonitored > 0 {
		text += " and " + prose.Number(s.Unmonitored) + " to other sites"
	}
	return text + "."
}
