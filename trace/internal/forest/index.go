package forest

import (
	"context"
	"slices"
)

// An Index finds the rows that share the most leaves with another.
type Index struct {
	size int
	// For each tree, the rows of leaf i are rows[starts[i]:starts[i+1]].
	starts, rows [][]int32
}

// Index returns an index of the rows.
func (f *Forest) Index(ctx context.Context, rows [][]float32) (*Index, error) {
	leaves, err := f.Leaves(ctx, rows)
	if err != nil {
		return nil, err
	}
	index := &Index{size: len(rows)}
	for i, t := range f.trees {
		starts, members := make([]int32, len(t.nodes)+1), make([]int32, len(rows))
		for _, l := range leaves {
			starts[l[i]+1]++
		}
		startsOf(starts)
		for row, l := range leaves { // which leaves each start one place on, where it belongs
			members[starts[l[i]+1]] = int32(row)
			starts[l[i]+1]++
		}
		index.starts, index.rows = append(index.starts, starts), append(index.rows, members)
	}
	return index, nil
}

// Nearest returns the k rows that share the most of the leaves, or all rows if there are fewer.
func (x *Index) Nearest(leaves []int32, k int) (nearest []int) {
	shared := make([]int32, x.size)
	for i, leaf := range leaves {
		for _, row := range x.rows[i][x.starts[i][leaf]:x.starts[i][leaf+1]] {
			shared[row]++
		}
	}
	for range min(k, x.size) {
		row := slices.Index(shared, slices.Max(shared))
		nearest, shared[row] = append(nearest, row), -1
	}
	return nearest
}
