package fingerprint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

func (w *closedWorld) reportShots(trials []shotTrial, vectors [][]float32, seed uint64) *result.Result {
	r := &result.Result{
		Finding: "There are too few traces of each site to enroll some and test on others.",
		Advice:  "Collect more traces of each site, or ask for fewer with --shots.",
	}
	curve, blind := result.Series{Label: "Attacker"}, result.Series{Label: "Guessing", Mark: result.Reference}
	var lead *shotTrial // the one that the finding is about: as near to the usual shots as there is
	var best float64
	for i, t := range trials {
		accuracy, baseline := w.addShots(r, t, seed)
		if !accuracy.Defined() {
			continue
		}
		addPoint(&curve, float64(t.shots), accuracy)
		blind.X, blind.Y = append(blind.X, float64(t.shots)), append(blind.Y, baseline.Value)
		if best = max(best, accuracy.Value); lead == nil || t.shots <= usualShots {
			lead = &trials[i]
			r.Finding, r.Advice = shotFinding(t, accuracy, baseline)
		}
	}
	if len(curve.X) == 1 {
		curve.Mark = result.Points
	}
	addFigure(r, result.Figure{
		Name: "shots", Title: "Accuracy against visits seen",
		Caption: fmt.Sprintf("Closed-world accuracy, as a mean over %d random choices of the visits to enroll.", splits),
		X:       result.Axis{Label: "Visits enrolled for each site", Unit: result.Count},
		Y:       result.Axis{Label: "Accuracy", Unit: result.Rate},
		Series:  []result.Series{curve, blind},
	})
	if lead != nil {
		w.addShotSites(r, *lead)
		w.reservoir(vectors, seed).addBound(r, seed, best)
	}
	r.AddCount("traces", "Traces", len(w.visits))
	r.AddCount("sites", "Sites", len(w.sites))
	r.Set("split", w.splitBy())
	return r
}

func shotFinding(t shotTrial, accuracy, baseline result.Estimate) (finding, advice string) {
	grade := riskOf(accuracy, baseline.Value)
	finding = fmt.Sprintf("%s: after seeing %s to each of %s, an observer names the right one for %s other visits. Guessing gets %s.",
		grade, prose.Count(t.shots, "visit"), prose.Count(len(t.sites), "site"), ofHundred(accuracy.Value), ofHundred(baseline.Value))
	if advice = grade.advice(); grade.shown() {
		advice += ` Here every visit goes to a site that the observer knows; "telltale traces audit" adds visits to others.`
	}
	return finding + caveat(accuracy.N), advice
}

func (w *closedWorld) addShots(r *result.Result, t shotTrial, seed uint64) (accuracy, baseline result.Estimate) {
	accuracy, baseline = overSplits(seed, t.right, t.tests), blindOverSplits(t.tests)
	switch {
	case len(t.sites) < 2:
		r.Warnf("%d-shot accuracy is undefined: it needs 2 sites with more than %s each%s", t.shots, prose.Count(t.shots, "trace"), w.pageHint())
	case w.private() && accuracy.N < minAggregate:
		accuracy = result.Undefined()
		r.Warnf("%d-shot accuracy is withheld: it would rest on fewer than %d of other people's circuits", t.shots, minAggregate)
	case len(t.sites) < len(w.sites):
		r.Warnf("%d-shot accuracy leaves out %s with too few traces%s", t.shots, prose.Count(len(w.sites)-len(t.sites), "site"), w.pageHint())
	}
	name := fmt.Sprintf("accuracy_%d_shot", t.shots)
	r.Metrics = append(r.Metrics,
		headline(rate(name, "Accuracy after "+prose.Count(t.shots, "visit"), accuracy), "baseline_"+name),
		rate("baseline_"+name, "Guessing", baseline),
	)
	return accuracy, baseline
}

func (w *closedWorld) private() bool {
	return slices.ContainsFunc(w.sites, func(s registeredSite) bool { return s.private })
}

func (w *closedWorld) splitBy() string {
	if slices.ContainsFunc(w.pages, func(pages [][]int) bool { return len(pages) > 1 }) {
		return "by page"
	}
	return "by visit"
}

func (w *closedWorld) pageHint() string {
	if w.splitBy() == "by page" {
		return ", as one page is kept for testing"
	}
	return ""
}

func (w *closedWorld) addShotSites(r *result.Result, t shotTrial) {
	type row struct {
		name                 string
		traces, right, tests int
	}
	var rows []row
	var pool row
	pooled := 0
	for i, site := range t.sites {
		own := row{w.sites[site].name, len(slices.Concat(w.pages[site]...)), t.right[i], t.tests[i]}
		if w.sites[site].private && own.traces < minAggregate {
			pooled++
			pool = row{poolName(pooled), pool.traces + own.traces, pool.right + own.right, pool.tests + own.tests}
		} else {
			rows = append(rows, own)
		}
	}
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(b.right*a.tests, a.right*b.tests) })
	if pool.traces >= minAggregate {
		rows = append(rows, pool)
	}
	table := result.Table{
		Name: "sites", Title: "Sites, the most exposed first",
		Caption: fmt.Sprintf("The share of each site's test visits that were named rightly, after %s.", prose.Count(t.shots, "visit")),
		Columns: []result.Column{
			{Name: "site", Label: "Site"},
			{Name: "traces", Label: "Traces", Unit: result.Count},
			{Name: "accuracy", Label: "Accuracy after " + prose.Count(t.shots, "visit"), Unit: result.Rate},
		},
	}
	for _, s := range rows {
		table.Rows = append(table.Rows, []any{s.name, s.traces, overSplits(0, []int{s.right}, []int{s.tests})})
	}
	r.Tables = append(r.Tables, table)
}

// reservoir samples the world with at most as many traces of each site as are tested.
func (w *closedWorld) reservoir(vectors [][]float32, seed uint64) *reservoir {
	sample := &reservoir{rng: random(seed, forReservoir)}
	for site, pages := range w.pages {
		visits := slices.Sorted(slices.Values(slices.Concat(pages...))) // their order is random
		if len(visits) < 2 {
			continue
		}
		for _, visit := range visits[:min(len(visits), testsPerSite)] {
			page := ""
			if len(pages) > 1 {
				page = w.visits[visit].Page
			}
			sample.add(truth{site: site}, page, vectors[visit])
		}
	}
	return sample
}
