package attack

import (
	"context"
	"math/rand/v2"

	"github.com/telltale-privacy/telltale/trace"
)

// folds deals the samples of each site into n folds, a group at a time. A site's only group is in none, which is -1.
func (s TrainingSet) folds(n int) []int {
	group := func(i int) int {
		if s.Groups == nil {
			return i
		}
		return s.Groups[i]
	}
	dealt, foldOf := map[int]int{}, map[int]int{}
	for _, i := range rand.New(rand.NewPCG(s.Seed, 2)).Perm(len(s.Sites)) {
		if _, known := foldOf[group(i)]; !known {
			foldOf[group(i)] = dealt[s.Sites[i]] % n
			dealt[s.Sites[i]]++
		}
	}
	folds := make([]int, len(s.Sites))
	for i, site := range s.Sites {
		if folds[i] = foldOf[group(i)]; dealt[site] < 2 {
			folds[i] = -1
		}
	}
	return folds
}

// split returns the samples that are not held out, and in random order those that are.
func (s TrainingSet) split(held func(i int) bool) (training, test TrainingSet) {
	var rows [2][]int
	for i := range s.Samples {
		if held(i) {
			rows[1] = append(rows[1], i)
		} else {
			rows[0] = append(rows[0], i)
		}
	}
	rand.New(rand.NewPCG(s.Seed, 3)).Shuffle(len(rows[1]), func(i, j int) { rows[1][i], rows[1][j] = rows[1][j], rows[1][i] })
	return s.subset(rows[0]), s.subset(rows[1])
}

func (s TrainingSet) subset(rows []int) TrainingSet {
	part := TrainingSet{Samples: gather(s.Samples, rows), Sites: gather(s.Sites, rows), Seed: s.Seed, Progress: s.Progress}
	if s.Groups != nil {
		part.Groups = gather(s.Groups, rows)
	}
	if s.Redraw != nil {
		part.Redraw = func(ctx context.Context, draw int) ([]trace.Trace, error) {
			traces, err := s.Redraw(ctx, draw)
			if err != nil {
				return nil, err
			}
			return gather(traces, rows), nil
		}
	}
	return part
}

func gather[T any](all []T, rows []int) []T {
	some := make([]T, len(rows))
	for i, row := range rows {
		some[i] = all[row]
	}
	return some
}
