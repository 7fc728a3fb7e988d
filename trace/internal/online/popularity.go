package online

import (
	"cmp"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/trace/internal/visit"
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

// Popularity is the paper's figure 3.
type Popularity struct {
	Ranks   Curve // visits against rank, on the first day
	Top     int   // the size of the first day's top set
	Overlap Curve // how many of those are in each day's top set
}

// popularity follows which sites are visited most, day by day. It holds the counts of one day at a time.
// A stream without collection times is one day.
type popularity struct {
	top int // the size of the set whose overlap is followed

	start time.Time
	day   int
	today census

	firstTop map[string]bool // nil during the first day
	Popularity
}

func newPopularity(m Monitored) *popularity { return &popularity{top: cmp.Or(m.Top, paperTop)} }

func (p *popularity) add(v visit.Visit) {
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
		p.Top, p.Ranks = len(top), rankCurve(ranked)
	}
	shared := 0.0
	for _, s := range top {
		if p.firstTop[s.site] {
			shared++
		}
	}
	p.Overlap.add(float64(p.day), shared)
}

// rankCurve plots visits against rank, at ranks that are evenly spread on a logarithmic axis.
func rankCurve(ranked []siteVisits) (curve Curve) {
	for rank := 1; ; rank = min(rank+1+rank/20, len(ranked)) {
		curve.add(float64(rank), float64(ranked[rank-1].visits))
		if rank == len(ranked) {
			return curve
		}
	}
}

// end ends the count. It returns nil if no day had enough visits.
func (p *popularity) end() *Popularity {
	if p.closeDay(); p.firstTop == nil {
		return nil
	}
	return &p.Popularity
}
