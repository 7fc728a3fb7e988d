package online

import (
	"slices"

	"github.com/telltale-privacy/telltale/trace/internal/attack"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

// A Factor is the one thing in which the attackers of a comparison differ.
type Factor int

// The factors, with the order of their attackers.
const (
	Models     Factor = iota // those of the training stage, and then Config.Models
	Crawl                    // the crawl alone, the crawl and then the stream, and the stream alone
	HalfLife                 // with it and without
	NestedSets               // by growing size
	RandomSets
)

// A comparison is attackers that see the same stream.
type comparison struct {
	factor    Factor
	attackers []*attacker
}

// addAttackers sets up the attacker that is reported on, and those that it is compared with.
func (s *stream) addAttackers() error {
	own := s.views[0].Attack
	main := s.addAttacker(own, &attacker{})
	if len(s.views) > 1 {
		all := []*attacker{main}
		for i, view := range s.views[1:] {
			all = append(all, s.addAttacker(view.Attack, &attacker{model: i + 1}))
		}
		s.compare(Models, all...)
	}
	if s.crawls {
		s.compare(Crawl, s.addAttacker(own, &attacker{frozen: true}), main, s.addAttacker(own, &attacker{unseeded: true}))
	}
	if config := s.views[0].Config; config.HalfLife > 0 {
		config.HalfLife = 0
		plain, err := s.Kind.New(config)
		if err != nil {
			return err
		}
		s.compare(HalfLife, main, s.addAttacker(plain, &attacker{}))
	}
	s.compare(NestedSets, s.watching(nestedSets(s.observed, s.SetSizes, s.Seed))...)
	s.compare(RandomSets, s.watching(randomSets(s.observed, s.RandomSets, s.RandomSetSize, s.Seed))...)
	return nil
}

// addAttacker completes a with what the configuration says.
func (s *stream) addAttacker(with attack.Attack, a *attacker) *attacker {
	a.learner, a.known = attack.Online(with, s.Seed), map[int]bool{}
	if a.exit.members = len(s.views[0].Members()); s.Threshold > 0 {
		a.fixedThreshold = binOf(s.Threshold) + 1
	}
	s.attackers = append(s.attackers, a)
	return a
}

func (s *stream) watching(sets [][]int) (attackers []*attacker) {
	for _, set := range sets {
		watches := make(map[int]bool, len(set))
		for _, site := range set {
			watches[site] = true
		}
		attackers = append(attackers, s.addAttacker(s.views[0].Attack, &attacker{watches: watches}))
	}
	return attackers
}

func (s *stream) compare(factor Factor, attackers ...*attacker) {
	if len(attackers) > 0 {
		s.comparisons = append(s.comparisons, &comparison{factor, attackers})
	}
}

// nestedSets draws a set of each size, or of all sites if they are fewer. Each holds the smaller ones.
func nestedSets(sites, sizes []int, seed uint64) (sets [][]int) {
	order := visit.Pick(sites, visit.Random(seed, visit.ForNestedSets).Perm(len(sites)))
	last := 0
	for _, size := range slices.Sorted(slices.Values(sizes)) {
		if size = min(size, len(order)); size > last {
			sets, last = append(sets, order[:size]), size
		}
	}
	return sets
}

func randomSets(sites []int, n, size int, seed uint64) (sets [][]int) {
	rng := visit.Random(seed, visit.ForRandomSets)
	for len(sets) < n && size <= len(sites) {
		sets = append(sets, visit.Pick(sites, rng.Perm(len(sites))[:size]))
	}
	return sets
}
