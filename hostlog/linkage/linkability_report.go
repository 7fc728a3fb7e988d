package linkage

import (
	"time"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

// A distinction sums up the linkability of all users at one session length.
type distinction struct {
	length       time.Duration
	hosts, users int // distinctive hosts, and the users who have one
	regulars     int // those of them who have more than one session
	highest      result.Estimate
}

func (l *linkability) distinctions(signatures []signature, seed uint64) (all [scales]distinction) {
	means := result.Bootstrap(seed, len(signatures), func(weights []int) []float64 {
		sums := make([]float64, scales)
		for i, w := range weights {
			for scale := range scales {
				sums[scale] += float64(w) * signatures[i].highest[scale]
			}
		}
		for scale := range sums {
			sums[scale] /= float64(len(weights))
		}
		return sums
	})
	for scale := range all {
		d := &all[scale]
		d.length, d.highest = l.length(scale), means[scale]
		for _, s := range signatures {
			if s.distinctive[scale] > 0 {
				d.hosts, d.users = d.hosts+s.distinctive[scale], d.users+1
				if s.sessions[scale] > 1 {
					d.regulars++
				}
			}
		}
	}
	return all
}

func (l *linkability) report(r *result.Result, signatures []signature, seed uint64) {
	all := l.distinctions(signatures, seed)
	r.AddCount("distinctive_hosts", "Hosts that identify a user by themselves", all[whole].hosts)
	r.AddCount("users_with_distinctive_host", "Users who have such a host", all[whole].users)
	shown := all[:]
	if l.cut.Gap > 0 { // the sessions are then no periods, and have no parts
		shown = all[whole : whole+1]
	}
	addDistinctions(r, shown)
	l.warn(r)
}

func (l *linkability) warn(r *result.Result) {
	if l.pruned {
		r.Warnf("the log has over %s, so only each user's most linkable hosts were tracked at a session length of %s: "+
			"linkability is a lower bound", prose.Count(l.budget, "user-host pair"), prose.Duration(l.cut.Length))
	}
}

// addDistinctions adds the paper's figure 4.
func addDistinctions(r *result.Result, distinctions []distinction) {
	table := result.Table{
		Name: "linkability", Title: "Hosts that give a user away",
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
		lengths.Names = append(lengths.Names, prose.Duration(d.length))
		table.Rows = append(table.Rows, []any{prose.Duration(d.length), d.hosts, d.users, d.regulars, d.highest})
		means.Add(float64(i), d.highest)
		hosts.Add(float64(i), result.Exact(float64(d.hosts)))
		users.Add(float64(i), result.Exact(float64(d.users)))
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
