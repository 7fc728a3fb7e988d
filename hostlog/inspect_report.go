package hostlog

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

func (c *census) result() *result.Result {
	users, hosts := descending(c.byUser), descending(c.byHost)
	var userDays, returns int
	for _, d := range c.days {
		userDays, returns = userDays+d.users, returns+d.returning
	}
	r := &result.Result{Metrics: []result.Metric{
		metric.Headline(metric.LogRequests.Exactly(c.requests)),
		metric.Headline(metric.LogUsers.Exactly(len(users))),
		metric.Headline(metric.LogHosts.Exactly(len(hosts))),
		metric.Headline(metric.LogDays.Exactly(len(c.days))),
		metric.UsersPerDay.Of(result.Exact(float64(userDays) / float64(len(c.days)))),
		metric.LogReturns.Exactly(returns),
	}}
	if advise(r, len(users), len(c.days), returns); c.requests == 0 {
		r.Finding = "The log holds no requests."
		r.Warnf("%s is not defined, because the log holds no requests", metric.UsersPerDay.Name)
		return r
	}

	first, last := c.days[0].date(), c.days[len(c.days)-1].date()
	when := fmt.Sprintf("%s between %s and %s", prose.Count(len(c.days), "day"), first, last)
	if first == last {
		when = first
	}
	r.Finding = fmt.Sprintf("The log holds %s by %s for %s, on %s.",
		prose.Count(c.requests, "request"), prose.Count(len(users), "user"), prose.Count(len(hosts), "host"), when)
	r.Tables = []result.Table{spreadTable(users, hosts, c.requests), c.dayTable()}
	r.Figures = []result.Figure{c.dayFigure(), spreadFigure("user", users, c.requests), spreadFigure("host", hosts, c.requests)}
	return r
}

func advise(r *result.Result, users, days, returns int) {
	switch {
	case users == 0:
		r.Advice = "An audit needs requests by at least two users on two days in a row."
	case users == 1:
		r.Advice = "An audit needs at least two users to tell apart."
	case days == 1:
		r.Advice = "An audit needs a second day, or shorter sessions."
		hint.Advise(r, hint.HourlySessions{})
	case returns == 0:
		r.Advice = "No user is back on the next day, so an audit of daily sessions has nothing to measure. " +
			"It needs a log in which users keep their names."
	default:
		hint.Advise(r, hint.AuditThisLog{})
	}
}

func (c *census) dayTable() result.Table {
	table := result.Table{
		Name: "days", Title: "Each day", Caption: "An audit can only link the users who are back from the day before.",
		Columns: []result.Column{
			{Name: "day", Label: "Day"},
			{Name: "requests", Label: "Requests", Unit: result.Count},
			{Name: "users", Label: "Users", Unit: result.Count},
			{Name: "returning", Label: "Back from the day before", Unit: result.Count},
		},
	}
	for _, d := range c.days {
		table.Rows = append(table.Rows, []any{d.date(), d.requests, d.users, d.returning})
	}
	return table
}

func (c *census) dayFigure() result.Figure {
	all, back := result.Series{Label: "Users"}, result.Series{Label: "Back from the day before"}
	plot := func(d dayCount) {
		x := float64(d.index - c.days[0].index)
		all.X, all.Y = append(all.X, x), append(all.Y, float64(d.users))
		back.X, back.Y = append(back.X, x), append(back.Y, float64(d.returning))
	}
	for i, d := range c.days {
		if i > 0 && c.days[i-1].index+1 < d.index { // the line drops to zero over days with no requests
			plot(dayCount{index: c.days[i-1].index + 1})
			if c.days[i-1].index+2 < d.index {
				plot(dayCount{index: d.index - 1})
			}
		}
		plot(d)
	}
	if len(c.days) == 1 {
		all.Mark, back.Mark = result.Points, result.Points
	}
	return result.Figure{
		Name: "users_per_day", Title: "Users per day", Caption: "The lower line is the users that an audit can try to link.",
		X:      result.Axis{Label: "Days since " + c.days[0].date(), Unit: result.Count},
		Y:      result.Axis{Label: "Users", Unit: result.Count},
		Series: []result.Series{all, back},
	}
}

func spreadTable(users, hosts []int, requests int) result.Table {
	row := func(label string, counts []int) []any {
		tenth := 0
		for _, n := range counts[:(len(counts)+9)/10] {
			tenth += n
		}
		median := float64(counts[len(counts)/2]+counts[(len(counts)-1)/2]) / 2
		return []any{label, counts[len(counts)-1], median, counts[0], float64(tenth) / float64(requests)}
	}
	return result.Table{
		Name: "spread", Title: "How requests spread", Caption: "Requests for each user and for each host, over the whole log.",
		Columns: []result.Column{
			{Name: "per", Label: "Requests per"},
			{Name: "fewest", Label: "Fewest", Unit: result.Count},
			{Name: "median", Label: "Median"},
			{Name: "most", Label: "Most", Unit: result.Count},
			{Name: "busiest_tenth", Label: "Share of the busiest tenth", Unit: result.Rate},
		},
		Rows: [][]any{row("user", users), row("host", hosts)},
	}
}

// spreadFigure plots the share of requests that the busiest take, at ranks that are evenly spaced on a log axis.
func spreadFigure(noun string, counts []int, requests int) result.Figure {
	series := result.Series{Label: "Share of requests"}
	sum, next := 0, 1
	for i, n := range counts {
		if sum += n; i+1 == next || i+1 == len(counts) {
			series.X, series.Y = append(series.X, float64(i+1)), append(series.Y, float64(sum)/float64(requests))
			next = int(math.Ceil(float64(next) * 1.25))
		}
	}
	if len(counts) == 1 {
		series.Mark = result.Points
	}
	return result.Figure{
		Name: "requests_by_" + noun, Title: "Requests of the busiest " + noun + "s",
		Caption: "The sooner the line rises, the more of the log belongs to a few " + noun + "s.",
		X:       result.Axis{Label: "Number of " + noun + "s, the busiest first", Unit: result.Count, Log: true},
		Y:       result.Axis{Label: "Share of all requests", Unit: result.Rate},
		Series:  []result.Series{series},
	}
}

func busiest(name, label string, counts []int, names []string) result.Table {
	var order []int
	for i, n := range counts {
		if n > 0 {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(names[a], names[b])) })
	table := result.Table{
		Name: "busiest_" + name, Title: "The busiest " + name, Caption: "Shown by name, as asked.",
		Columns: []result.Column{{Name: "name", Label: label}, {Name: "requests", Label: "Requests", Unit: result.Count}},
	}
	for _, i := range order[:min(len(order), 20)] {
		table.Rows = append(table.Rows, []any{names[i], counts[i]})
	}
	return table
}
