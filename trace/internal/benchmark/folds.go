package benchmark

import (
	"cmp"
	"slices"

	"github.com/telltale-privacy/telltale/trace/internal/attack"
)

// noFold marks a visit that is in every training set.
const noFold = -1

// A split lists the visits to train on and those to test on, by their places in a world.
type split struct{ train, test []int }

// assignFolds gives each group a fold, so that the folds get about as many visits to each site, and as many in all.
func (w *world) assignFolds(folds int) {
	ofGroup := map[int][]int{}
	var groups []int
	for i, v := range w.visits {
		if ofGroup[v.group] == nil {
			groups = append(groups, v.group)
		}
		ofGroup[v.group] = append(ofGroup[v.group], i)
	}
	site := func(group int) int { return w.visits[ofGroup[group][0]].site }
	slices.SortStableFunc(groups, func(a, b int) int { return cmp.Or(site(b)-site(a), len(ofGroup[b])-len(ofGroup[a])) })

	ofSite, total := make([]int, folds), make([]int, folds)
	for i, group := range groups {
		if i > 0 && site(group) != site(groups[i-1]) {
			clear(ofSite)
		}
		emptiest := 0
		for fold := range folds {
			if cmp.Or(ofSite[fold]-ofSite[emptiest], total[fold]-total[emptiest]) < 0 {
				emptiest = fold
			}
		}
		for _, i := range ofGroup[group] {
			w.visits[i].fold = emptiest
			ofSite[emptiest]++
			total[emptiest]++
		}
	}
}

// splits returns one split for each fold below tested. None of them touches a fold from used up.
func (w *world) splits(tested, used, shots int) []split {
	splits := make([]split, tested)
	for fold := range splits {
		s := &splits[fold]
		for i, v := range w.visits {
			switch {
			case v.fold >= used:
			case v.fold != fold:
				s.train = append(s.train, i)
			case !v.trainedOn:
				s.test = append(s.test, i)
			}
		}
		// Each fold starts elsewhere, or all would take the same few visits.
		start := len(s.train) * fold / used
		s.train = w.limitShots(slices.Concat(s.train[start:], s.train[:start]), shots)
	}
	return splits
}

// limitShots keeps the first few visits to each site, and the same share of the unmonitored ones. With 0, it keeps all.
func (w *world) limitShots(visits []int, shots int) []int {
	if shots == 0 {
		return visits
	}
	var kept, unmonitored []int
	taken := make([]int, len(w.sites))
	for _, i := range visits {
		if site := w.visits[i].site; site == attack.Unmonitored {
			unmonitored = append(unmonitored, i)
		} else if taken[site]++; taken[site] <= shots {
			kept = append(kept, i)
		}
	}
	monitored := max(len(visits)-len(unmonitored), 1)
	return append(kept, unmonitored[:(len(unmonitored)*len(kept)+monitored-1)/monitored]...)
}

// monitored returns those of the visits that went to a monitored site.
func (w *world) monitored(visits []int) []int {
	return slices.DeleteFunc(slices.Clone(visits), func(i int) bool { return w.visits[i].site == attack.Unmonitored })
}

// A Placement says in which fold a trace is tested.
type Placement struct {
	Row        int // in the input, from 0; a test set's rows follow the others
	Name, Site string
	Fold       int // from 1, or 0 for a trace that is only trained on
}

// placements returns the folds in the order of the input.
func (w *world) placements() []Placement {
	all := make([]Placement, len(w.visits))
	for i, v := range w.visits {
		all[i] = Placement{Row: v.Row, Name: v.Name, Site: v.Site, Fold: v.fold + 1}
	}
	slices.SortFunc(all, func(a, b Placement) int { return a.Row - b.Row })
	return all
}
