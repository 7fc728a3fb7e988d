package narrate

import (
	"fmt"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/internal/offline"
)

// FewShot reports on the few-shot protocol.
func FewShot(o *offline.FewShotOutcome) *result.Result {
	const usualShots, mostHeadlines = 5, 5
	r := &result.Result{}
	var lead *offline.Shots // the one that the finding is about: as near to the usual shots as there is
	var best float64
	var numbers []int
	for i, s := range o.Shots {
		accuracy, guessing := metric.Shots(s.N)
		m := accuracy.Against(guessing, s.Accuracy)
		m.Headline = m.Defined() && (i < mostHeadlines-1 || i == len(o.Shots)-1)
		r.Metrics, numbers = append(r.Metrics, m, guessing.Of(s.Guessing)), append(numbers, s.N)
		if shotWarnings(r, o, s); !s.Accuracy.Defined() {
			continue
		}
		if best = max(best, s.Accuracy.Value); lead == nil || s.N <= usualShots {
			lead = &o.Shots[i]
		}
	}
	shotFinding(r, lead)
	addBound(r, o.Bound, best)
	r.Metrics = append(r.Metrics,
		metric.ShotTraces.Exactly(o.Traces), metric.ShotSites.Exactly(o.Sites), metric.ShotUnmonitored.Exactly(o.Unmonitored))
	addFiltered(r, o.Filtered)
	shotMembers(r, o)
	shotSites(r, lead)
	shotFigure(r, o)

	addAttack(r, o.Setup)
	if r.Set("split", "by visit"); o.ByPage {
		r.Set("split", "by page")
	}
	if r.Set("shots", numbers); o.Filtered.SkipRepeats {
		r.Set("skip_repeats", true)
	}
	return r
}

func shotFinding(r *result.Result, s *offline.Shots) {
	if s == nil {
		r.Finding, r.Advice = "There are too few traces of each site to enroll some and test on others.", "Collect more traces of each site."
		r.Inconclusive = "there are too few traces of each site"
		hint.Advise(r, hint.TryFewerShots{})
		return
	}
	grade := riskOf(s.Accuracy, s.Guessing.Value)
	r.Finding = fmt.Sprintf("%s: after seeing %s to each of %s, an observer names the right one for %s other visits. Guessing gets %s.",
		grade, prose.Count(s.N, "visit"), prose.Count(s.Sites, "site"), ofHundred(s.Accuracy.Value), ofHundred(s.Guessing.Value))
	r.Finding += caveat(s.Accuracy.N)
	if grade.advise(r); grade.shown() {
		hint.Advise(r, hint.TryOpenWorld{})
	}
}

func shotWarnings(r *result.Result, o *offline.FewShotOutcome, s offline.Shots) {
	pages := ""
	if o.ByPage {
		pages = ", as one page is kept for testing"
	}
	switch {
	case s.Sites < 2:
		r.Warnf("%d-shot accuracy is undefined: it needs 2 sites with more than %s each%s", s.N, prose.Count(s.N, "trace"), pages)
	case s.Withheld:
		r.Warnf("%d-shot accuracy is withheld: it would rest on fewer than %d of other people's circuits", s.N, minAggregate)
	case s.Sites < o.Sites:
		r.Warnf("%d-shot accuracy leaves out %s with too few traces%s", s.N, prose.Count(o.Sites-s.Sites, "site"), pages)
	}
}

func shotMembers(r *result.Result, o *offline.FewShotOutcome) {
	var columns []result.Column
	var scores [][]result.Estimate
	for _, s := range o.Shots {
		if accuracy, _ := metric.Shots(s.N); s.Accuracy.Defined() {
			columns = append(columns, rateColumn(accuracy.Name, prose.Count(s.N, "visit")))
			scores = append(scores, append([]result.Estimate{s.Accuracy}, s.Members...))
		}
	}
	addMembers(r, o.Setup.Kind, o.Members, "Closed-world accuracy, by the number of visits enrolled for each site.", columns, scores...)
}

func shotSites(r *result.Result, s *offline.Shots) {
	if s == nil {
		return
	}
	after := prose.Count(s.N, "visit")
	table := result.Table{
		Name: "sites", Detail: true, Title: "Sites, the most exposed first",
		Caption: "The share of each site's test visits that were named rightly, after " + after + ".",
		Columns: []result.Column{{Name: "site", Label: "Site"}, countColumn("traces", "Traces"), rateColumn("accuracy", "Accuracy after "+after)},
	}
	for _, site := range s.BySite {
		table.Rows = append(table.Rows, []any{siteName(site.Name, site.Pooled), site.Traces, site.Accuracy})
	}
	r.Tables = append(r.Tables, table)
}

func shotFigure(r *result.Result, o *offline.FewShotOutcome) {
	curve, guessing := result.Series{Label: "Attacker"}, result.Series{Label: "Guessing", Mark: result.Reference}
	for _, s := range o.Shots {
		if s.Accuracy.Defined() {
			addPoint(&curve, float64(s.N), s.Accuracy)
			guessing.Add(float64(s.N), result.Exact(s.Guessing.Value))
		}
	}
	if len(curve.X) == 1 {
		curve.Mark = result.Points
	}
	addFigure(r, result.Figure{
		Name: "shots", Title: "Accuracy against visits seen",
		Caption: fmt.Sprintf("Closed-world accuracy, as a mean over %s of the visits to enroll.", prose.Count(o.Splits, "random choice")),
		X:       result.Axis{Label: "Visits enrolled for each site", Unit: result.Count},
		Y:       result.Axis{Label: "Accuracy", Unit: result.Rate},
		Series:  []result.Series{curve, guessing},
	})
}
