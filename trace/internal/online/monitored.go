package online

import (
	"errors"
	"fmt"
	"slices"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

// Monitored says which sites the attacker watches for. The zero value is every labeled site.
// At most one field may be set.
type Monitored struct {
	Top     int      // this many of the most visited sites
	Sampled int      // one site from each of this many equal parts of the popularity ranking
	List    []string // these labels
}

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

// Check reports whether the choice is in range.
func (m Monitored) Check() error {
	sizes := []int{m.Top, m.Sampled, len(m.List)}
	slices.Sort(sizes)
	if sizes[0] != 0 || sizes[1] != 0 {
		return errors.New("choose the monitored sites in one way: top, sampled or a list")
	}
	if sizes[2] > visit.MaxSites {
		return fmt.Errorf("at most %d sites can be monitored, not %d", visit.MaxSites, sizes[2])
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
	rng, ranks := visit.Random(seed, visit.ForSampledSet), min(len(ranking), n*sitesPerPart)
	chosen := make([]string, n)
	for part := range chosen {
		from, to := part*ranks/n, (part+1)*ranks/n
		chosen[part] = ranking[from+rng.IntN(to-from)]
	}
	return chosen
}
