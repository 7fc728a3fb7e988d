package trino

import (
	"context"
	"slices"
	"sync"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

// Audit returns what audit makes of the table's sessions. If they are those of a sample, it also audits a half,
// a quarter and an eighth of the sample, in the same pass, and adds how the link rate changes with the crowd's size.
// audit must range over the periods once, and be safe for concurrent use.
func (t *Table) Audit(ctx context.Context, cut hostlog.Cut, audit func(*hostlog.Sessions) (*result.Result, error)) (*result.Result, error) {
	sessions, err := t.Sessions(ctx, cut)
	if err != nil {
		return nil, err
	}
	if !t.survey.sampled {
		return audit(sessions)
	}

	var crowds []*crowd
	var running sync.WaitGroup
	for _, divisor := range []int{8, 4, 2} {
		if size := len(sessions.Users) / divisor; size >= 2 {
			c := &crowd{size: size, periods: make(chan delivery)}
			own := *sessions
			crowds = append(crowds, c)
			running.Go(func() { c.run(&own, audit) })
		}
	}
	all := sessions.Periods
	sessions.Periods = func(yield func(*hostlog.Period, error) bool) {
		for period, err := range all {
			for _, c := range crowds {
				c.offer(period, sessions.Hosts, t.survey.places)
			}
			if !yield(period, err) {
				return
			}
		}
	}
	r, err := audit(sessions)
	for _, c := range crowds {
		close(c.periods)
	}
	if running.Wait(); err != nil {
		return nil, err
	}
	addTrend(r, append(crowds, &crowd{size: len(sessions.Users), result: r}), t.survey.population)
	return r, ctx.Err()
}

// A crowd is the first users of a sample, who are the sample of that size.
type crowd struct {
	size    int
	periods chan delivery
	result  *result.Result // nil if it was too small to measure
}

type delivery struct {
	period *hostlog.Period
	hosts  []string
}

func (c *crowd) offer(period *hostlog.Period, hosts []string, places []uint32) {
	if period == nil {
		return
	}
	kept := slices.DeleteFunc(slices.Clone(period.Sessions), func(s hostlog.Session) bool { return int(places[s.User]) >= c.size })
	if len(kept) > 0 {
		c.periods <- delivery{&hostlog.Period{Index: period.Index, Sessions: kept}, hosts}
	}
}

func (c *crowd) run(sessions *hostlog.Sessions, audit func(*hostlog.Sessions) (*result.Result, error)) {
	sessions.Periods = func(yield func(*hostlog.Period, error) bool) {
		for d := range c.periods {
			if sessions.Hosts = d.hosts; !yield(d.period, nil) {
				return
			}
		}
	}
	if r, err := audit(sessions); err == nil {
		c.result = r
	}
	for range c.periods { // an audit that ends early must not block the others
	}
}

func metricColumn(m metric.Metric) result.Column {
	return result.Column{Name: m.Name, Label: m.Label, Unit: m.Unit}
}

func addTrend(r *result.Result, crowds []*crowd, population int) {
	caption := "Each sample holds the smaller ones. Where the rate still falls, expect it to be lower among all " +
		prose.Count(population, "user") + "."
	table := result.Table{
		Name: "sample_trend", Title: "Link rate by sample size", Caption: caption,
		Columns: []result.Column{
			{Name: "users", Label: "Users", Unit: result.Count},
			metricColumn(metric.LinkRate), metricColumn(metric.LinkPrecision), metricColumn(metric.ForcedLinkRate),
		},
	}
	line := result.Series{Label: metric.ForcedLinkRate.Label}
	for _, c := range crowds {
		if c.result == nil {
			r.Warnf("the trend leaves out the sample of %d users, in which too few return to measure", c.size)
			continue
		}
		row := []any{c.size}
		for _, column := range table.Columns[1:] {
			m, _ := c.result.Metric(column.Name)
			row = append(row, m.Estimate)
		}
		table.Rows = append(table.Rows, row)
		rate, _ := row[3].(result.Estimate)
		line.X, line.Y = append(line.X, float64(c.size)), append(line.Y, rate.Value)
		line.Low, line.High = append(line.Low, rate.Low), append(line.High, rate.High)
	}
	r.Finding += " This is for a sample of " + prose.Count(crowds[len(crowds)-1].size, "user") + ", and a smaller crowd makes linking easier."
	r.Tables = slices.Insert(r.Tables, 0, table)
	r.Figures = append(r.Figures, result.Figure{
		Name: "sample_trend", Title: table.Title, Caption: caption, Series: []result.Series{line},
		X: result.Axis{Label: "Users in the sample", Unit: result.Count, Log: true},
		Y: result.Axis{Label: "Returning users found", Unit: result.Rate},
	})
}
