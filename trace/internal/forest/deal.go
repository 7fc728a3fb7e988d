package forest

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/telltale-privacy/telltale/internal/parallel"
)

// A deal is features, shuffled into bundles for some trees. A node draws a bundle rather than single features,
// since a processor compares all of its lanes in the time that one would take.
type deal struct {
	bundles []bundle
	tries   int // features for each split
}

type bundle struct {
	features [lanes]int32
	rows     []ranks
}

// shuffle deals the features anew. The last bundle is filled up with the first of them.
func (d *deal) shuffle(ctx context.Context, t *table, features []int32, rng *rand.Rand) error {
	features = slices.Clone(features)
	rng.Shuffle(len(features), func(i, j int) { features[i], features[j] = features[j], features[i] })
	count := (len(features) + lanes - 1) / lanes
	d.bundles, d.tries = slices.Grow(d.bundles[:0], count)[:count], int(math.Sqrt(float64(len(features))))
	return parallel.Chunks(ctx, count, 1+taskSize/lanes/len(t.rows), func(from, to int) {
		for i := from; i < to; i++ {
			b := &d.bundles[i]
			b.rows = slices.Grow(b.rows[:0], len(t.rows))[:len(t.rows)]
			for lane := range lanes {
				b.features[lane] = features[(i*lanes+lane)%len(features)]
				rows := b.rows
				for row, rank := range t.ranks[b.features[lane]][:len(rows)] {
					rows[row][lane] = rank
				}
			}
		}
	})
}
