package narrate

import (
	"slices"

	"github.com/telltale-privacy/telltale/hostlog/internal/linkability"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

// warnPruned says if the linkability of a log is a lower bound.
func warnPruned(r *result.Result, distinctions []linkability.Distinction) {
	if slices.ContainsFunc(distinctions, func(d linkability.Distinction) bool { return d.Pruned }) {
		r.Warnf("the log has too many pairs of user and host to track them all, so a user's highest linkability is a lower bound; " +
			"the counts of distinctive hosts are exact")
	}
}

// addDistinctions adds the paper's figure 4.
func addDistinctions(r *result.Result, distinctions []linkability.Distinction) {
	warnPruned(r, distinctions)
	table := result.Table{
		Name: "linkability", Detail: true, Title: "Hosts that give a user away",
		Caption: "A host's linkability for a user is their share of its requests, times the share of their sessions that have it. " +
			"At 1 the host is distinctive: nobody else asks for it, and they always do. One session is enough for that by luck.",
		Columns: []result.Column{
			{Name: "session", Label: "Session"},
			{Name: "distinctive_hosts", Label: "Distinctive hosts", Unit: result.Count},
			{Name: "users", Label: "Users with one", Unit: result.Count},
			{Name: "users_with_several_sessions", Label: "With several sessions", Unit: result.Count},
			{Name: "mean_highest_linkability", Label: "A user's highest linkability"},
		},
	}
	means := result.Series{Label: "Mean over users"}
	hosts, users := result.Series{Label: "Distinctive hosts"}, result.Series{Label: "Users with one"}
	lengths := result.Axis{Label: "Session length"}
	for i, d := range distinctions {
		lengths.Names = append(lengths.Names, prose.Duration(d.Length))
		table.Rows = append(table.Rows, []any{prose.Duration(d.Length), d.Hosts, d.Users, d.Regulars, d.Highest})
		means.Add(float64(i), d.Highest)
		hosts.Add(float64(i), result.Exact(float64(d.Hosts)))
		users.Add(float64(i), result.Exact(float64(d.Users)))
	}
	r.Tables = append(r.Tables, table)
	if len(distinctions) < 2 {
		return
	}
	r.Figures = append(r.Figures, result.Figure{
		Name: "linkability", Title: "Linkability by session length",
		Caption: "How close each user's most telling host comes to identifying them by itself, from 0 to 1.",
		X:       lengths, Y: result.Axis{Label: "A user's highest linkability"}, Series: []result.Series{means},
	}, result.Figure{
		Name: "distinctive_hosts", Title: "Distinctive hosts by session length",
		Caption: "Hosts that one user alone asks for, in every one of their sessions.",
		X:       lengths, Y: result.Axis{Label: "Hosts, or users", Unit: result.Count}, Series: []result.Series{hosts, users},
	})
}
