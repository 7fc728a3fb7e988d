package fingerprint

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

// A comparison is an experiment: attackers that see the same stream and differ in one thing.
type comparison struct {
	name, title, caption string
	column               result.Column // what they differ in
	attackers            []*attacker
	labels               []string
}

// recruit sets up the attacker that is reported on, and those that it is compared with.
func (s *stream) recruit() {
	main := s.enlist(func(*attacker) {})
	if len(s.Models) > 1 {
		c := s.compare("models", "Models", "model", "Model", "Each model is given the same traces.")
		c.add(s.modelName(0), main)
		for i := 1; i < len(s.Models); i++ {
			c.add(s.modelName(i), s.enlist(func(a *attacker) { a.model = i }))
		}
	}
	if s.crawls {
		c := s.compare("training", "Crawled against genuine training traces", "training", "Means learned from",
			"All three are scored on the genuine traces only.")
		c.add("Crawl, frozen", s.enlist(func(a *attacker) { a.frozen = true }))
		c.add("Crawl, then online", main)
		c.add("Online only", s.enlist(func(a *attacker) { a.seeded = false }))
	}
	if s.HalfLife > 0 {
		c := s.compare("drift", "Weighted against plain means", "mean", "Mean",
			"A weighted mean follows a site that changes, and is noisier for one that does not.")
		c.add(fmt.Sprintf("Half-life of %v visits", s.HalfLife), main)
		c.add("All visits alike", s.enlist(func(a *attacker) { a.means.fading = 0 }))
	}
	s.recruitNestedSets()
	s.recruitRandomSets()
}

// enlist adds an attacker that follows the options, apart from one change.
func (s *stream) enlist(change func(*attacker)) *attacker {
	a := &attacker{seeded: true}
	if s.Threshold > 0 {
		a.fixedThreshold = binOf(s.Threshold) + 1
	}
	if s.HalfLife > 0 {
		a.means.fading = 1 - math.Exp2(-1/s.HalfLife)
	}
	change(a)
	s.attackers = append(s.attackers, a)
	return a
}

func (s *stream) enlistFor(sites []int) *attacker {
	return s.enlist(func(a *attacker) {
		a.watches = make(map[int]bool, len(sites))
		for _, site := range sites {
			a.watches[site] = true
		}
	})
}

func (s *stream) modelName(i int) string {
	return cmp.Or(s.Models[i].Name, fmt.Sprintf("Model %d", i+1))
}

func (s *stream) compare(name, title, columnName, columnLabel, caption string) *comparison {
	c := &comparison{name: name, title: title, caption: caption, column: result.Column{Name: columnName, Label: columnLabel}}
	s.comparisons = append(s.comparisons, c)
	return c
}

func (c *comparison) add(label string, a *attacker) {
	c.labels, c.attackers = append(c.labels, label), append(c.attackers, a)
}

func (s *stream) recruitNestedSets() {
	order := random(s.Seed, forNestedSets).Perm(len(s.sites.sites))
	if len(s.SetSizes) == 0 || len(order) == 0 {
		return
	}
	sizes := slices.Sorted(slices.Values(s.SetSizes))
	if largest := sizes[len(sizes)-1]; largest > len(order) {
		s.warnings = append(s.warnings, fmt.Sprintf("the nested sets stop at all %s, short of %d", prose.Count(len(order), "site"), largest))
	}
	for i := range sizes {
		sizes[i] = min(sizes[i], len(order))
	}
	c := s.compare("set_sizes", "Monitored sets of growing size", "set", "Monitored set",
		"Each set is drawn at random and holds the smaller ones. Visits to the other sites count as unmonitored.")
	for _, size := range slices.Compact(sizes) {
		c.add(prose.Count(size, "site"), s.enlistFor(order[:size]))
	}
}

func (s *stream) recruitRandomSets() {
	if s.RandomSets == 0 {
		return
	}
	sites := len(s.sites.sites)
	if s.RandomSetSize > sites {
		s.warnings = append(s.warnings, fmt.Sprintf("random sets of %d cannot be drawn from %s", s.RandomSetSize, prose.Count(sites, "site")))
		return
	}
	c := s.compare("random_sets", "Random monitored sets of "+prose.Count(s.RandomSetSize, "site"), "set", "Monitored set",
		"The spread shows how much depends on which sites are monitored.")
	rng := random(s.Seed, forRandomSets)
	for i := range s.RandomSets {
		c.add(fmt.Sprintf("Set %d", i+1), s.enlistFor(rng.Perm(sites)[:s.RandomSetSize]))
	}
}

// report adds a table with a row for each attacker, and figures with a curve for each.
func (c *comparison) report(r *result.Result, seed uint64, wantedWidth int) {
	table := result.Table{Name: c.name, Title: c.title, Caption: c.caption, Columns: []result.Column{
		c.column,
		{Name: "accuracy", Label: "Accuracy", Unit: result.Rate},
		{Name: "baseline_accuracy", Label: "Baseline", Unit: result.Rate},
		{Name: "generalized_precision", Label: "Precision", Unit: result.Rate},
		{Name: "generalized_recall", Label: "Recall", Unit: result.Rate},
		{Name: "average_precision", Label: "Average precision", Unit: result.Rate},
	}}
	var instant, curves []result.Series
	var width int
	for i, a := range c.attackers {
		s := a.exit.scores(seed)
		warnOfWithheld(r, s)
		table.Rows = append(table.Rows, []any{c.labels[i], s.accuracy, s.baseline, s.precision, s.recall, s.averagePrecision})
		windows, used := a.exit.timeline.windows(wantedWidth)
		width = used
		instant = append(instant, overTime(c.labels[i], result.Line, windows, window.accuracy))
		curves = append(curves, a.exit.precisionRecall(c.labels[i]))
		if c.name == "random_sets" { // only their spread matters
			instant[i].Mark, curves[i].Mark = result.Strand, result.Strand
		}
	}
	r.Tables = append(r.Tables, table)
	addFigure(r, instantFigure(c.name+"_instant_accuracy", c.title+": instant accuracy", width, instant))
	addFigure(r, precisionRecallFigure(c.name+"_precision_recall", c.title+": monitored or not", curves))
}
