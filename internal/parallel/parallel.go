// Package parallel spreads a loop over all cores.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Chunks calls work for each stretch [from, to) of size items among n, and waits for all. The stretches do not
// depend on the number of cores. Once ctx ends, no new one starts and its error is returned.
func Chunks(ctx context.Context, n, size int, work func(from, to int)) error {
	var taken atomic.Int64
	drain := func() {
		for ctx.Err() == nil {
			from := int(taken.Add(int64(size))) - size
			if from >= n {
				return
			}
			work(from, min(from+size, n))
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), (n+size-1)/size) - 1 {
		helpers.Go(drain)
	}
	drain()
	helpers.Wait()
	return ctx.Err()
}
