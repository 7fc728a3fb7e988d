package hostlog

import (
	"context"
	"slices"
	"time"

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

// descending returns the counts that are not zero, the largest first.
func descending(counts []int) []int {
	counts = slices.DeleteFunc(slices.Clone(counts), func(n int) bool { return n == 0 })
	slices.Sort(counts)
	slices.Reverse(counts)
	return counts
}
