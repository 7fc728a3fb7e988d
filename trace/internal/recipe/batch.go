package recipe

import (
	"iter"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"

	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/augment"
	"github.com/telltale-privacy/telltale/trace/internal/view"
)

// A TrainingSet is the traces that a training may draw: site by site, then the unmonitored ones.
type TrainingSet struct {
	Traces      []trace.Trace
	Sites       [][]trace.Trace // parts of Traces
	Unmonitored []trace.Trace   // the rest of it
}

// NewTrainingSet takes a sample of each site's traces, or all of them if perSite is 0.
func NewTrainingSet(traces []trace.Trace, perSite int, withUnmonitored bool, seed uint64) TrainingSet {
	rng := random(seed, streamSample, view.Direction, 0)
	var names []string
	bySite := map[string][]trace.Trace{}
	for _, t := range traces {
		if bySite[t.Site] == nil && t.Site != "" {
			names = append(names, t.Site)
		}
		bySite[t.Site] = append(bySite[t.Site], t)
	}
	set := TrainingSet{Traces: make([]trace.Trace, 0, len(traces))}
	add := func(group []trace.Trace) []trace.Trace {
		set.Traces = append(set.Traces, group...)
		return set.Traces[len(set.Traces)-len(group):]
	}
	for _, name := range names {
		site := bySite[name]
		if perSite > 0 && len(site) > perSite {
			rng.Shuffle(len(site), func(i, j int) { site[i], site[j] = site[j], site[i] })
			site = site[:perSite]
		}
		set.Sites = append(set.Sites, add(site))
	}
	if withUnmonitored {
		set.Unmonitored = add(bySite[""])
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

// A Batch is the input of one step, and the room to make it in.
type Batch struct {
	Inputs  [][]int8
	Dropout uint64 // the seed

	classes []int  // of each input; equal ones are adjacent
	storage []int8 // behind Inputs
	visit   augment.Visit
}

// Batches yields the batches of a range of steps, which other goroutines fill ahead of time.
// A batch is valid until the next one is asked for.
func Batches(c Recipe, from, to int) iter.Seq[*Batch] {
	return func(yield func(*Batch) bool) {
		var group sync.WaitGroup
		defer group.Wait()
		stop := make(chan struct{})
		defer close(stop)
		// One core stays free to drive the device.
		ready := make([]chan *Batch, min(max(runtime.GOMAXPROCS(0)-1, 1), 24, to-from))
		for w := range ready {
			ready[w] = make(chan *Batch)
			group.Go(func() {
				// Once the channel has taken one batch, the other is no longer in use.
				b, other := new(Batch), new(Batch)
				for step := from + w; step < to; step += len(ready) {
					b.Inputs, b.classes, b.storage = b.Inputs[:0], b.classes[:0], b.storage[:0]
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
