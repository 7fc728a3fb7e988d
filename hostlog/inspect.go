package hostlog

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

// InspectOptions adjust Inspect.
type InspectOptions struct {
	Zone      *time.Location // where days begin; nil means UTC
	ShowNames bool           // list the busiest users and hosts by name
}

// Inspect describes a log: its size, its users on each day, and how its requests spread over users and hosts.
// It also describes one that is too small to audit.
func Inspect(ctx context.Context, source Source, options InspectOptions) (*result.Result, error) {
	sessions, err := source.Sessions(ctx, Cut{Zone: options.Zone})
	if err != nil {
		return nil, err
	}
	c := census{byUser: make([]int, len(sessions.Users)), lastDay: make([]int64, len(sessions.Users))}
	for day, err := range sessions.Periods {
		if err != nil {
			return nil, err
		}
		c.add(day, len(sessions.Hosts))
	}

	r := c.result()
	if options.ShowNames {
		r.Tables = append(r.Tables, busiest("users", "User", c.byUser, sessions.Users), busiest("hosts", "Host", c.byHost, sessions.Hosts))
	}
	r.Set("timezone", sessions.Cut.Zone.String())
	source.Annotate(r)
	return r, nil
}

// A census sums up a log day by day.
type census struct {
	days           []dayCount
	byUser, byHost []int   // requests
	lastDay        []int64 // by user
	requests       int
}

type dayCount struct {
	index                      int64
	users, returning, requests int
}

func (d dayCount) date() string {
	return time.Unix(d.index*secondsPerDay, 0).UTC().Format(time.DateOnly)
}

func (c *census) add(day *Period, hosts int) {
	c.byHost = append(c.byHost, make([]int, hosts-len(c.byHost))...)
	count := dayCount{index: day.Index, users: len(day.Sessions)}
	for _, s := range day.Sessions {
		if c.byUser[s.User] > 0 && c.lastDay[s.User] == day.Index-1 {
			count.returning++
		}
		c.lastDay[s.User] = day.Index
		for _, v := range s.Visits {
			c.byHost[v.Host] += int(v.Count)
		}
		requests := s.Requests()
		c.byUser[s.User] += requests
		count.requests += requests
	}
	c.days, c.requests = append(c.days, count), c.requests+count.requests
}

func (c *census) result() *result.Result {
	users, hosts := descending(c.byUser), descending(c.byHost)
	var userDays, returns int
	for _, d := range c.days {
		userDays, returns = userDays+d.users, returns+d.returning
	}

	r := &result.Result{Advice: advice(len(users), len(c.days), returns)}
	r.AddCount("requests", "Requests", c.requests)
	r.AddCount("users", "Users", len(users))
	r.AddCount("hosts", "Hosts", len(hosts))
	r.AddCount("days", "Days with requests", len(c.days))
	for i := range r.Metrics {
		r.Metrics[i].Headline = true
	}
	perDay := result.Exact(float64(userDays) / float64(len(c.days)))
	r.Metrics = append(r.Metrics, result.Metric{Name: "users_per_day", Label: "Users on an average day", Estimate: perDay})
	r.AddCount("returns", "Times that a user is back the next day", returns)
	if c.requests == 0 {
		r.Finding = "The log holds no requests."
		r.Warnf("users_per_day is not defined, because the log holds no requests")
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

func advice(users, days, returns int) string {
	switch {
	case users == 0:
		return "An audit needs requests by at least two users on two days in a row."
	case users == 1:
		return "An audit needs at least two users to tell apart."
	case days == 1:
		return "An audit needs a second day, or shorter sessions such as --session 1h."
	case returns == 0:
		return "No user is back on the next day, so an audit of daily sessions has nothing to measure. " +
			"It needs a log in which users keep their names."
	}
	return `Run "telltale logs audit" to see how well these users can be followed from day to day.`
}

// descending returns the counts that are not zero, the largest first.
func descending(counts []int) []int {
	counts = slices.DeleteFunc(slices.Clone(counts), func(n int) bool { return n == 0 })
	slices.Sort(counts)
	slices.Reverse(counts)
	return counts
}
