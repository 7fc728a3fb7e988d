package benchmark

import (
	"context"
	"fmt"
	"slices"

	"github.com/telltale-privacy/telltale/internal/splitmix"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/defense"
	"github.com/telltale-privacy/telltale/trace/internal/attack"
	"github.com/telltale-privacy/telltale/trace/internal/benchmark/leakage"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

// A variant is the visits of a world as an observer sees them: as they are, or under a defense.
type variant struct {
	copies  func(v labeledVisit) []trace.Trace
	defense defense.Defense // if it is simulated, and so can be drawn afresh
	skipped LeadIn
}

func (b *bench) undefended() variant {
	return variant{copies: func(v labeledVisit) []trace.Trace { return []trace.Trace{v.Trace} }}
}

// A dataset lays out the traces of a variant that some splits need, in random order, so that copies of a visit are not neighbors.
type dataset struct {
	variant
	rows       []visit.Visit
	visitOf    []int // each row's place in the world
	config     attack.Config
	model      visit.Model
	embeddings [][]float32 // once an attack has asked for them
	digests    []uint64    // of the rows, once the state has asked for them
	noLeakage  bool        // only the accuracy is wanted
}

func (b *bench) datasetFor(v variant, splits []split) (s *dataset, err error) {
	s = &dataset{variant: v, config: b.Config, model: visit.Model{Vectors: b.Vectors}}
	needed := make([]bool, len(b.visits))
	for _, split := range splits {
		for _, i := range slices.Concat(split.train, split.test) {
			needed[i] = true
		}
	}
	for i, m := range b.visits {
		if !needed[i] {
			continue
		}
		for _, t := range v.copies(m) {
			s.rows, s.visitOf = append(s.rows, visit.Visit{Trace: v.skipped.skip(t), Row: m.Row}), append(s.visitOf, i)
		}
	}
	order := visit.Random(b.Seed, visit.ForSplits).Perm(len(s.rows))
	s.rows, s.visitOf = visit.Pick(s.rows, order), visit.Pick(s.visitOf, order)

	traces := visit.Traces(s.rows)
	suited, err := visit.Configure(b.conditions.Untimed, traces)
	if s.config.Untimed, s.config.Sized = suited.Untimed, suited.Sized; err != nil || !b.usesModel() {
		return s, err
	}
	if s.model.Extractor, err = b.Model.Open(b.Extractor, traces); err == nil && b.conditions.View == "" {
		b.conditions.View, b.conditions.Device = s.model.Extractor.View(), s.model.Extractor.Device()
	}
	return s, err
}

func (s *dataset) close() {
	if s.model.Extractor != nil {
		s.model.Extractor.Close()
	}
}

// rowsOf returns the rows that show some visits.
func (s *dataset) rowsOf(visits []int) (rows []int) {
	wanted := make(map[int]bool, len(visits))
	for _, i := range visits {
		wanted[i] = true
	}
	for row, i := range s.visitOf {
		if wanted[i] {
			rows = append(rows, row)
		}
	}
	return rows
}

// attack scores every attacker on one variant.
func (b *bench) attack(ctx context.Context, v variant, splits []split) (scores []Score, err error) {
	s, err := b.datasetFor(v, splits)
	if err != nil {
		return nil, err
	}
	defer s.close()
	for _, a := range b.Attackers {
		if a.Optional && a.NeedsTimes && s.config.Untimed { // of traces that were defended elsewhere
			continue
		}
		folds, err := b.crossValidate(ctx, s, a, splits, effortOf(a))
		if err != nil {
			return nil, err
		}
		scores = append(scores, b.score(a, v.skipped, folds))
	}
	return scores, nil
}

// crossValidate returns a tally for each split. It skips what an interrupted run has done.
func (b *bench) crossValidate(ctx context.Context, s *dataset, a Attacker, splits []split, effort int) ([]tally, error) {
	attacker, err := visit.NewAttacker(a.Kind, s.config, s.model)
	if err != nil {
		return nil, err
	}
	tallies, names := make([]tally, len(splits)), b.stateNames(s, a, splits)
	var left []int
	for fold, split := range splits {
		if len(split.test) == 0 || len(b.monitored(split.train)) == 0 || b.state.load(names[fold], &tallies[fold]) {
			b.work.total -= effort
		} else {
			left = append(left, fold)
		}
	}
	if len(left) == 0 {
		return tallies, nil
	}
	b.work.show(0)
	if a.Embeds && s.embeddings == nil {
		if s.embeddings, err = s.model.Embed(ctx, s.rows, nil); err != nil {
			return nil, err
		}
	}
	samples, err := attacker.SamplesWith(ctx, s.rows, s.embeddings)
	if err != nil {
		return nil, err
	}
	for _, fold := range left {
		set := b.trainingSet(s, samples, s.rowsOf(splits[fold].train), fold)
		set.Progress = func(done, total int) { b.work.show(effort * min(done, total) / max(total, 1)) }
		classifier, threshold, err := train(ctx, attacker, set, a.Fixed)
		if err == nil {
			tallies[fold], err = b.test(ctx, classifier, threshold, s, samples, splits[fold].test)
		}
		if err != nil {
			b.state.failed = names
			return nil, fmt.Errorf("%s, fold %d: %w", a.Name, fold+1, err)
		}
		b.state.save(names[fold], a, tallies[fold])
		b.work.done += effort
		b.work.show(0)
	}
	return tallies, nil
}

func (b *bench) trainingSet(s *dataset, samples []attack.Sample, rows []int, fold int) attack.TrainingSet {
	set := attack.TrainingSet{Samples: visit.Pick(samples, rows), Seed: uint64(splitmix.Hash(b.Seed).Mix(uint64(fold)))}
	var originals []trace.Trace
	for _, row := range rows {
		v := b.visits[s.visitOf[row]]
		set.Sites, set.Groups, originals = append(set.Sites, v.site), append(set.Groups, v.group), append(originals, v.Trace)
	}
	if s.defense != nil {
		set.Redraw = func(ctx context.Context, draw int) ([]trace.Trace, error) {
			drawn, err := defense.Apply(ctx, s.defense, originals, uint64(splitmix.Hash(set.Seed).Mix(uint64(draw))))
			for i, t := range drawn {
				drawn[i] = attack.NewSample(s.skipped.skip(t)).Trace
			}
			return drawn, err
		}
	}
	return set
}

// train returns a classifier, and the distance beyond which its guesses are rejected.
func train(ctx context.Context, a attack.Attack, set attack.TrainingSet, needsThreshold bool) (attack.Classifier, float64, error) {
	classifier, err := a.Train(ctx, set)
	if err != nil || !needsThreshold || !slices.Contains(set.Sites, attack.Unmonitored) {
		return classifier, farthest, err
	}
	threshold, err := bestThreshold(ctx, classifier, set)
	return classifier, threshold, err
}

func (b *bench) test(
	ctx context.Context, classifier attack.Classifier, threshold float64, s *dataset, samples []attack.Sample, test []int,
) (t tally, err error) {
	rows := s.rowsOf(test)
	asked := visit.Pick(samples, rows)
	guesses, err := classifier.Guess(ctx, asked)
	if err != nil {
		return t, err
	}
	for i, g := range guesses {
		guesses[i].Rejected = g.Rejected || g.Distance > threshold
	}
	var sites, groups []int
	for _, v := range visit.Pick(b.visits, visit.Pick(s.visitOf, rows)) {
		sites, groups = append(sites, v.site), append(groups, v.group)
	}
	t = countGuesses(sites, guesses)
	t.Monitored = len(b.monitored(test))
	t.Unmonitored = len(test) - t.Monitored
	if embedder, ok := classifier.(attack.Embedder); ok && !s.noLeakage {
		vectors, err := embedder.Embed(ctx, asked)
		if err != nil {
			return t, err
		}
		if t.Neighbors, err = leakage.Search(ctx, vectors, sites, groups, len(b.sites)); err != nil {
			return t, err
		}
	}
	return t, ctx.Err()
}

// work follows the whole run, in units of which training a forest on one fold takes a thousand.
type work struct {
	done, total int
	report      func(done, total int)
}

const forestEffort = 1000

func (w *work) show(underWay int) {
	if w.report != nil {
		w.report(w.done+underWay, w.total)
	}
}

// effortOf is a rough guess at the cost of one fold, which keeps the time left from jumping between attacks.
func effortOf(a Attacker) int {
	switch {
	case a.Network, a.Command != nil:
		return 100 * forestEffort
	case a.Fixed:
		return forestEffort / 10
	case a.Embeds:
		return 10 * forestEffort
	}
	return forestEffort
}

// effort is that of all attacks on so many folds.
func (b *bench) effort(folds int) (total int) {
	for _, a := range b.Attackers {
		total += folds * effortOf(a)
	}
	return total
}
