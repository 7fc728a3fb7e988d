package report_test

import (
	"fmt"
	"math"

	"github.com/telltale-privacy/telltale/result"
)

// awkward is a name that would do harm wherever it was not kept as text.
const awkward = "=1+1<script>document.title='ran'</script>\x1b[31m\u202e\"&\n日本"

func curve(label string, points int, height float64) result.Series {
	s := result.Series{Label: label}
	for i := range points {
		x := float64(i + 1)
		y := height * (1 - math.Exp(-5*x/float64(points)))
		s.X, s.Y = append(s.X, x), append(s.Y, y)
		s.Low, s.High = append(s.Low, 0.95*y), append(s.High, 1.04*y)
	}
	return s
}

func sampleFigures() []result.Figure {
	accuracy := result.Axis{Label: "Accuracy", Unit: result.Rate}
	chance := result.Series{Label: "Chance", Mark: result.Reference, X: []float64{1}, Y: []float64{0.1}}
	bars := func(label string, y ...float64) result.Series {
		s := curve(label, len(y), 1)
		s.Mark, s.Y = result.Bars, y
		for i := range y {
			s.X[i], s.Low[i], s.High[i] = float64(i), y[i]-0.04, y[i]+0.04
		}
		return s
	}
	return []result.Figure{
		{
			Name: "curves", Title: "Accuracy as the attacker learns", Caption: "Higher is worse for users.",
			X: result.Axis{Label: "Traces seen", Unit: result.Count}, Y: accuracy,
			Series: []result.Series{curve("Direction", 3000, 0.8), curve("Direction and timing", 3000, 0.93), chance},
		},
		{
			Name: "shots", Title: "A few points on a log axis", X: result.Axis{Label: "Shots", Log: true}, Y: accuracy,
			Series: []result.Series{curve("Before", 5, 0.9), curve("After", 5, 0.4), curve(awkward, 5, 0.2)},
		},
		{
			Name: "bars", Title: "Short names", X: result.Axis{Label: "Defense", Names: []string{"None", "FRONT", "Tamaraw"}}, Y: accuracy,
			Series: []result.Series{bars("Direction", 0.9, 0.5, 0.08), bars("Timing", 0.95, 0.7, 0.1), chance},
		},
		{
			Name: "sideways", Title: awkward, Y: accuracy,
			X:      result.Axis{Names: []string{"Linked to the right user on the next day", "Rightly called absent", awkward}},
			Series: []result.Series{bars("Share", 0.4, 0.3, 0.1)},
		},
		{Name: "empty", Title: "No data", Caption: "Nothing was measured."},
	}
}

// wideTable has as many columns as the widest of any command.
func wideTable() result.Table {
	t := result.Table{Name: "wide", Title: "Many columns", Columns: []result.Column{{Label: "Linker"}}, Rows: [][]any{{"paper"}}}
	for c := range 11 {
		column, cell := result.Column{Label: "Baseline", Unit: result.Rate}, any(result.Proportion(400, 1000))
		if c >= 5 {
			column, cell = result.Column{Label: fmt.Sprint("Case ", c-4)}, 1604
		}
		t.Columns, t.Rows[0] = append(t.Columns, column), append(t.Rows[0], cell)
	}
	return t
}

func sample(rows int) *result.Result {
	sites := result.Table{Name: "sites", Title: "Each site", Caption: "The most exposed come first.", Columns: []result.Column{
		{Name: "site", Label: "Site"},
		{Name: "traces", Label: "Traces", Unit: result.Count},
		{Name: "missed", Label: "Visits missed", Unit: result.Rate},
	}}
	sites.Rows = append(sites.Rows, []any{awkward, 0, result.Undefined()})
	for i := 1; i < rows; i++ {
		sites.Rows = append(sites.Rows, []any{fmt.Sprintf("site%d.example", i), 1000 + i, result.Proportion(i, 1000+i)})
	}
	r := &result.Result{
		Command: "traces audit",
		Finding: "An observer names the right site for 91 of 100 visits; guessing gets 10.",
		Advice:  "Run 'telltale traces defend' with --passes 500 --json, and see what it costs.",
		Metrics: []result.Metric{
			{
				Name: "accuracy", Label: "Visits named correctly", Unit: result.Rate, Headline: true, Baseline: "baseline_accuracy",
				Estimate: result.Estimate{Value: 0.91, Low: 0.9, High: 0.92, N: 3300},
			},
			{Name: "average_precision", Label: "Average precision", Unit: result.Rate, Headline: true, Estimate: result.Undefined()},
			{
				Name: "baseline_accuracy", Label: "By guessing", Unit: result.Rate,
				Estimate: result.Estimate{Value: 0.1, Low: 0.05, High: 0.15, N: 3300},
			},
		},
		Tables:  []result.Table{sites},
		Figures: sampleFigures(),
	}
	r.AddCount("traces", "Traces", 3300)
	r.Set("input", awkward)
	r.Warnf("no trace is unmonitored in %s", awkward)
	return r
}
