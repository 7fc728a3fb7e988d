package offline

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

// testsPerSite is the most visits to a site that one split tests, so that no site outweighs the rest.
const testsPerSite = 100

// A World is a closed world: labeled visits, sorted by site and page.
type World struct {
	Visits []visit.Visit
	Sites  []visit.Site
	pages  [][][]int // for each site and each of its pages, the places of its visits
}

// NewWorld takes visits that all have a label, in random order.
func NewWorld(visits []visit.Visit) (*World, error) {
	w, sites := &World{Visits: visits}, visit.NewIndex(nil, true)
	type page struct {
		site int
		name string
	}
	places := map[page]int{}
	for i, v := range visits {
		site := sites.Truth(v).Site
		if sites.Full {
			return nil, fmt.Errorf("a closed world can have at most %s sites", prose.Number(visit.MaxSites))
		}
		if site == len(w.pages) {
			w.pages = append(w.pages, nil)
		}
		place, known := places[page{site, v.Page}]
		if !known {
			place = len(w.pages[site])
			places[page{site, v.Page}] = place
			w.pages[site] = append(w.pages[site], nil)
		}
		w.pages[site][place] = append(w.pages[site][place], i)
	}
	if w.Sites = sites.Sites; len(w.Sites) < 2 {
		return nil, hint.Wrap(errors.New("a closed world needs traces of at least 2 sites"), hint.AuditOneSite{})
	}
	return w, nil
}

// ByPage reports whether some site has several pages, so that it is enrolled and tested on different ones.
func (w *World) ByPage() bool {
	return slices.ContainsFunc(w.pages, func(pages [][]int) bool { return len(pages) > 1 })
}

func (w *World) private() bool {
	return slices.ContainsFunc(w.Sites, func(s visit.Site) bool { return s.Private })
}

// canSplit reports whether a site has n traces to enroll, and another trace or page to test on.
func canSplit(pages [][]int, n int) bool {
	if len(pages) == 1 {
		return len(pages[0]) > n
	}
	total, smallest := 0, len(pages[0])
	for _, page := range pages {
		total, smallest = total+len(page), min(smallest, len(page))
	}
	return total-smallest >= n
}

// split draws n traces of a site to enroll, and others to test. Of several pages it enrolls
// from half, or from more if those hold too few traces, and tests on the rest.
func split(rng *rand.Rand, pages [][]int, n int) (enroll, test []int) {
	if len(pages) == 1 {
		all := slices.Clone(pages[0])
		visit.Shuffle(rng, all)
		return all[:n], all[n:min(len(all), n+testsPerSite)]
	}
	pages = slices.Clone(pages)
	visit.Shuffle(rng, pages)
	last := len(pages) - 1
	if len(slices.Concat(pages[:last]...)) < n { // only a smaller page can be spared
		smallest := slices.MinFunc(pages, func(a, b []int) int { return cmp.Compare(len(a), len(b)) })
		at := slices.IndexFunc(pages, func(page []int) bool { return len(page) == len(smallest) })
		pages[at], pages[last] = pages[last], pages[at]
	}
	for i, page := range pages {
		if i < len(pages)/2 || len(enroll) < n {
			enroll = append(enroll, page...)
		} else {
			test = append(test, page...)
		}
	}
	visit.Shuffle(rng, enroll)
	visit.Shuffle(rng, test)
	return enroll[:n], test[:min(len(test), testsPerSite)]
}
