package narrate

import (
	"fmt"
	"slices"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/internal/online"
)

func curveSeries(label string, mark result.Mark, c online.Curve) result.Series {
	return result.Series{Label: label, Mark: mark, X: c.X, Y: c.Y}
}

func instantFigure(name, title string, width int, series ...result.Series) result.Figure {
	return result.Figure{
		Name: name, Title: title,
		Caption: fmt.Sprintf("Each point covers the last %s traces. Each guess was scored before its trace was learned.", prose.Number(width)),
		X:       result.Axis{Label: "Traces scored", Unit: result.Count},
		Y:       result.Axis{Label: "Share of guesses that are right", Unit: result.Rate},
		Series:  series,
	}
}

func monitoredOrNotFigure(name, title string, series ...result.Series) result.Figure {
	return result.Figure{
		Name: name, Title: title,
		Caption: "Telling monitored from unmonitored visits, whichever site is named, as the threshold is loosened. " +
			"The top right is the attacker's best.",
		X:      result.Axis{Label: "Recall", Unit: result.Rate},
		Y:      result.Axis{Label: "Precision", Unit: result.Rate},
		Series: series,
	}
}

// auditCurves adds the paper's figures 5 and 13, and those on thresholds and base rates.
func auditCurves(r *result.Result, s online.Scores) {
	accuracy := func(name, title string, t online.Timeline) {
		addFigure(r, instantFigure(name, title, t.Width,
			curveSeries("Attacker", result.Line, t.Accuracy),
			curveSeries("Random guess among the sites seen", result.Reference, t.Chance),
			curveSeries(`Always "unmonitored"`, result.Reference, t.Baseline)))
	}
	accuracy("instant_accuracy", "Instant accuracy", s.Timeline)
	accuracy("early_accuracy", "Instant accuracy on the first traces", s.Early)
	addFigure(r, instantFigure("instant_precision_recall", "Generalized precision and recall over time", s.Timeline.Width,
		curveSeries("Precision: of the sites named", result.Line, s.Timeline.Precision),
		curveSeries("Recall: of the monitored visits", result.Line, s.Timeline.Recall)))

	share := s.MonitoredShare.Value
	addFigure(r, monitoredOrNotFigure("precision_recall", "Monitored or not",
		curveSeries("Attacker", result.Line, s.PrecisionRecall),
		result.Series{Label: "Random guess", Mark: result.Reference, X: []float64{0, 1}, Y: []float64{share, share}}))

	precisions := result.Series{Label: "Attacker"}
	for i, rate := range online.BaseRates {
		addPoint(&precisions, rate, s.PrecisionAt[i])
	}
	addFigure(r, result.Figure{
		Name: "base_rates", Title: "Precision if monitored visits were rarer",
		Caption: "The precision to expect from the same guesses at other base rates (r-precision). " +
			"The rarer the monitored visits, the more the false alarms weigh.",
		X:      result.Axis{Label: "Share of all visits that go to monitored sites", Unit: result.Rate, Log: true},
		Y:      result.Axis{Label: "Named sites that are right", Unit: result.Rate},
		Series: []result.Series{precisions},
	})
}

func auditSiteTable(r *result.Result, sites []online.Site, pool online.Site) {
	if pool.Traces > 0 {
		if sites = append(slices.Clip(sites), pool); !pool.Missed.Defined() {
			r.Warnf("the pooled sites have fewer than %d traces together, so their rate is withheld", minAggregate)
		}
	}
	table := result.Table{
		Name: "sites", Detail: true, Title: "Sites, the most exposed first",
		Caption: "The false negative rate is the share of a site's visits that were not named rightly. " +
			"False alarms are other visits that were taken for it.",
		Columns: []result.Column{
			{Name: "site", Label: "Site"}, countColumn("traces", "Traces"),
			rateColumn("false_negative_rate", "False negative rate"), countColumn("false_alarms", "False alarms"),
		},
	}
	for _, s := range sites {
		table.Rows = append(table.Rows, []any{siteName(s.Name, s.Pooled), s.Traces, s.Missed, s.FalseAlarms})
	}
	if len(table.Rows) > 0 {
		r.Tables = append(r.Tables, table)
	}
}

// auditSiteFigures adds the paper's figures 6 and 7.
func auditSiteFigures(r *result.Result, sites []online.Site) {
	if len(sites) == 0 {
		return
	}
	const bars = 10
	histogram := result.Series{Label: "Sites", Mark: result.Bars, X: make([]float64, bars), Y: make([]float64, bars)}
	for i := range bars {
		histogram.X[i] = (float64(i) + 0.5) / bars
	}
	points := result.Series{Label: "One site", Mark: result.Points}
	drawn := map[[2]int]bool{} // thousands of rare sites share a few points
	for _, s := range sites {
		missed := s.Traces - s.Right
		histogram.Y[min(missed*bars/s.Traces, bars-1)]++
		if at := [2]int{s.Traces, missed}; !drawn[at] {
			drawn[at] = true
			points.X, points.Y = append(points.X, float64(s.Traces)), append(points.Y, s.Missed.Value)
		}
	}
	rate := result.Axis{Label: "False negative rate", Unit: result.Rate}
	r.Figures = append(r.Figures, result.Figure{
		Name: "false_negative_rates", Title: "How exposed the sites are",
		Caption: "A site's false negative rate is the share of its visits that the attacker did not name rightly. Sites on the left are exposed.",
		X:       rate, Y: result.Axis{Label: "Sites", Unit: result.Count},
		Series: []result.Series{histogram},
	})
	if slices.Min(points.X) == slices.Max(points.X) { // as in most crawls
		return
	}
	r.Figures = append(r.Figures, result.Figure{
		Name: "false_negatives_by_traces", Title: "Exposure against number of visits",
		Caption: "Whether the attacker needs many visits to learn a site. A site's first visit is always missed, unless a crawl came before it.",
		X:       result.Axis{Label: "Traces of the site", Unit: result.Count, Log: true}, Y: rate,
		Series: []result.Series{points},
	})
}

// auditPopularity adds the paper's figure 3.
func auditPopularity(r *result.Result, p *online.Popularity) {
	if p == nil {
		return
	}
	r.Figures = append(r.Figures, result.Figure{
		Name: "popularity", Title: "Popularity of sites",
		Caption: "Visits to each site on the first day of the stream, most visited first. A straight line is a power law.",
		X:       result.Axis{Label: "Rank of the site", Unit: result.Count, Log: true},
		Y:       result.Axis{Label: "Visits", Unit: result.Count, Log: true},
		Series:  []result.Series{curveSeries("Visits", result.Line, p.Ranks)},
	})
	if len(p.Overlap.X) < 2 {
		return
	}
	r.Figures = append(r.Figures, result.Figure{
		Name: "top_overlap", Title: "Stability of the most visited sites",
		Caption: fmt.Sprintf("How many of the first day's top %d sites are among each later day's. The last day may be incomplete.", p.Top),
		X:       result.Axis{Label: "Days since the first trace", Unit: result.Count},
		Y:       result.Axis{Label: "Sites in common", Unit: result.Count},
		Series:  []result.Series{curveSeries("Sites in common", result.Bars, p.Overlap)},
	})
}
