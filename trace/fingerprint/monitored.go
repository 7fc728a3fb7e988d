package fingerprint

import (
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
