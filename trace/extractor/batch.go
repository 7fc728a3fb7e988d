package extractor

import (
	"iter"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"

	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/augment"
)

// A trainingSet is the traces that a training may draw: site by site, then the unmonitored ones.
type trainingSet struct {
	traces      []trace.Trace
	sites       [][]trace.Trace // parts of traces
	unmonitored []trace.Trace   // the rest of it
}

func newTrainingSet(traces []trace.Trace, perSite int, withUnmonitored bool, rng *rand.Rand) trainingSet {
	var names []string
	bySite := map[string][]trace.Trace{}
	for _, t := range traces {
		if bySite[t.Site] == nil && t.Site != "" {
			names = append(names, t.Site)
		}
		bySite[t.Site] = append(bySite[t.Site], t)
	}
	set := trainingSet{traces: make([]trace.Trace, 0, len(traces))}
	add := func(group []trace.Trace) []trace.Trace {
		set.traces = append(set.traces, group...)
		return set.traces[len(set.traces)-len(group):]
	}
	for _, name := range names {
		site := bySite[name]
		if perSite > 0 && len(site) > perSite {
			rng.Shuffle(len(site), func(i, j int) { site[i], site[j] = site[j], site[i] })
			site = site[:perSite]
		}
		set.sites = append(set.sites, add(site))
	}
	if withUnmonitored {
		set.unmonitored = add(bySite[""])
	}
	return set
}

// drawDistinct returns k numbers below n. None repeats before all have been drawn.
func drawDistinct(rng *rand.Rand, k, n int) []int {
	drawn := make([]int, 0, k)
	for len(drawn) < k {
		if i := rng.IntN(n); !slices.Contains(drawn[len(drawn)/n*n:], i) {
			drawn = append(drawn, i)
		}
	}
	return drawn
}

// A batch is the input of one step, and the room to make it in.
type batch struct {
	inputs  [][]int8
	classes []int // of each input; equal ones are adjacent
	dropout uint64

	storage []int8 // behind inputs
	visit   augment.Visit
}

// prepareBatches yields the batches of a range of steps, which other goroutines fill ahead of time.
// A batch is valid until the next one is asked for.
func prepareBatches(c course, from, to int) iter.Seq[*batch] {
	return func(yield func(*batch) bool) {
		var group sync.WaitGroup
		defer group.Wait()
		stop := make(chan struct{})
		defer close(stop)
		// One core stays free to drive the device.
		ready := make([]chan *batch, min(max(runtime.GOMAXPROCS(0)-1, 1), 24, to-from))
		for w := range ready {
			ready[w] = make(chan *batch)
			group.Go(func() {
				// Once the channel has taken one batch, the other is no longer in use.
				b, other := new(batch), new(batch)
				for step := from + w; step < to; step += len(ready) {
					b.inputs, b.classes, b.storage = b.inputs[:0], b.classes[:0], b.storage[:0]
					c.fill(b, step)
					select {
					case ready[w] <- b:
						b, other = other, b
					case <-stop:
						return
					}
				}
			})
		}
		for i := range to - from {
			if !yield(<-ready[i%len(ready)]) {
				return
			}
		}
	}
}
