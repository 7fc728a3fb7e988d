package parallel

import (
	"context"
	"errors"
	"slices"
	"testing"
)

func TestChunksCoversEachItemOnce(t *testing.T) {
	for n := range 40 {
		seen := make([]int, n)
		err := Chunks(t.Context(), n, 7, func(from, to int) {
			for i := from; i < to; i++ {
				seen[i]++
			}
		})
		if err != nil || !slices.Equal(seen, slices.Repeat([]int{1}, n)) {
			t.Fatalf("%d items: got %v, %v", n, seen, err)
		}
	}
}

func TestChunksStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Chunks(ctx, 100, 1, func(int, int) { t.Error("work started") }); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
}
