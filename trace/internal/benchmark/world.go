package benchmark

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/telltale-privacy/telltale/trace/internal/attack"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

// A World counts the visits of a benchmark, and those that it left out.
type World struct {
	Sites, Monitored, Unmonitored int
	Paged                         int  // sites with several pages
	Private                       bool // some visits are other people's
	Filtered                      visit.Filtered
	// Unlearnable visits went to a site that could not be both trained and tested on.
	Unlearnable int
	// SharedPages counts visits that would have put a page on both sides of a given split.
	SharedPages int
}

// A world is the visits of a benchmark, in seeded random order.
type world struct {
	World
	visits []labeledVisit
	sites  []visit.Site
}

type labeledVisit struct {
	visit.Visit
	site      int
	group     int // equal for visits that must stay on one side
	fold      int
	trainedOn bool // by the model, so that it is never tested on
}

// newWorld gives the visits their folds. With test visits, those are the only fold.
func newWorld(train, test []visit.Visit, folds int, seed uint64) *world {
	w := &world{}
	train, test = visit.Shuffled(train, seed), visit.Shuffled(test, seed)
	for i, passes := range w.filterCopies(slices.Concat(train, test)) {
		switch {
		case !passes:
		case i < len(train):
			w.visits = append(w.visits, labeledVisit{Visit: train[i], fold: noFold})
		default:
			w.visits = append(w.visits, labeledVisit{Visit: test[i-len(train)]})
		}
	}
	w.groupPages()
	if len(test) > 0 {
		w.dividePages()
	}
	w.dropUnlearnable(len(test) > 0)
	w.numberSites()
	if len(test) == 0 {
		w.assignFolds(folds)
	}
	return w
}

// filterCopies reports which visits are no exact copy of an earlier one. It changes its argument.
func (w *world) filterCopies(visits []visit.Visit) []bool {
	for i := range visits {
		visits[i].Collected = time.Time{} // no attack sees it
	}
	filter := visit.NewFilter(visit.Whole, false)
	passes := filter.Passes(visits)
	w.Filtered = filter.Filtered
	return passes
}

// groupPages puts the visits to one page in one group, where a site has several pages.
func (w *world) groupPages() {
	firstVisit := map[string]map[string]int{}
	for i, v := range w.visits {
		if firstVisit[v.Site] == nil {
			firstVisit[v.Site] = map[string]int{}
		}
		if _, known := firstVisit[v.Site][v.Page]; !known && v.Page != "" {
			firstVisit[v.Site][v.Page] = i
		}
	}
	for i, v := range w.visits {
		w.visits[i].group = i
		if pages := firstVisit[v.Site]; len(pages) > 1 && v.Page != "" {
			w.visits[i].group = pages[v.Page]
		}
	}
	for site, pages := range firstVisit {
		w.Paged += oneIf(site != "" && len(pages) > 1)
	}
}

// dividePages gives each page that a given split has on both sides to the side that has fewer pages of its site.
func (w *world) dividePages() {
	type side struct {
		site string
		test bool
	}
	on, pages := map[int][2]bool{}, map[side]int{}
	for _, v := range w.visits {
		sides := on[v.group]
		sides[oneIf(v.fold != noFold)] = true
		on[v.group] = sides
	}
	shared := func(group int) bool { return on[group] == [2]bool{true, true} }
	for i, v := range w.visits {
		if v.group == i && !shared(i) {
			pages[side{v.Site, v.fold != noFold}]++
		}
	}
	tested := map[int]bool{}
	for i, v := range w.visits {
		if v.group == i && shared(i) {
			tested[i] = pages[side{v.Site, true}] < pages[side{v.Site, false}]
			pages[side{v.Site, tested[i]}]++
		}
	}
	w.SharedPages = w.drop(func(v labeledVisit) bool { return shared(v.group) && tested[v.group] != (v.fold != noFold) })
}

// dropUnlearnable leaves out the visits that every attack would get wrong for lack of an example.
func (w *world) dropUnlearnable(givenSplit bool) {
	firstGroup, learnable := map[string]int{}, map[string]bool{"": true}
	for _, v := range w.visits {
		first, known := firstGroup[v.Site]
		if !known {
			firstGroup[v.Site] = v.group
		}
		if givenSplit && v.fold == noFold || !givenSplit && known && v.group != first {
			learnable[v.Site] = true
		}
	}
	w.Unlearnable = w.drop(func(v labeledVisit) bool { return !learnable[v.Site] })
}

func (w *world) drop(unwanted func(labeledVisit) bool) (dropped int) {
	before := len(w.visits)
	w.visits = slices.DeleteFunc(w.visits, unwanted)
	return before - len(w.visits)
}

// numberSites goes by name, as a converted dataset does. Pseudonyms differ from run to run, so they go by their first visits.
func (w *world) numberSites() {
	var own, others []string
	for _, v := range w.visits {
		if w.Private = w.Private || v.Private; v.Private {
			others = append(others, v.Site)
		} else {
			own = append(own, v.Site)
		}
	}
	number := func(site string) int {
		n, _ := strconv.Atoi(site) // 0 for a word
		return n
	}
	slices.SortFunc(own, func(a, b string) int { return cmp.Or(cmp.Compare(number(a), number(b)), cmp.Compare(a, b)) })
	index := visit.NewIndex(slices.Concat(own, others), false)
	for i, v := range w.visits {
		if w.visits[i].site = index.Truth(v.Visit).Site; w.visits[i].site == attack.Unmonitored {
			w.Unmonitored++
		}
	}
	w.sites, w.Sites, w.Monitored = index.Sites, len(index.Sites), len(w.visits)-w.Unmonitored
}
