package narrate

import (
	"slices"

	"github.com/telltale-privacy/telltale/hostlog/internal/audit"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

func addTrend(r *result.Result, trend *audit.Trend) {
	column := func(m metric.Metric) result.Column { return result.Column{Name: m.Name, Label: m.Label, Unit: m.Unit} }
	caption := "Each sample holds the smaller ones. Where the rate still falls, expect it to be lower among all " +
		prose.Count(trend.Population, "user") + "."
	table := result.Table{
		Name: "sample_trend", Title: "Link rate by sample size", Caption: caption,
		Columns: []result.Column{
			{Name: "users", Label: "Users", Unit: result.Count},
			column(metric.LinkRate), column(metric.LinkPrecision), column(metric.ForcedLinkRate),
		},
	}
	line := result.Series{Label: metric.ForcedLinkRate.Label}
	for _, s := range trend.Samples {
		if s.Score == nil {
			r.Warnf("the trend leaves out the sample of %d users, in which too few return to measure", s.Users)
			continue
		}
		table.Rows = append(table.Rows, []any{s.Users, s.Score.Linked, s.Score.Precision, s.Score.Found})
		rate := s.Score.Found
		line.X, line.Y = append(line.X, float64(s.Users)), append(line.Y, rate.Value)
		line.Low, line.High = append(line.Low, rate.Low), append(line.High, rate.High)
	}
	users := trend.Samples[len(trend.Samples)-1].Users
	r.Finding += " This is for a sample of " + prose.Count(users, "user") + ", and a smaller crowd makes linking easier."
	r.Tables = slices.Insert(r.Tables, 0, table)
	r.Figures = append(r.Figures, result.Figure{
		Name: "sample_trend", Title: table.Title, Caption: caption, Series: []result.Series{line},
		X: result.Axis{Label: "Users in the sample", Unit: result.Count, Log: true},
		Y: result.Axis{Label: "Returning users found", Unit: result.Rate},
	})
}
