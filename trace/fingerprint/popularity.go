package fingerprint

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/result"
)

const (
	day      = 24 * time.Hour
	paperTop = 100
)

// maxCensus bounds the memory of a census. The paper's relay saw 114,112 sites in a day.
const maxCensus = 1 << 20

// A census counts visits to sites.
type census struct {
	places map[string]int
	sites  []siteVisits // in the order of their first visit
	visits int
}

type siteVisits struct {
	site   string
	visits int
}

func (c *census) add(site string) {
	place, known := c.places[site]
	if site == "" || !known && len(c.sites) == maxCensus {
		return
	}
	if !known {
		if c.places == nil {
			c.places = map[string]int{}
		}
		place = len(c.sites)
		c.places[site] = place
		c.sites = append(c.sites, siteVisits{site: site})
	}
	c.sites[place].visits++
	c.visits++
}

// ranked returns the most visited first. Ties go by first visit, as names may be random pseudonyms.
func (c *census) ranked() []siteVisits {
	ranked := slices.Clone(c.sites)
	slices.SortStableFunc(ranked, func(a, b siteVisits) int { return cmp.Compare(b.visits, a.visits) })
	return ranked
}

func (c *census) ranking() []string {
	sites := make([]string, len(c.sites))
	for i, s := range c.ranked() {
		sites[i] = s.site
	}
	return sites
}

// popularity follows which sites are visited most, day by day. It holds the counts of one day at a time.
// A stream without collection times is one day.
type popularity struct {
	top int // the size of the set whose overlap is followed

	start time.Time
	day   int
	today census

	firstTop       map[string]bool // nil during the first day
	curve, overlap result.Series
}

func newPopularity(m Monitored) *popularity { return &popularity{top: cmp.Or(m.Top, paperTop)} }

func (p *popularity) add(v Visit) {
	if p.start.IsZero() {
		p.start = v.Collected
	}
	if d := int(v.Collected.Sub(p.start) / day); d > p.day {
		p.closeDay()
		p.day, p.today = d, census{}
	}
	p.today.add(v.Site)
}

func (p *popularity) closeDay() {
	if p.today.visits < minAggregate {
		return
	}
	ranked := p.today.ranked()
	top := ranked[:min(p.top, len(ranked))]
	if p.firstTop == nil {
		p.firstTop = map[string]bool{}
		for _, s := range top {
			p.firstTop[s.site] = true
		}
		p.curve = rankCurve(ranked)
	}
	shared := 0.0
	for _, s := range top {
		if p.firstTop[s.site] {
			shared++
		}
	}
	p.overlap.X, p.overlap.Y = append(p.overlap.X, float64(p.day)), append(p.overlap.Y, shared)
}

// rankCurve plots visits against rank, at ranks that are evenly spread on a logarithmic axis.
func rankCurve(ranked []siteVisits) result.Series {
	curve := result.Series{Label: "Visits"}
	for rank := 1; ; rank = min(rank+1+rank/20, len(ranked)) {
		curve.X, curve.Y = append(curve.X, float64(rank)), append(curve.Y, float64(ranked[rank-1].visits))
		if rank == len(ranked) {
			return curve
		}
	}
}

// figures ends the count, and returns the paper's figure 3.
func (p *popularity) figures() []result.Figure {
	p.closeDay()
	if p.firstTop == nil {
		return nil
	}
	figures := []result.Figure{{
		Name: "popularity", Title: "Popularity of sites",
		Caption: "Visits to each site on the first day of the stream, most visited first. A straight line is a power law.",
		X:       result.Axis{Label: "Rank of the site", Unit: result.Count, Log: true},
		Y:       result.Axis{Label: "Visits", Unit: result.Count, Log: true},
		Series:  []result.Series{p.curve},
	}}
	if len(p.overlap.X) < 2 {
		return figures
	}
	p.overlap.Label, p.overlap.Mark = "Sites in common", result.Bars
	return append(figures, result.Figure{
		Name: "top_overlap", Title: "Stability of the most visited sites",
		Caption: fmt.Sprintf("How many of the first day's top %d sites are among each later day's. ", len(p.firstTop)) +
			"The last day may be incomplete.",
		X:      result.Axis{Label: "Days since the first trace", Unit: result.Count},
		Y:      result.Axis{Label: "Sites in common", Unit: result.Count},
		Series: []result.Series{p.overlap},
	})
}
