package narrate

import (
	"slices"

	"github.com/telltale-privacy/telltale/hostlog/internal/audit"
	"github.com/telltale-privacy/telltale/result"
)

// addSpread adds the table and figure "risk", which say how the risk spreads over users: an average can hide a few who
// are always found.
func addSpread(r *result.Result, users []audit.UserTally) {
	returning := 0
	bands := []string{
		"Never", "Up to a quarter of the time", "Up to half of the time", "Up to three quarters of the time", "Nearly always", "Always",
	}
	counts, returns := make([]int, len(bands)), make([]int, len(bands))
	for _, u := range users {
		if u.Returns == 0 {
			continue
		}
		band := (4*u.Found + u.Returns - 1) / u.Returns
		if u.Found == u.Returns {
			band = len(bands) - 1
		}
		counts[band], returns[band], returning = counts[band]+1, returns[band]+u.Returns, returning+1
	}

	const title, caption = "How the risk spreads over users", "Returning users, by the share of their returns on which they were found."
	table := result.Table{Name: "risk", Title: title, Caption: caption, Columns: []result.Column{
		{Name: "linked", Label: "Found"}, {Name: "users", Label: "Users", Unit: result.Count},
		{Name: "share", Label: "Share", Unit: result.Rate}, {Name: "returns", Label: "Their returns", Unit: result.Count},
	}}
	for band, name := range slices.Backward(bands) {
		table.Rows = append(table.Rows, []any{name, counts[band], float64(counts[band]) / float64(returning), returns[band]})
	}
	bars := result.Series{Label: "Users", Mark: result.Bars}
	for band, n := range counts {
		bars.Add(float64(band), result.Exact(float64(n)))
	}
	r.Tables = append(r.Tables, table)
	r.Figures = append(r.Figures, result.Figure{
		Name: "risk", Title: title, Caption: caption, Series: []result.Series{bars},
		X: result.Axis{Label: "How often a user was found", Names: bands},
		Y: result.Axis{Label: "Users", Unit: result.Count},
	})
}
