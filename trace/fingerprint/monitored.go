package fingerprint

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/telltale-privacy/telltale/internal/prose"
)

// Monitored says which sites the attacker watches for. The zero value is every labeled site.
// At most one field may be set.
type Monitored struct {
	Top     int      // this many of the most visited sites
	Sampled int      // one site from each of this many equal parts of the popularity ranking
	List    []string // these labels
}

// MaxSites is the most sites that can be monitored, since each trace is compared with all of them.
const MaxSites = 100_000

// String returns "all", "top:N", "sampled:N" or the size of the list. It names no site.
func (m Monitored) String() string {
	switch {
	case m.Top > 0:
		return fmt.Sprintf("top:%d", m.Top)
	case m.Sampled > 0:
		return fmt.Sprintf("sampled:%d", m.Sampled)
	case len(m.List) > 0:
		return "a list of " + prose.Count(len(m.List), "site")
	default:
		return "all"
	}
}

func (m Monitored) byPopularity() bool { return m.Top > 0 || m.Sampled > 0 }

func (m Monitored) all() bool { return !m.byPopularity() && len(m.List) == 0 }

func (m Monitored) check() error {
	sizes := []int{m.Top, m.Sampled, len(m.List)}
	slices.Sort(sizes)
	if sizes[0] != 0 || sizes[1] != 0 {
		return errors.New("choose the monitored sites in one way: top, sampled or a list")
	}
	if sizes[2] > MaxSites {
		return fmt.Errorf("at most %d sites can be monitored, not %d", MaxSites, sizes[2])
	}
	return nil
}

// sitesPerPart is the width of the paper's bins: it sampled 1,000 sites from the top 100,000.
const sitesPerPart = 100

// choose picks from sites that are ranked by popularity.
func (m Monitored) choose(ranking []string, seed uint64) []string {
	n := m.Top + m.Sampled
	if m.Top > 0 || len(ranking) <= n {
		return ranking[:min(n, len(ranking))]
	}
	rng, ranks := random(seed, forSampledSet), min(len(ranking), n*sitesPerPart)
	chosen := make([]string, n)
	for part := range chosen {
		from, to := part*ranks/n, (part+1)*ranks/n
		chosen[part] = ranking[from+rng.IntN(to-from)]
	}
	return chosen
}

// A Stretch is a part of a stream: a number of traces, or else a length of collection time.
type Stretch struct {
	Traces int
	Time   time.Duration
}

// ParseStretch reads a number of traces, such as "5000", or a duration, such as "24h".
func ParseStretch(text string) (Stretch, error) {
	if n, err := strconv.Atoi(text); err == nil && n > 0 {
		return Stretch{Traces: n}, nil
	}
	if d, err := time.ParseDuration(text); err == nil && d > 0 {
		return Stretch{Time: d}, nil
	}
	return Stretch{}, errors.New("give a number of traces, such as 5000, or a duration, such as 24h")
}

// String returns the number or the duration.
func (s Stretch) String() string {
	if s.Time > 0 {
		return prose.Duration(s.Time)
	}
	return strconv.Itoa(s.Traces)
}

// A countdown follows a Stretch from its first trace.
type countdown struct {
	Stretch
	start time.Time
	seen  int
}

// takes reports whether a further trace is still within the stretch.
func (c *countdown) takes(collected time.Time) bool {
	if c.start.IsZero() {
		c.start = collected
	}
	within := c.seen < c.Traces || c.Time > 0 && collected.Sub(c.start) < c.Time
	if within {
		c.seen++
	}
	return within
}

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

// rememberedOthers bounds the unmonitored sites whose bucket is kept. Popular sites come early, and only they matter.
const rememberedOthers = 1 << 16

// A register numbers the monitored sites.
type register struct {
	open    bool // every new label becomes a monitored site
	numbers map[string]int
	sites   []registeredSite
	refused bool // a label was turned away at MaxSites

	buckets    map[string]int
	nextBucket int
}

type registeredSite struct {
	name    string
	private bool // some of its traces are other people's
}

func newRegister(sites []string, open bool) *register {
	r := &register{open: open, numbers: map[string]int{}, buckets: map[string]int{}}
	for _, name := range sites {
		r.enroll(name)
	}
	return r
}

func (r *register) enroll(name string) {
	if _, known := r.numbers[name]; known || name == "" {
		return
	}
	if len(r.sites) == MaxSites {
		r.refused = true
		return
	}
	r.numbers[name] = len(r.sites)
	r.sites = append(r.sites, registeredSite{name: name})
}

func (r *register) truth(v Visit) truth {
	if v.Role == AtEntry {
		return r.peek(v)
	}
	if r.open {
		r.enroll(v.Site)
	}
	if number, monitored := r.numbers[v.Site]; monitored {
		r.sites[number].private = r.sites[number].private || v.Private
		return truth{site: number}
	}
	bucket, known := r.buckets[v.Site]
	if !known {
		bucket, r.nextBucket = r.nextBucket, (r.nextBucket+1)%otherGroups
		if v.Site != "" && len(r.buckets) < rememberedOthers {
			r.buckets[v.Site] = bucket
		}
	}
	return truth{site: nobody, bucket: bucket}
}

// peek is truth for a visit that must leave no mark.
func (r *register) peek(v Visit) truth {
	if number, monitored := r.numbers[v.Site]; monitored {
		return truth{site: number}
	}
	if r.open {
		return truth{site: len(r.sites)} // monitored, but not yet known
	}
	return truth{site: nobody, bucket: v.row % otherGroups}
}
